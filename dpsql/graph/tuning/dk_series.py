"""The tuned constants of dk-pa and dk-grouped.

The paper gives none of them.
"""

from fractions import Fraction

# --- Sizes
# The cells grow with the square of the cap: this makes 8.4 million.
DEGREE_LIMIT = 4096
# Both sizes have sensitivity 1, so small shares do. The cap gets more, as its margin adds cells
# and noise: 30 degrees at epsilon 1.
CAP_SHARE = Fraction(1, 10)
EDGE_COUNT_SHARE = Fraction(1, 50)
# In noise scales: the cap falls below the true maximum in e^-3 / 2, or 2.5%, of releases.
CAP_MARGIN = 3

# --- Estimation
# Noise alone passes 20 scales in one release of a billion. A count below that may be all noise,
# of any size, so it is believed only up to a graph that takes about a second to build.
CERTAIN_SCALES = 20
MOST_UNCERTAIN_EDGES = 100_000

# --- Synthesis
# Each round offers every stub one swap. On five real graphs, transitivity had settled after two.
SHUFFLE_ROUNDS = 4
