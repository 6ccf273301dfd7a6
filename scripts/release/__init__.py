"""Makes the installed tree, the release archive and the wheel. It needs only the standard library."""
