"""The private side of a point release. Everything that it returns is noisy."""
