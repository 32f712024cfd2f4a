# Each folder adds entries to `test_programs`:
#   'name': {'sources': files(...), 'runs': [...], 'live': true, 'slow': true}
# `runs` defaults to ['cpu']. 'isa' repeats that for each lower instruction set, 'cuda' runs on a
# real GPU or is skipped, and 'emulated' runs the kernels on the CPU. A `live` test starts a JACK
# server and runs alone; 'pipewire' repeats it under PipeWire. A `slow` one is left out under
# sanitizers.
test_programs = {}
benchmark_programs = {} # name: sources
support_sources = []
emulator = []

subdir('support')
support = declare_dependency(
  dependencies: [tacet, suite, cmocka],
  link_with: static_library('support', support_sources, dependencies: [tacet, cmocka]))

foreach folder : ['gpu', 'host', 'room', 'lms', 'anc', 'measure', 'localizer', 'fmgen', 'suite', 'display']
  subdir(folder)
endforeach

test_environment = {
  'TACET_SOURCE': meson.project_source_root(),
  'TACET_PROGRAMS': meson.project_build_root() / 'tools',
}
runs = {
  'cpu': {'cpu': {}},
  'isa': {'avx2': {'TACET_ISA': 'avx2'}, 'baseline': {'TACET_ISA': 'baseline'}},
  'cuda': {'cuda': {'TACET_TEST_BACKEND': 'cuda'}},
  'emulated': {'emulated': {'TACET_TEST_BACKEND': 'emulated'}},
  'pipewire': {},
}
pw_jack = find_program('pw-jack', required: false)
if pw_jack.found()
  runs += {'pipewire': {'pipewire': {}}}
endif
if emulator.length() == 0
  runs += {'emulated': {}}
endif
foreach name, entry : test_programs
  binary = executable('test_' + name, entry['sources'], dependencies: support,
                      build_rpath: '$ORIGIN/../tools')
  foreach run : entry.get('runs', ['cpu'])
    foreach label, variables : runs[run]
      settings = environment(test_environment + variables)
      if run == 'emulated'
        settings.prepend('LD_LIBRARY_PATH', meson.current_build_dir() / 'gpu')
      endif
      live = entry.get('live', false)
      test(name + '-' + label, run == 'pipewire' ? pw_jack : binary,
           args: run == 'pipewire' ? binary : [], env: settings, timeout: 600,
           # Meson puts these on the library path, where the two modules have the same name.
           depends: programs + (run == 'emulated' ? emulator : module), is_parallel: not live,
           suite: [run] + (live ? ['live'] : []) + (entry.get('slow', false) ? ['slow'] : []))
    endforeach
  endforeach
endforeach

foreach name, files : benchmark_programs
  benchmark(name, executable(name, files, dependencies: support, build_rpath: '$ORIGIN/../tools'),
            env: test_environment, depends: programs + module, timeout: 1800)
endforeach
