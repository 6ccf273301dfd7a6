# PyPA's manylinux_2_28 image: AlmaLinux 8, glibc 2.28. Its Pythons are in /opt/python.
# For Arm, add linux-aarch64 to `platforms`.
base: quay.io/pypa/manylinux_2_28_x86_64
python: system # cibuildwheel stops if another python comes first on PATH
when:
  - {platform: linux-aarch64, base: quay.io/pypa/manylinux_2_28_aarch64}
