# gnu2x is C23, by the name that Meson 1.0 knows.
project('tacet', 'c', version: '0.2.0', license: 'GPL-3.0-or-later', meson_version: '>= 1.0',
        default_options: ['c_std=gnu2x', 'buildtype=release', 'warning_level=2'])

cc = meson.get_compiler('c')
# Clang builds only the fuzzer.
if not cc.version().version_compare(cc.get_id() == 'clang' ? '>= 22' : '>= 16')
  error('Tacet needs GCC 16 or newer, and the C compiler is @0@ @1@; name another with CC'.format(
    cc.get_id(), cc.version()))
endif
root = include_directories('.')

# Never -ffast-math: it breaks range reduction and removes compensated sums.
add_project_arguments(
  '-D_GNU_SOURCE', '-DTACET_VERSION="@0@"'.format(meson.project_version()),
  '-DTACET_DATADIR="@0@"'.format(get_option('datadir')),
  '-ffp-contract=fast', '-fno-math-errno', '-fno-trapping-math',
  '-Wshadow', '-Wmissing-prototypes', '-Wvla', '-Wformat=2',
  '-Wno-format-nonliteral', '-Wno-missing-field-initializers',
  language: 'c')
# So that LD_LIBRARY_PATH can name another CUDA module or cuFFT, whatever the linker's default.
add_project_link_arguments('-Wl,--enable-new-dtags', language: 'c')

simd_flags = []
if get_option('fuzz')
  simd_flags += '-fno-sanitize=fuzzer-no-link,undefined' # these loops parse nothing
  add_project_arguments('-fsanitize=fuzzer-no-link,address,undefined', '-g', '-O1',
                        '-Wno-unknown-pragmas', '-Wno-pass-failed', language: 'c')
  add_project_link_arguments('-fsanitize=address,undefined', language: 'c')
endif

libraries = [
  cc.find_library('m'), dependency('dl'), dependency('threads'), dependency('jack'),
  dependency('liblo'), dependency('libcjson'), dependency('fftw3f'), dependency('sndfile'),
  dependency('soxr'), dependency('libmysofa'),
]

# Each folder adds its files to these.
sources = []
simd_sources = []   # compiled once per instruction set
kernel_sources = [] # CUDA, compiled into the module
client_names = []   # each is a `NAME_client`, and becomes the program tacet-NAME

subdir('common')
subdir('gpu')
subdir('clients/anc')
subdir('clients/localizer')
subdir('clients/fmgen')
subdir('tools/room')
subdir('gpu/cuda')

instruction_sets = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  instruction_sets += {
    'avx2': ['-march=x86-64-v3'],
    'avx512': ['-march=x86-64-v4', '-mprefer-vector-width=512'],
  }
endif
simd_libraries = []
foreach isa, flags : instruction_sets
  simd_libraries += static_library('tacet-' + isa, simd_sources, include_directories: root,
                                   c_args: simd_flags + flags + ['-DISA=' + isa])
endforeach

tacet = declare_dependency(
  include_directories: root, dependencies: libraries,
  link_with: static_library('tacet', sources, include_directories: root, dependencies: libraries,
                            link_whole: simd_libraries))

subdir('presets')
subdir('tools')

cmocka = dependency('cmocka', required: get_option('tests'))
if get_option('fuzz')
  subdir('tests/fuzz')
elif cmocka.found()
  subdir('tests')
endif
