# A tag vVERSION publishes that release. A manual run only builds.
name: release

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  package:
    strategy:
      matrix:
        include:
          - {machine: x86_64, runner: ubuntu-24.04}
          - {machine: aarch64, runner: ubuntu-24.04-arm}
    runs-on: ${{ matrix.runner }}
    # rigup takes its default addresses from the builder's own clients, and Debian's from apt.
    container: debian:12
    steps:
      - run: apt-get update && apt-get install --yes --no-install-recommends ca-certificates curl git
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - run: scripts/package
      - name: Try the archive without the build environment
        shell: bash
        run: |
          rm -rf build/env
          cd "$(mktemp -d)"
          tar --extract --strip-components=1 --file "$GITHUB_WORKSPACE"/build/dist/*.tar.gz
          [[ $GITHUB_REF_TYPE != tag || $(bin/rigup --version) == "rigup ${GITHUB_REF_NAME#v}" ]]
          printf 'platforms: [linux-%s]\nconda: [ninja]\n' "$(uname -m)" > rigup.yaml
          bin/rigup run -- ninja --version
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.machine }}
          path: build/dist

  publish:
    if: github.ref_type == 'tag'
    needs: package
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with: {merge-multiple: true}
      - run: sha256sum --check ./*.sha256
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes ./*
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
