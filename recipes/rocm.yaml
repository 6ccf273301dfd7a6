# A starter for ROCm: hipcc from AMD's rpms, GCC, Python, CMake and Ninja. Needs no root and no GPU.
python: 3.12
gcc: 13
rocm:
  version: 6.4.2
  from: dnf
  packages: [hip-dev] # add libraries, such as rocblas-dev, or sdk for all
  arch: [gfx90a, gfx942]
conda: [cmake, ninja]

# torch: 2.8.0
