# FBGEMM_GPU: torch with CUDA 11.3 for Python 3.7 to 3.9, and with ROCm 6.2.
name: fbgemm
matrix:
  py: [3.7, 3.8, 3.9]
  gpu: [cuda]
  include: [{py: 3.9, gpu: rocm}] # torch for ROCm 6.2 needs Python 3.9

python: ${{ matrix.py }}
conda: [cmake, ninja]
pip: [jinja2, numpy, scikit-build]

when:
  # With no base, the vendors' rpms are unpacked into the prefix. That needs no root, and brings no driver.
  - matrix: {gpu: cuda}
    cuda: {version: 11.3, from: dnf, packages: [toolkit, cudnn 8], arch: [7.0, 8.0]}
    torch: {version: 1.12.1, backend: cu113} # the last torch for CUDA 11.3
  - matrix: {gpu: rocm}
    gcc: 13
    rocm: {version: 6.2, from: dnf, packages: [sdk], arch: [gfx90a, gfx942]}
    torch: {version: 2.5.1, backend: rocm6.2}

build:
  workdir: fbgemm_gpu
  run: python setup.py bdist_wheel --package_name=fbgemm_gpu
