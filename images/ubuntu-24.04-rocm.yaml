# Ubuntu 24.04 with hipcc from AMD's debs. Set `rocm.version` for another release.
extends: ubuntu-24.04
rocm: {version: 6.4.2, from: apt}
