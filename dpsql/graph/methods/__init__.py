"""Each graph method, as the list of its steps."""
