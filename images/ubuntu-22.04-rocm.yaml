# Ubuntu 22.04 with hipcc from AMD's debs. Set `rocm.version` for another release.
extends: ubuntu-22.04
rocm: {version: 6.4.2, from: apt}
apt: [libstdc++-12-dev] # AMD's clang looks for GCC 12's headers, and build-essential has only GCC 11's
