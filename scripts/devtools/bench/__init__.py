"""Times rigup beside other installers, on the same packages from the same loopback server."""
