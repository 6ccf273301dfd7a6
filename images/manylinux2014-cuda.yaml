# manylinux2014 with nvcc from NVIDIA's rpms, for cibuildwheel. Set `cuda.version` for an older release.
extends: manylinux2014
gcc: toolset # the newest of the distribution's that this CUDA accepts
cuda: {version: 12.4, from: dnf}
