# PyPA's manylinux2014 image: CentOS 7, glibc 2.17. Its Pythons are in /opt/python.
# For Arm, add linux-aarch64 to `platforms`.
base: quay.io/pypa/manylinux2014_x86_64
python: system # cibuildwheel stops if another python comes first on PATH
when:
  - {platform: linux-aarch64, base: quay.io/pypa/manylinux2014_aarch64}
