# Ubuntu 20.04 with its own C and C++ compilers, make and git.
base: docker.io/library/ubuntu:20.04
apt: [build-essential, ca-certificates, git]
