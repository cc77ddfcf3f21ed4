"""The tuned constants of adaptive-grid and logical-grid."""

import math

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
