"""From noisy counts to a consistent table with margins."""
