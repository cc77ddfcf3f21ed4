"""From noisy counts to a consistent hierarchy."""
