# A starter for manylinux wheels: PyPA's image, with its own GCC and one variant for each of its Pythons.
extends: manylinux_2_28
matrix:
  py: [cp310, cp311, cp312, cp313]
env:
  PATH: /opt/python/${{ matrix.py }}-${{ matrix.py }}/bin:${{ env.PATH }}

# dnf: [openssl-devel]

build: |
  python -m build --wheel --outdir dist/${{ matrix.py }}
  auditwheel repair --wheel-dir wheelhouse dist/${{ matrix.py }}/*.whl
