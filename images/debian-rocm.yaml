# Debian 12 with hipcc from AMD's debs. Set `rocm.version` for another release.
extends: debian
rocm: {version: 6.4.2, from: apt}
