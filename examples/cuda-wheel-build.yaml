# The reference toolchain: what it takes to build a Python wheel that has CUDA kernels.
name: cuda-wheel-build
python: 3.12
gcc: 13
cuda:
  version: 12.9
  packages: [nvcc, cublas-dev, cusolver-dev, cusparse-dev]
conda: [cmake, ninja]
