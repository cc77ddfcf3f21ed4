"""The tuned constants of smooth-dk.

Unless a line says otherwise, they were chosen on friendship, voting, co-authorship, peer-to-peer
and road graphs, and on generated ones.
"""

from fractions import Fraction

import numpy as np

# --- Budget, knots and layout
MOSTLY_NOISE = 200  # edges × epsilon: under it, degrees are off by about as much as they are
COUNT_SHARE = Fraction(3, 100)  # for the edge count
# The degrees' share at each of these values of edges × epsilon, and in between.
SIGNALS, DEGREE_PERCENTS = (150, 1500, 8000, 12_000), (80, 45, 45, 30)
SERIES_SHARE = Fraction(54, 100)  # of what the degrees leave; triangles get the rest
CLUSTERING_SHARE = Fraction(35, 100)  # of that rest
# The profile gets this share of what remains, if its sum × its epsilon would be this much a knot.
PROFILE_SHARE, PROFILE_SIGNAL = Fraction(1, 3), 60
# Half-octave knots nearly double the sensitivity. They pay once a cell of the finer series
# would hold this many edges × epsilon.
FINE_CELL = 280
MOST_SERIES_KNOTS = 22  # the fit's time grows with the fourth power of their number
TRIANGLE_KNOT_RATIO = 4.0  # between the degrees of the triangle profile's knots
# Where degrees are this even, something physical limits them. Among random graphs, the variance
# of the degrees is about their mean.
PLANE_LARGEST_DEGREE = 40
PLANE_FEWEST_NODES = 100
ROAD_MEAN_DEGREE, ROAD_DISPERSION = 4.5, 0.7  # a road map is under both
MESH_LEVEL, MESH_DISPERSION = 0.25, 1.3  # a mesh is over this clustering, under this dispersion
# No planar graph has a mean degree over 6. A denser one that lies in space shows it by neighbours
# of like degree; one that does not is taken for a small world.
PLANAR_MEAN_DEGREE, MESH_ASSORTATIVITY = 6.2, 0.2
# Points that link to all in range close 0.59 of their wedges. Even degrees that close more are
# taken for cliques with links between them.
PLANE_TRANSITIVITY = 0.62
# Cliques close nearly all wedges, and their degrees are either alike along edges or all the same.
CLIQUES_TRANSITIVITY, CLIQUES_ASSORTATIVITY, CLIQUES_SPREAD = 0.96, 0.5, 0.15
# A graph with under this share of the triangles that chance gives is built on two sides.
TWO_SIDED = 0.3

# --- Degrees
# A noisy edge count of a larger scale must stand out, or noise could make up a large graph.
HARMLESS_SCALE = 100
# A hook is kept if it explains this many noise variances (Akaike's criterion).
HOOK_PRICE = 2.0
# Arms are believed if they explain this many noise variances between them.
ARMS_PRICE = 14.0
SMOOTHING_REACHES = (0, 0.05, 0.1, 0.2, 0.4, 0.7)  # to try, as shares of a hook's rank

# --- Mixing
CLASSES_PER_OCTAVE = 4  # degrees in a class are within 19% of each other
# Before the reading, the log-odds of an edge are expected to follow one trend, for or against like
# degrees, and to stray from it by one of these spreads, each as likely as the others.
TREND_SPREAD = 0.2
PRIOR_SPREADS = np.geomspace(0.1, 0.8, 5)
LEAST_DEVIATION = 0.35  # of log degree: knots cannot tell closer degrees apart
# Classes and noisy degrees only approximate the real ones: cells are never trusted beyond this.
MODEL_ERROR = 0.01

# --- Triangles
# The prior on the share of wedges closed beyond chance, as a function of two degrees.
RELATIVE_SPREAD = 0.7  # around the trend
LEAST_SPREAD = 0.003  # added to that, so that a share near 0 can still move
CORRELATION = 0.7  # between neighbouring knots
OVERALL_SHARES = np.geomspace(1e-4, 1, 250)  # each as likely as the others
# Real networks close more wedges at low degrees, where the profile sees least. The share at the
# lowest knot is expected at one of these powers of the share at the highest.
LOW_DEGREE_POWERS = (0.2, 0.4, 0.6, 0.8, 1.0)
# The odds that a graph has none, a twentieth, ... or all of the triangles that chance would give.
CHANCE_PRIOR = np.array([10] + [1] * 19 + [70])
# The two higher nodes of a triangle add about this many times the middle one's clustering, and the
# sum is modelled to within this share.
UPPER_PARTS, PARTS_ERROR = 1.4, 0.2
TOTAL_DOUBT, UNSEEN_DOUBT = 0.3, 0.5  # the model's error in the total, and in what its cap hides

