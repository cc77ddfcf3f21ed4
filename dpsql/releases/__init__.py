"""Stored releases, and the list of their kinds. Nothing here can reach a raw row."""
