# A large CUDA extension of torch, whose build outlasts a CI job and is resumed.
name: cuda-extension
platforms: [linux-x86_64, linux-aarch64]
matrix:
  py: [3.10, 3.11, 3.12, 3.13]
  cuda: [12.9]
  torch: [2.8.0]
  include:
    - {py: 3.12, cuda: cpu, torch: 2.8.0}
    - {py: 3.12, cuda: 13.0, torch: nightly}

python: ${{ matrix.py }}
cuda:
  version: ${{ matrix.cuda }}
  packages: [nvcc, cublas-dev, cusolver-dev, cusparse-dev]
torch: ${{ matrix.torch }}
pip: [ninja, packaging, psutil, setuptools, wheel]
env:
  MAX_JOBS: auto
  NVCC_THREADS: 2
  FORCE_BUILD: 1
  FORCE_CXX11_ABI: 1 # the only ABI of torch since 2.7

when:
  - {matrix: {cuda: cpu}, gcc: 14}
  - {matrix: {torch: nightly}, torch: {version: latest, channel: nightly}} # the lock pins the day

host: # for `rigup host` on a CI runner
  free-disk: [android, dotnet, haskell, codeql, docker-images]
  swap: 10GB
build:
  run: python setup.py bdist_wheel --dist-dir=dist
  memory-per-job: 8GB
  timeout: 5h # GitHub ends a job after 6
  resume: [build] # with `rigup build --state FILE`
