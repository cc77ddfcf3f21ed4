"""Public geometry: boxes, hexagons, and finding the polygon that holds a point."""
