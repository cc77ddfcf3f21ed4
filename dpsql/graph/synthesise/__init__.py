"""From consistent statistics to a graph."""
