shared_module('tripwire', 'tripwire.c', name_prefix: '', override_options: 'b_sanitize=none',
              dependencies: dependency('jack').partial_dependency(compile_args: true))

sketch = files('sketch.c')
subjects = files('subjects.c')
test_programs += {
  'presets': {'sources': files('test_presets.c') + sketch},
  'instance': {'sources': files('test_instance.c') + sketch, 'runs': ['cpu', 'isa']},
  'control': {'sources': files('test_control.c') + sketch},
  'samples': {'sources': files('test_samples.c'), 'runs': ['cpu', 'isa']},
  'signals': {'sources': files('test_signals.c')},
  'percentiles': {'sources': files('test_percentiles.c')},
  'session': {'sources': files('test_session.c'), 'live': true},
  'jack': {'sources': files('test_jack.c') + subjects, 'live': true},
  'recovery': {'sources': files('test_recovery.c'), 'live': true, 'slow': true},
  'gpu_faults': {'sources': files('test_gpu_faults.c') + subjects, 'runs': ['emulated'], 'live': true},
  'realtime': {'sources': files('test_realtime.c') + subjects, 'runs': ['cpu', 'cuda'], 'live': true, 'slow': true},
}
