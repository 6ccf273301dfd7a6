# nvcc, the CUDA runtime and the newest GCC that this nvcc accepts.
cuda: 12.9
