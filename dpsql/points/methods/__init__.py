"""Each point method, as the list of its steps."""
