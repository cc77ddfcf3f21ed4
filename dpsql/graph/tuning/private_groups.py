"""The tuned constants for private groups. No proof of privacy depends on them.

They were chosen on a social network and on generated towns, hospitals and markets.
"""

from fractions import Fraction

import numpy as np

# Groups take this share of the budget. More leaves the degrees and the triangles noisier.
SHARE = Fraction(35, 100)
# Of that, these measure the groups' sizes, the edges across groups, and a survey of the table.
# The final table, whose caps the survey chooses, has the rest.
SIZES_SHARE, ACROSS_SHARE, SURVEY_SHARE = Fraction(17, 100), Fraction(8, 100), Fraction(22, 100)
# The cells within groups, and those between them, each get at least this share of a table's budget.
LEAST_PART = 0.15
# The cap for sizes keeps their noise to this share of an average group. A higher cap finds more of
# the nodes that link only to hubs.
SIZE_NOISE = 0.04
# The cap for edges across groups keeps their noise to this share of all edges.
ACROSS_NOISE = 0.01
# A group's size is expected within this share of what its edges imply at the mean degree.
SIZE_SPREAD = 0.6
# A cap is the first of CAPS that cuts fewer nodes short than PRICE / ε for each cell that it adds
# noise to. A higher price leaves less noise, and more for the model to correct.
CAPS, PRICE = np.unique(np.rint(np.geomspace(1, 6000, 50)).astype(np.int64)), 3
# The model of what a cap drops errs by this share of it. More trusts low caps less.
THINNING_ERROR = 0.3
# The estimate of all edges errs by this share. A smaller one lets it correct the cells more.
TOTAL_ERROR = 0.05
# A cell's logarithm strays from its first guess by one of these spreads. Each is credited with
# PRIOR_CELLS cells beforehand, and more of them leave less to be learnt from the table.
SPREADS, PRIOR_CELLS = np.array([0.1, 0.35, 1, 2]), 0.5
# The model has this many classes of degree, and is inverted in this many rounds. More are slower.
CLASSES, ROUNDS = 24, 8
