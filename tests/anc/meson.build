scene = files('optimum.c', 'rooms.c', 'scene.c')
everywhere = ['cpu', 'emulated', 'cuda']
test_programs += {
  'anc_algebra': {'sources': files('test_algebra.c'), 'runs': everywhere + ['isa']},
  'anc_solver': {'sources': files('test_solver.c') + scene, 'runs': everywhere + ['isa']},
  'anc_supervisor': {'sources': files('test_supervisor.c') + scene, 'runs': everywhere},
  'anc_client': {'sources': files('test_client.c') + scene, 'runs': ['cpu', 'cuda']},
  'anc_trial': {'sources': files('test_trial.c')},
  'anc_lab': {'sources': files('test_lab.c') + scene, 'runs': ['cpu', 'cuda'], 'slow': true},
  'anc_live': {'sources': files('test_live.c', 'optimum.c', 'rooms.c', '../measure/fixtures.c'),
               'runs': ['cpu', 'cuda'], 'live': true, 'slow': true},
}
