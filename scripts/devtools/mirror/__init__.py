"""Fills a local mirror of real conda packages and wheels, by running micromamba and pip."""
