# KTransformers: CUDA from NVIDIA's conda labels, torch and Node.js 20, for Linux and Windows.
name: ktransformers
matrix:
  include:
    - {platform: linux-x86_64, py: 3.12, cuda: 12.5.1, torch: 2.4.0}
    - {platform: linux-x86_64, py: 3.12, cuda: 12.2.2, torch: 2.3.0}
    - {platform: windows-x86_64, py: 3.11, cuda: 12.5.1, torch: 2.4.0}
    - {platform: windows-x86_64, py: 3.12, cuda: 12.1.1, torch: 2.3.0}

python: ${{ matrix.py }}
cuda:
  version: ${{ matrix.cuda }}
  packages: [toolkit]
  arch: [8.9, 9.0+PTX]
conda:
  channels: ["nvidia/label/cuda-${{ matrix.cuda }}", conda-forge]
  packages: [nodejs=20]
torch: # the backend follows from CUDA: cu124 for 12.5, and cu121 for the others
  version: ${{ matrix.torch }}
  with: [torchvision, torchaudio]
pip:
  packages: [build, cpufeature, ninja, packaging, setuptools, wheel]
  allow-source: [cpufeature] # it has no wheel for Python 3.12
env: {KTRANSFORMERS_FORCE_BUILD: "TRUE", CPU_INSTRUCT: FANCY}

when:
  - {platform: windows, env: {CPU_INSTRUCT: AVX2}} # the compiler is Visual Studio's

host: # for `rigup host` on a CI runner
  free-disk: [android, dotnet, haskell, tool-cache, docker-images]
  swap: 0
build: |
  (cd ktransformers/website && npm install && npm run build)
  python -m build --no-isolation
