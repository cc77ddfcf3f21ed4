"""How far two graphs are apart, beyond their degrees and triangles."""
