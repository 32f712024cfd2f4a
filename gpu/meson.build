sources += files('gpu.c', 'queue.c', 'standby.c', 'convolve/convolver.c',
                 'convolve/partitions.c', 'convolve/cpu.c', 'convolve/stage.c', 'convolve/cuda.c')
simd_sources += files('convolve/loops_simd.c')
kernel_sources += files('deliver.cu', 'gate.cu', 'convolve/kernels.cu')
