# Ubuntu 24.04 with nvcc from NVIDIA's debs. Set `cuda.version` for another release.
extends: ubuntu-24.04
gcc: system
cuda: {version: 12.9, from: apt}
