every_back_end = ['cpu', 'isa', 'emulated', 'cuda']
test_programs += {
  'lms_exact': {'sources': files('test_exact.c', 'rig.c'), 'runs': every_back_end},
  'lms_output': {'sources': files('test_output.c', 'rig.c'), 'runs': every_back_end},
  'lms_pacing': {'sources': files('test_pacing.c', 'rig.c'), 'runs': ['emulated', 'cuda']},
  'lms_learning': {'sources': files('test_learning.c', 'rig.c'), 'runs': ['cpu', 'emulated', 'cuda'],
                   'slow': true},
}
