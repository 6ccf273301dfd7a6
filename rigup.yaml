# rigup's own toolchain: `rigup build` compiles build/provisioned/rigup with it.
name: rigup
glibc: 2.17
conda: {file: scripts/build-env.yml}
build:
  run: |
    cmake -B build/provisioned -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_PREFIX_PATH="$RIGUP_PREFIX"
    cmake --build build/provisioned --target rigup
