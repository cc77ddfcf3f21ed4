"""The tuned constants of groups, direction, weights and two sides. No proof depends on them.

They were chosen on mail, contact, friendship, trust and rating graphs, and on generated ones.
"""

from fractions import Fraction

import numpy as np

# --- The budget. Whatever a trait takes is lost to the graph's shape.
# A trait takes a share of factor / √(edges × ε), up to a limit. The factor for groups is multiplied
# by the square root of the number of cells in their table.
GROUP_FACTOR, MOST_GROUP_SHARE = 1.7, 0.4
TRAIT_FACTOR, MOST_TRAIT_SHARE = 28, 0.28
# The direction and the weights between groups each take what the groups' table does, but at most
# half of what the traits leave of their joint limit. That half is kept between these shares.
LEAST_FLOW_SHARE, MOST_FLOW_SHARE = 0.03, 0.1
# A table of a few cells (mutual pairs, or the weights' decimals) takes this much of its trait's.
SMALL_TABLE_SHARE = Fraction(7, 100)
# The weights' range, and their link with degrees, take these shares from the weights' histogram.
RANGE_SHARE, BY_DEGREES_SHARE = Fraction(22, 100), Fraction(15, 100)

# --- Thresholds, in Laplace scales. Higher ones admit less noise, and miss more that is real.
# Noise passes the first in one cell of 800, so it suits a test of a few cells. It passes the second
# in one of 300,000, so that suits a search through many.
SIGNIFICANT, CERTAIN = 6, 12

# --- Fitting.
# Knots of degree lie this many times apart. Closer ones show more, with fewer edges in each cell.
KNOT_RATIO = 3.0
# A cell's ratio to its model's has a prior on this grid. A finer one shrinks less, and is slower.
RATIOS = np.append(0, np.geomspace(1 / 32, 64, 23))
# Iterations over a small table trade their fit against time.
FITTING_ROUNDS = 25
# Degrees are dealt anew this often at most, until only this share of them is in the wrong groups.
# A smaller share moves more nodes from their measured ranks.
BALANCING_ROUNDS, BALANCED = 16, 0.005
# Nodes' log-odds of linking within their group have this spread. A larger one gives more nodes
# that link only within it or only outside.
NODE_SPREAD = 1.1

# --- Direction.
# A degree's parts lie on a ladder of this many steps, and are fitted in this many rounds. Fewer of
# either leave too few nodes that only send.
ROLE_STEPS, ROLE_ROUNDS = 12, 100
# In each round, an edge over its quota costs this much beside a degree that is off by one. Low
# prices let the degrees settle, and the last one makes the flows between groups exact.
ROLE_PRICES, QUOTA_PRICES = (0.05, 0.05), (0.05, 0.1, 2, 1000)
# An arc into a node that only sends costs this much. A lower price blurs the roles.
PURE_PRICE = 200
# A node that receives on under this share of its edges counts as a sender, and the other way round.
# A higher share rewires more edges.
ONE_SIDED = 0.2
# Edges between two senders or two receivers are left alone if they are under this share of all.
FEW_CLASHES = 0.002
# Rewiring them may move the triangles and the clustering by this share. More would rewire faster.
TRADE_SLACK = 0.005
# It may read this many neighbours for each edge and in all, which takes a fraction of a second.
TRADE_WORK_PER_EDGE, MOST_TRADE_WORK = 400, 5e7

# --- Weights.
# This many octaves are measured past those that stand out. More find a longer tail, and more noise.
SPARE_OCTAVES = 2
# Where noise hides an octave, it is expected to hold this share of the last. More invents a tail.
TAIL_FALL = 0.15
# These quantiles divide light, middling and heavy weights. More bands would each be noisier.
BAND_SHARES = (0.5, 0.85)
# The weight between groups is clipped so that this many edges lie past the limit, for each cell
# and each scale of its noise. More clip more of the truth, and admit less noise.
CLIPPED_PER_SCALE = 1.5
# Weights are moved between groups in this many rounds, by this share of each cell's gap in
# log-odds. A longer step would overshoot.
TILT_ROUNDS, TILT_STEP = 8, 0.5
