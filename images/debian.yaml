# Debian 12 with its own C and C++ compilers, make and git.
base: docker.io/library/debian:12
apt: [build-essential, ca-certificates, git]
