"""The tuned constants of dk-pa and dk-grouped.

The paper gives none of them.
"""

# --- Sizes
# The cells grow with the square of the cap: this makes 8.4 million.
DEGREE_LIMIT = 4096

# --- Estimation
# Before its reading, a cell's count is thought to vary around the broad mixing as a Poisson count
# does, and by this share of its size besides.
CELL_SPREAD = 0.3
LEAST_CELL_VARIANCE = 0.01  # so that a clear reading fills a cell that was expected to be empty
SCALING_ROUNDS = 30  # at most, to fit the degrees; the repair does the rest

# --- Synthesis
# Each round offers every stub one swap. On five real graphs, transitivity had settled after two.
SHUFFLE_ROUNDS = 4
