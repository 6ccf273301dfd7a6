# Debian 12 with nvcc from NVIDIA's debs. Set `cuda.version` for another release.
extends: debian
gcc: system
cuda: {version: 12.9, from: apt}
