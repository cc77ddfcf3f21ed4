"""The tuned constants of adaptive-grid and logical-grid."""

import math
from fractions import Fraction

# --- Grids
# c, c₂ and the least m₁ of Qardaji, Yang and Li (2013).
COARSE_CONSTANT = 10
FINE_CONSTANT = COARSE_CONSTANT / 2
MIN_COARSE_SIDE = 10
# Bounds on time and memory, whatever the epsilon. The coarse cells use an eighth of the limit.
MAX_CELLS = 1 << 21
MAX_COARSE_SIDE = math.isqrt(MAX_CELLS // 8)

# --- Leaves
BANDS = 4  # the patent's claims give no number; more bands mean smaller, noisier leaves

# --- logical-grid
# Chosen on the points yardstick, as one setting for all its data sets and epsilons.
COARSE_SHARE, FINE_SHARE = Fraction(35, 100), Fraction(53, 100)  # S4's three levels share the rest
COARSE_STRETCH = 2  # m₁ is multiplied by this before it is rounded down to a power of two
# A cell is published in quarters, down to this many levels, while they are expected to differ by...
SPREAD_LEVELS = 2
UNEVEN_COUNT = 3.0  # ...this many times 1/epsilon...
LEAST_UNEVEN_SHARE, LEAST_UNEVEN_COUNT = 1e-5, 0.5  # ...and by this much, whatever the epsilon
VARIANCE_LEFT = 0.3  # of a fine cell's reading, once its coarse cell and neighbours have had a say
