"""The tuned constants of smooth-dk when it hides whole nodes.

They were chosen on the graphs that smooth-dk's own were, at epsilons from 1 to 4.
"""

from fractions import Fraction

import numpy as np

# --- The ladder: edges kept at each of these caps, which choose the cap for all else
LADDER = np.array([2, 4, 8, 16, 40, 100, 250, 700, 2000, 6000])
LADDER_SHARE = Fraction(11, 100)
# Noise alone passes this many deviations about once in 10,000 times. A larger one needs more.
SURE_DEVIATIONS, HARMLESS_DEVIATION = 4, 100
FEWEST_NODES = 20  # a model of fewer says nothing, at any epsilon
MOSTLY_NOISE = 2  # times the fewest nodes that are believed

# --- The cap
# One more unit must keep this many edges, over a power of epsilon, and this share of those that
# the average unit keeps, over its root.
GAIN_PRICE, PRICE_POWER, RELATIVE_PRICE = 180, 0.8, 0.04
LEAST_WORTH = 0.25  # of the price: a lower gain is noise
LOWEST_CAP = 5

# --- The other readings
# Parts of the budget for the tail, the curve, the series, and clustering at a low and a high cap.
# Degrees past the cap matter, and can be seen, only as cap × √epsilon grows through HEAVINESS.
LIGHT, HEAVY = np.array([1, 54, 16, 5, 10]), np.array([42, 22, 6, 5, 12])
HEAVINESS = (20, 80)
HIGHER_CAPS, OFFSETS = np.array([1.7, 3, 6]), np.array([0, 0.8, 1.8, 3.5, 7])  # times the cap
CLUSTERING_CAPS, LOWEST_CLUSTERING_CAP = (1 / 9, 1.8), 8  # the first two times the cap
TWO_CLUSTERINGS = 32  # under this cap, one reading covers all degrees
BAND_WIDTH, NARROWEST_BAND = 1.4, 0.1  # the second is a share of the degree
KNOTS, KNOT_RATIOS = 4, (3.5, 2.5)  # the second from this many nodes × epsilon on:
RICH_SIGNAL = 10_000
ONE_SCORE_CAP = 16  # up to here, the series is one product of scores
SCORE_SPREADS, LEAST_SPREAD = 1.2, 0.25  # of log degree: scores are ±1 from there on

# --- The model
HIGHEST_DEGREES = (5, 12), (3, 14)  # caps, and the multiple of each that degrees may reach
SINGLE_DEGREES = 14  # these have a bin each
# Its own errors, as shares of the h-indices, degeneracy, curve, series and clustering.
MODEL_ERRORS = (0, 0.1, 0.002, 0.01, 0.035)
# The degeneracy over that of the mixing alone, where no wedges close and where all do.
CORE_FACTORS = (0.92, 1.12)
THINNING_ERROR, THINNING_CORRELATION = 0.03, 0.7  # the second between caps an octave apart
# Of the clustering that the model predicts, built graphs show these shares.
SEEN_BY_CHANCE, SEEN_OF_CLOSED = 0.9, 0.85
MOST_CLOSED = 1.12  # of the wedges: cliques hold more of them than the mixing alone implies

# --- The prior on degrees, in slopes of the density on log-log axes
CLIFF = 6  # slopes steeper than this count by their logarithm
FIRST_SLOPE, LAST_SLOPE = -0.7, -3  # about the first, and at most the second
BEND_SPREADS = (0.85, 1.6)  # over an e-fold of degree, beyond twice the cap and before it
FORGIVE = 3  # Student's degrees of freedom, plus one
STEEPENING = 0.6  # of the slope, over an e-fold near √edges
PLUNGE, PLUNGING = -3.7, 2  # no power law is this steep: such a tail keeps falling faster
FLATTENING = 3.5  # times as surprising as a bend downwards, past the cap or in this last share:
FEW_NODES = 0.02
QUIRK_SPREAD = 0.1  # of one degree's count around the trend: protocols and forms favour some

# --- The prior on mixing and closure
LIKE_DECAY = 2  # likeness falls as this power of the ratio of two degrees
LIKING = 2  # the log-odds of likeness where all wedges close
TREND_SPREAD, KNOT_SPREAD = 0.25, 0.3
TREND_RANGE, TREND_CENTRE = (1 / 40, 2.5), 0.4  # of degree over cap
TREND_DEVIATIONS = (5, 20, 55), (0.4, 0.75, 1)  # caps, and the usual spread of log degree at each
LOGITS = np.linspace(-6.5, 4, 80)  # of the closed share, each as likely as the others
LOW_DEGREE_LEAD, LEAD_SPREAD = 0.4, 1.3  # of its logit at low degrees over that at the cap

# --- The fit
TOLERANCE, MOST_STEPS = 4e-3, 25
