"""The tuned constants of counts. They were chosen on the tables yardstick, as one setting."""

from fractions import Fraction

# --- Budget
OTHERS_SHARE = Fraction(17, 100)  # for the totals of the other keys
TOTAL_SHARE = Fraction(4, 100)  # in their place, if there is one key...
FEW_CELLS = 300  # ...with more values than this: the sum of fewer is as good
# The rest, in units. The first key's totals get the first round, and each may take further ones.
ROUND_UNITS = (3, 2, 2, 3, 4, 5)
LEAST_CELL_UNITS = 1  # its cells get all the units that a total leaves
UNITS = sum(ROUND_UNITS) + LEAST_CELL_UNITS
TOTALS_WEIGHT = 0.7  # of the error in those totals against the cells', both as logarithms
# Before they are read, cells are taken to stray from the totals' product by this relative variance.
STRAY, FLOW_STRAY = 0.1, 1.0

# --- Forecasts
NEIGHBOURS = 6  # as a hexagon has
RATIO_PRIOR = 1.0  # the weight of 1 among the ratios of nearby counts to their forecasts
RATIO_STRAY = 0.1  # the relative variance of one such ratio, without noise
LEAST_RATIO = 0.1
RIDGE = 3.0  # holds a regression to its default where there are few cells

# --- Priors: a mix of negative binomials around the forecast, fitted to cells of like forecast.
SHAPES = (0.003, 0.04, 0.3, 1.5, 7.0, 35.0, 300.0)
GROUP_EDGES = (0.3, 3.0, 30.0, 300.0)
PSEUDO_CELLS = 1.0  # for each shape, so that none is ruled out

# --- People
SIZES_SHARE = Fraction(1, 5)  # for the histogram that gives the cap and the scale
OVER_CAP = 200  # the rows that may lie over the cap, in noise scales
LIGHT_DOUBLINGS = 3  # from the cap of the light table to that of the heavy one
UNLIKE = 0.02  # the share of the heavy table that is expected away from the light one
LIKE_ALL = 0.6  # the share of rows over the cap that lie as all rows do
PEOPLE_WIDENING = 1.2  # of deviations: one person's rows cluster more than the priors allow
# With --count people, each roll-up is a table of its own. The cells get what these leave.
KEY_TOTALS_SHARE, ALL_PEOPLE_SHARE = Fraction(35, 100), Fraction(5, 100)
# The share of a busy person's rows that fall in one count, for a cell and for a total. The rows
# over the cap also stray from their pattern by this relative variance.
CELL_CLUMP, TOTAL_CLUMP = 0.35, 0.45

# --- Margins
ROUNDING = 0.25  # added before a margin is rounded inwards to whole numbers
SKEW, MOST_SKEW = 0.37, 1.5  # how far the upper end reaches out for small counts, and its limit
RELIABLE = 0.3  # the widest margin of a reliable count, as a share of it
MOSTLY_NOISE = 50  # rows × epsilon
