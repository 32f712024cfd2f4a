# Finds the CUDA toolkit and compiles `kernel_sources`. Sets `cuda_module`, the keyword arguments
# of the module, which is empty without a working toolkit.
cuda_module = {}
cuda = get_option('cuda')
nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', '/opt/cuda/bin/nvcc', required: cuda)
if not nvcc.found()
  subdir_done()
endif

# C++20 is the newest that nvcc knows. CUDA 13 lists no host compiler after GCC 15, but the kernel
# files hold no host code beyond the launch stubs that nvcc writes.
dialect = ['-std=c++20', '--allow-unsupported-compiler']
trial = run_command(nvcc, dialect, '--verbose', '-E', '-x', 'cu', '/dev/null', check: false)
if trial.returncode() != 0
  problem = 'nvcc does not work: ' + trial.stderr()
  cuda.require(false, error_message: problem)
  warning('building without CUDA: ' + problem)
  subdir_done()
endif

# The nvcc on PATH may be a wrapper script; the real one says where it is.
toolkit = import('fs').parent(trial.stderr().split('#$ _HERE_=')[1].split('\n')[0])
cuda_libraries = [dependency('dl'), dependency('threads'),
                  declare_dependency(compile_args: ['-isystem', toolkit / 'include'])]
foreach name : ['cufft', 'cudart_static', 'rt', 'm']
  cuda_libraries += cc.find_library(name, dirs: [toolkit / 'lib64', toolkit / 'lib'], required: cuda)
endforeach

nvcc_flags = dialect + ['-O3', '--ftz=true', '-I' + meson.project_source_root(),
                        '-Xcompiler=-fPIC,-fno-exceptions,-fno-threadsafe-statics']
if get_option('werror')
  nvcc_flags += '--Werror=all-warnings'
endif
# The runtime finds a kernel by its exported name.
if run_command(nvcc, '--help', check: true).stdout().contains('has-hidden-visibility')
  nvcc_flags += '--device-entity-has-hidden-visibility=false'
endif

# Targets that this toolkit does not know are left out.
known = run_command(nvcc, '--list-gpu-code', check: true).stdout().split()
newest = ''
foreach target : get_option('gpu_targets')
  if 'sm_' + target in known
    nvcc_flags += '-gencode=arch=compute_@0@,code=sm_@0@'.format(target)
    newest = target
  endif
endforeach
nvcc_flags += '-gencode=arch=compute_@0@,code=compute_@0@'.format(newest)

problem = ''
if newest == ''
  problem = 'this nvcc knows none of gpu_targets'
elif not cc.links('''#include <cuda_runtime_api.h>
                     #include <cufft.h>
                     int main(void) { return cudaFree(0) + cufftDestroy(0); }''',
                  dependencies: cuda_libraries, name: 'CUDA and cuFFT')
  problem = 'the CUDA runtime or cuFFT is missing'
endif
if not cuda.require(problem == '', error_message: problem).allowed()
  warning('building without CUDA: ' + problem)
  subdir_done()
endif

kernel_objects = generator(
  nvcc, output: '@PLAINNAME@.o', depfile: '@PLAINNAME@.d',
  arguments: nvcc_flags + ['-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
).process(kernel_sources, preserve_path_from: meson.project_source_root())

cuda_module = {
  'sources': [files('driver.c', 'processes.c'), kernel_objects],
  'include_directories': root,
  'dependencies': cuda_libraries,
  'link_args': ['-Wl,-Bsymbolic', '-Wl,--no-undefined'],
  'install_rpath': toolkit / 'lib64',
  'override_options': ['b_sanitize=none'],
}
