# manylinux_2_34 with nvcc from NVIDIA's rpms, for cibuildwheel. Set `cuda.version` for another release.
extends: manylinux_2_34
gcc: toolset # the newest of the distribution's that this CUDA accepts
cuda: {version: 12.9, from: dnf}
