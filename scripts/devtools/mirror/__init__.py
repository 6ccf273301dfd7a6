"""Fills a local mirror of real conda packages, wheels and debs, by running micromamba, pip and apt."""