# --- Circles
# A circle is a group of like degree at one address: the dense cores and small cliques of real
# networks. These three were chosen on friendship and co-authorship graphs.
CIRCLE_SIZE = 0.85  # a member's circle holds this share of its neighbours
CIRCLE_BLUR = 0.22  # the spread of log degree within a circle
LIKE_OCTAVES = 0.6  # degrees this close are alike

# --- Blocks
# The first round offers this share of the pairs that would be enough; each round doubles it.
FIRST_REACH = 1 / 8
# Classes this densely linked need nearly every pair, so they take theirs before stubs run out.
NEARLY_COMPLETE = 0.8
MOST_OFFERS = 8  # for each edge, in one round. Quotas that turn down more are met without blocks.
# Knots blur the degrees of a clique, so in the first rounds tight classes may take this much more
# than their edges.
OVERDRAFT, OVERDRAWN_REACH = 0.6, 1 / 4

# --- Communities
FEWEST_TRIALS, MOST_TRIALS = 3, 8
TRIAL_EDGES = 3_000_000  # edges built over all trials, within those bounds
CLOSE_ENOUGH = 0.01  # a trial that misses the triangles by less is the last
LEAST_TIGHTNESS = 1e-3  # above 0, since trials adjust it by factors
# Nothing measures modularity. The share of edges in blocks is a power of the clustering level,
# and less where hubs tie all parts together. The others are random, unless the triangles need them.
# Chosen on real networks and on planted communities.
LOCAL_POWER, HUB_PULL = 0.15, 1.0
LOCAL_NEED = 1.3  # the square of that share is at least this times a typical node's closed share
# Networks with a mean degree under the first of these, and a clear level, are local throughout.
# Chosen on power grids.
SPARSE_DEGREES, CLEAR_LEVEL = (3, 4), 0.025
FAINT_LEVEL = 0.01  # noise alone can give a random graph nearly this level
# Most networks have short paths. Where no hubs make them so, this share of edges is random.
SHORT_CUTS, ENOUGH_HUBS = 0.025, 0.22
# Random mixing gives at least this share of the triangles that `Closure.by_chance` predicts.
SURE_BY_CHANCE = 0.85
# Where trials fall short with this share of the local edges that they could have, the log-odds of
# an edge within so many octaves rise by this times the shortfall, up to a limit for each trial.
SHARPEN_FROM, SHARP_OCTAVES, SHARPENING, SHARPEST = 0.98, 1.3, 8, 1.0
LIKENESS_GIVE = 0.1  # the assortativity gives way by this times the square of that rise
SWAPS_MAKE_UP = 0.008  # of the triangles, so trials may fall short by that
TOTAL_WEIGHT = 3.0  # of the total's relative error, against the classes' errors in closed share

# --- The plane
# Lengths are in steps of a grid with one node to a square. The constants were chosen on a road map
# and on generated roads, grids and geometric graphs.
FIRST_OFFERS = 3.5  # the first round offers a node this many partners for each it needs
REACH_GROWTH = 1.4  # from each round to the next
BUDGETED_REACH = 6  # up to here, links must fit the mixing
REACH = 11  # longer links are short cuts that such graphs do not have
MOST_SHORT_CUTS = 4  # so few do no harm, and make the degrees exact
# A grid closes few wedges and scattered points close many, so clustering shakes nodes off the grid.
SHAKE, LEAST_SHAKE = 1.8, 0.08
# Where nodes link to all within a range, degree follows crowding, and so neighbours are alike.
CROWDING = 2.0  # its correlation with degree, per unit of assortativity × clustering level
LEAST_CROWDING = 0.05  # less is not worth the time to count neighbours

# --- Swaps
# Before its reading, the clustering is taken to be within this share of what was built, and this
# much a node.
CLUSTERING_DOUBT, LEAST_DOUBT = 0.12, 0.002
SWAPS_CLOSE_ENOUGH = 0.001  # of the triangles, and in the mean clustering
SWAP_WORK_PER_EDGE, MOST_SWAP_WORK = 1500, 2e8  # in neighbours read: under a second
MOST_SWAPPED_EDGES = 2_000_000
WORTHWHILE_ROUND = 0.02  # of the gaps. After a round that closes less, w may be further from x:
LEEWAY = 1  # up to this many classes
