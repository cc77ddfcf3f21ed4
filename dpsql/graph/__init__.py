"""Graph releases: measure behind the door, then estimate and synthesise in public."""
