# manylinux_2_28 with hipcc from AMD's rpms, for cibuildwheel. Set `rocm.version` for another release.
extends: manylinux_2_28
gcc: toolset
rocm: {version: 6.4.2, from: dnf}
