# The newest Ubuntu that is shipped. Name a release to stay on it.
extends: ubuntu-24.04
