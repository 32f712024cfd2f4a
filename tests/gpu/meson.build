test_programs += {
  'gpu': {'sources': files('test_runtime.c'), 'runs': ['emulated', 'cuda']},
  'standby': {'sources': files('test_standby.c'), 'runs': ['emulated', 'cuda']},
  'emulator': {'sources': files('test_emulator.c'), 'runs': ['emulated']},
  'threads': {'sources': files('test_threads.c')},
  'convolver': {'sources': files('test_convolver.c'), 'runs': ['cpu', 'isa', 'emulated', 'cuda']},
}

# The emulator is a second CUDA module, which runs the same kernel files on the CPU.
if not add_languages('cpp', native: false, required: get_option('tests'))
  warning('the emulated tests need a C++ compiler')
  subdir_done()
endif
cpp = meson.get_compiler('cpp')

wrapped_kernels = generator(
  find_program('emulator/wrap-kernels'), output: '@PLAINNAME@.cpp', depfile: '@PLAINNAME@.d',
  arguments: [meson.project_source_root(), '@INPUT@', '@OUTPUT@', '@DEPFILE@', cpp.cmd_array()],
).process(kernel_sources + files('trials.cu'), preserve_path_from: meson.project_source_root())

# A misaligned access kills a real GPU's context, so it is fatal here too.
alignment_check = ['-fsanitize=alignment', '-fno-sanitize-recover=alignment']
if cpp.get_id() != 'gcc' or not cpp.has_multi_link_arguments(alignment_check)
  alignment_check = []
endif

emulator += shared_module(
  'tacet-cuda', wrapped_kernels,
  files('emulator/driver.c', 'emulator/faults.c', 'emulator/streams.c', 'emulator/threads.c',
        '../../common/base/base.c', '../../common/dsp/fft.c'),
  include_directories: [root, 'emulator'], dependencies: libraries,
  cpp_args: ['-std=gnu++23', '-ffp-contract=fast', '-fno-math-errno', '-fno-strict-aliasing',
             '-fno-exceptions', '-Wno-unknown-pragmas', '-Wno-sign-compare', '-Wno-unused-function',
             '-Wno-missing-field-initializers'] + alignment_check,
  link_args: ['-Wl,-Bsymbolic'] + alignment_check,
  # ThreadSanitizer cannot follow fibers.
  override_options: ['optimization=2', 'debug=true'] +
                    (get_option('b_sanitize').contains('thread') ? ['b_sanitize=none'] : []))
