# The environment that rigup is built in. scripts/build and rigup.yaml both read it: keep to one spec a line.
channels: [conda-forge]
dependencies:
  - gxx_linux-64=15.3.0
  - sysroot_linux-64=2.17
  - ccache=4.14
  - cmake=4.4.4
  - mold=2.40.4
  - ninja=1.13.2
  - pip=26.2.1
  - pkg-config=0.29.2
  - python=3.12

  - bzip2=1.0.8
  - catch2=3.16.0
  - cli11=2.7.2
  - expat=2.8.5
  - fmt=12.1.0
  - isa-l=2.32.1
  - libarchive=3.8.9
  - libcurl=8.23.0
  - libdeflate=1.26
  - libiconv=1.18
  - liblzma-devel=5.8.3
  - libsolv=0.7.39
  - libsqlite=3.54.1
  - msgpack-cxx=7.0.0
  - nlohmann_json=3.12.0
  - openssl=3.6.5
  - simdjson=4.6.11
  - spdlog=1.17.0
  - tomlplusplus=3.3.0
  - yaml-cpp=0.8.0
  - zlib=1.3.2
  - zstd=1.5.7
