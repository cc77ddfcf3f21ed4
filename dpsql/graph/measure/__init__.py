"""The private side of a graph release. Everything that it returns is noisy."""
