# Ubuntu 24.04 with its own C and C++ compilers, make and git.
base: docker.io/library/ubuntu:24.04
apt: [build-essential, ca-certificates, git]
