"""The tuned constants of --public-nodes.

They were chosen on friendship and planted graphs.
"""

from fractions import Fraction

# --- Budget
DENSITY_SHARE = Fraction(1, 100)  # for the rough edge count that plans the rest
# The pass tells communities apart once mean degree × its epsilon nears the first figure, and beyond
# the second gains less than the shape loses. Chosen on friendship, voting, co-authorship and
# planted graphs.
LEAST_SIGNAL, AMPLE_SIGNAL = 11, 75
MOST_PAIRS_SHARE = Fraction(62, 100)  # of the budget: for all pairs, and when judging that signal
USUAL_PASS_SHARE = Fraction(68, 100)  # more, since the pass pays for the ranks too
LEAST_COMMUNITY_SHARE = 0.2  # if communities are sought at all
# By median degree × epsilon, a typical node's label is hopeless below the first figure and safe
# above the last. It gains most from a finer reading between the other two.
NEEDY_SIGNALS = (13, 22, 35, 50)
DEGREES_SHARES = (0.24, 0.12)  # of the pass, without that need and with it
MOST_EXTRA_SHARE = 0.85  # of what the degrees leave for the shape, that the pass then takes
AFFORDING_EDGES = (20_000, 70_000)  # edges × epsilon, at which the shape spares none of it, and all
# On a short list every pair is read instead, if most of the edges read would be true. That gets
# enough for this many false edges to a true one. Chosen on a school's contacts and on email.
MOST_PAIRED_NODES, FEW_FALSE = 2000, 0.5
MISLABELLED_SHARE = 0.25  # of the edges between labels, taken to lie within a true community
INSIDE_SHARE = Fraction(1, 100)  # of the pass, to count the edges within the communities found
# More labels find smaller communities, but give the noise more chances to win and form more slowly.
# Their number follows the root of that signal. Chosen on friendship and planted graphs.
LABELS_PER_ROOT = 2
FEWEST_LABELS, MOST_LABELS = 6, 20
# Ranks get enough for noise of this share of a hub's degree, within a share of what is left.
RANK_PRECISION = 0.02
MOST_RANK_SHARE = Fraction(30, 100)
LEAST_RANK_SHARE = 0.1
HUB_QUANTILE = 0.99  # of the degrees: what counts as a hub there
# Labels form much sooner if hubs go first, so before that pass even rough ranks are worth more.
# Chosen on friendship graphs and on planted ones with uneven degrees.
LEADING_MARGIN = 0.5

# --- Labels
# These were chosen on friendship and planted graphs, with their ids shuffled.
BATCH_GROWTH = 0.03  # a batch's own edges go unread, so it is small beside the nodes before it
# Affinities are edges over those that chance would give. Each pair is for a community's own label,
# and for any other.
FIRST_AFFINITIES = (10.0, 0.22)
LEAST_AFFINITIES = (1.5, 0.1)
FIRST_WEIGHTS = (10.0, 50.0)  # how many nodes' rows the first affinities are worth
LAST_WEIGHTS = (10.0, 15.0)  # the same in hindsight
FORGETTING = 3.0  # a batch informs another by this power of the ratio of their places
SIZE_POWER = -0.55  # small labels are favoured during the pass, or one would swallow the rest
FOLLOWING = 0.65  # weight of the plain counts: following a faint lead is how a new label forms
# The resolution of the modularity that merging raises. It is high, as noisy labels blur together,
# but stays below their affinity for themselves, or the parts of a large community would never join.
RESOLUTIONS, OWN_RESOLUTION = (1.1, 2.6), 0.7
ROUNDS = 2  # of fitting the model to all rows, after the pass
PRIOR_POWER = 0.7  # of a community's size among nodes of like rank, as its prior in those rounds
# Earlier nodes are labelled afresh every so many batches, once labels have had some nodes to form.
RELABEL_EVERY, RELABEL_FROM = 10, 400
SURE_ENOUGH = 0.45  # to be moved then. Moving the unsure too would empty the small labels
LOUVAIN_TRIES = 8  # on all pairs; the highest modularity is kept
SHARPENING = 0.15  # more edges within those communities, so that Louvain finds them again

# --- Central nodes
# Chosen on friendship, voting and co-authorship graphs.
HUB_SHARE = 0.1  # of the nodes: those whose edges among themselves are counted
DEGREE_WEIGHT = 0.4  # of an edge to any node, beside an edge to a hub
DEGREE_LIMIT_QUANTILE = 0.99
CENTRAL_SHARE = 0.01  # of the nodes: those that are given the synthetic graph's most central places
NEAR_DEGREES = 3  # the largest ratio of degrees between two nodes that change places for that
LANCZOS_STEPS = 20

# --- Synthesis
GATHERING_ROUNDS = 10  # each finds a partner for about half of the edges that could have one
MOST_EVENING_ROUNDS, EVENED_EDGES = 60, 2_000_000  # the second bounds edges × rounds
BANDS_PER_OCTAVE = 2  # a swap keeps the dK-2 series at this resolution
# A group takes half of its block, so its edges fill it before they spill into the next group's.
# Chosen on friendship and planted graphs: a smaller part costs triangles.
SPARE_DEPTH = 1
# Communities get quotas of edges if the share inside beyond chance × mean sureness exceeds this.
# Quotas keep each in one piece, but cost triangles where labels cut through true communities.
LEAST_CLARITY = 0.42
MOST_INSIDE = 0.97  # of the edges, under such quotas
