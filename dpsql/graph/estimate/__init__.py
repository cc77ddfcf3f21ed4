"""From noisy statistics to consistent ones."""
