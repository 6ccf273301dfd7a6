# manylinux_2_34 with hipcc from AMD's rpms, for cibuildwheel. Set `rocm.version` for another release.
extends: manylinux_2_34
gcc: toolset
rocm: {version: 6.4.2, from: dnf}
