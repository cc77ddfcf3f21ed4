"""Point releases: count behind the door, then estimate and merge in public."""
