"""Makes the learned weights that ship with dpsql, from generated data alone."""
