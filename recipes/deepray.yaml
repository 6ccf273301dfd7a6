# Deepray: TensorFlow 2.9 custom ops, built by bazel with CUDA 11.6 on Ubuntu 20.04.
name: deepray
extends: ubuntu-20.04
matrix:
  py: [3.8] # TensorFlow 2.9 also has wheels for 3.9 and 3.10
  tf: [2.9.1]

python: ${{ matrix.py }}
gcc: 9
glibc: 2.17 # as TensorFlow's own wheels, which are manylinux2014
cuda: {version: 11.6, from: apt, packages: [toolkit, cudnn 8]}
conda: [bazel=5]
pip: ["tensorflow==${{ matrix.tf }}", wheel]
env:
  PY_VERSION: ${{ matrix.py }}
  TF_VERSION: ${{ matrix.tf }}
  TF_NEED_CUDA: 1

host: # for `rigup host` on a CI runner
  free-disk: [android, dotnet, haskell, large-packages, docker-images]
  swap: 0
