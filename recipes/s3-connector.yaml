# The S3 connector for PyTorch: a Rust extension, for Python 3.8 to 3.12 on manylinux and macOS.
name: s3-connector
extends: manylinux2014
platforms: [linux-x86_64, linux-aarch64, macos-x86_64, macos-arm64]
matrix:
  py: [3.8, 3.9, 3.10, 3.11, 3.12]

python: ${{ matrix.py }} # not the base's own, which no longer include 3.8
conda: [rust, cmake, make, clang=18, libclang=18] # the last two are for bindgen
pip: [build, setuptools-rust]
env:
  LIBCLANG_PATH: ${{ prefix }}/lib

when:
  - {platform: linux, gcc: 13}
  - {platform: macos, pip: [delocate]}

build: |
  python -m build --wheel --no-isolation --outdir dist/${{ matrix.py }} s3torchconnectorclient
  auditwheel repair --wheel-dir wheelhouse dist/${{ matrix.py }}/*.whl
