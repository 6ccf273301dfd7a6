# A starter for CUDA: nvcc, a GCC that it accepts, Python, CMake and Ninja. Needs no root and no GPU.
python: 3.12
cuda:
  version: 12.9
  packages: [nvcc] # add libraries, such as cublas-dev or cudnn 9
  arch: [8.0, 8.9, 9.0+PTX]
conda: [cmake, ninja]

# torch: 2.8.0
