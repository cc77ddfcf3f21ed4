"""The tuned constants of groups, direction, weights and two sides.

They were chosen on mail, contact, friendship, trust and rating graphs, and on generated ones.
"""

from fractions import Fraction

import numpy as np

# --- Budget
# A trait takes a share of factor / √(edges × epsilon), within bounds. For groups, the factor is
# that for each root of a pair of groups.
GROUP_FACTOR, MOST_GROUP_SHARE = 1.7, 0.42
DIRECTION_FACTOR, MOST_DIRECTION_SHARE = 30, 0.25
WEIGHT_FACTOR, MOST_WEIGHT_SHARE = 26, 0.3
LEAST_SHARE = 0.03
MOST_TRAITS_SHARE = 0.65  # for all of them together
MUTUAL_SHARE = Fraction(8, 100)  # of direction's; the two degree sequences share the rest
# Of the weights' share. Their table gets the rest.
RANGE_SHARE, GRAIN_SHARE, BY_DEGREES_SHARE = Fraction(22, 100), Fraction(5, 100), Fraction(15, 100)

# --- Shrinking a table towards a model
RATIOS = np.append(0, np.geomspace(1 / 32, 64, 23))  # of a cell to the model's: each a component
RATIO_SPREAD = 0.2  # of a component, relative to its ratio
FITTED_CELLS, FITTING_ROUNDS = 4000, 25

# --- Groups
CLEAR_CELL = 8  # in deviations: noise lifts few of half a million cells so far
SEATING_ROUNDS = 5  # of moving degrees between groups, until each has its share of the edges
# Nodes differ in how many of their edges stay in their group: the spread of the log-odds.
LOYALTY_SPREAD = 1.2

# --- Direction
# Of turning edges to fit the degrees. The last bounds edges × rounds, within the other two.
FEWEST_ROUNDS, MOST_ROUNDS, ORIENTED_EDGES = 4, 8, 2_000_000
SENDER_SPREAD = 1.0  # of a node's log-odds to send, before the degrees are fitted
MUTUAL_PRICE = 0.05  # of each mutual pair too many, against a degree that is off by one

# --- Weights
# In noise scales. Noise alone makes an octave sure in one release of two thousand.
SURE_OCTAVE, LIKELY_OCTAVE = 12, 1.5
SPARE_OCTAVES = 2  # are measured beyond those, where a tail may go on unseen
FULL_CELL = 12  # an octave is cut while its parts hold this many noise scales in each setting
# In deviations of the noise. A last cell this many times the next one is the end of a scale.
SURE_CELL, CLIFF = 4, 8
TAIL_FALL = 0.15  # of the ties in an octave, expected in the next, where noise hides them
BORROWED = 3  # a cell's split by setting leans on its neighbour's with this weight
BAND_SHARES = (0.5, 0.85)  # of the ties, under each cut between light, middling and heavy ones
BAND_KNOT_RATIO = 4.0
