"""The tuned constants of counts. They were chosen on the tables yardstick, as one setting.

Neither the privacy guarantee nor the coverage of a confidence interval depends on them.
"""

from fractions import Fraction

# --- Budget
# The cells get at least this share of epsilon. More shows a spike better, and less helps totals.
CELLS_SHARE = Fraction(3, 5)
# A larger share for the histogram of people leaves fewer of them unseen, and less for the table.
HISTOGRAM_SHARE = Fraction(1, 12)
# With fewer people than this for each unit of its noise scale, the histogram is measured again.
# More leaves a smaller part of a small population unseen, at the expense of the marginals.
PEOPLE_PER_NOISE = 200

# --- Unlisted keys. These were chosen on the values yardstick.
# These shares of epsilon find the keys: where that step gives the counts too, for other tables of
# rows, and with people. More finds rarer keys, and leaves less for the figures.
KEYS_ALONE_SHARE = Fraction(99, 100)
KEYS_OF_ROWS_SHARE, KEYS_OF_PEOPLE_SHARE = Fraction(1, 2), Fraction(7, 10)
# People vote for a key until it is this many noise scales past the threshold. More misses a common
# key less often, and leaves fewer votes for rare ones.
SCALES_PAST_THRESHOLD = 4

# --- Contribution bounding
# Each tier's bound is TIER_RATIO times the one before. More and closer tiers give people with few
# rows less noise of their own, but every tier adds noise to every cell and takes time to estimate.
TIERS, TIER_RATIO = 4, 4
# This share of a tier is expected away from the lighter tiers. More lets busy people go elsewhere,
# and less removes more noise from cells where nobody goes.
UNLIKE = 0.02

# --- Fitting. More of either fits more closely, and takes longer.
FITTED_CELLS = 10_000  # A model's few parameters are fitted to a sample of this size.
ROUNDS = 10  # Each iterative fit takes this many steps.

# --- Forecasts
# A zone has this many nearest neighbours, as a hexagon does. More are less noisy but less alike.
NEIGHBOURS = 6
# This is the relative variance of a cell around its forecast. More evens out the cells' weights,
# and less lets the largest cells decide.
DISPERSION = 0.1
# This penalty holds a regression to its default. More suits small tables, and less large ones.
RIDGE = 3.0

# --- Priors
# The prior mixes negative binomials of these shapes. More shapes fit better, and take longer.
SHAPES = (0.01, 0.1, 1.0, 10.0, 100.0)
# Each shape is credited with this many cells. More guards against ruling one out by chance, and
# less lets a good forecast remove more noise.
PSEUDO_CELLS = 0.3
# From this many noise scales on, a reading may be believed against the forecast. Fewer show smaller
# spikes, and take more noise for spikes.
STANDS_OUT = 4

# --- Consistency
# A cell that follows its own reading moves this much towards the totals, where one that follows its
# forecast moves by 1 more. More fits the totals better, and less keeps spikes whole.
LEAST_GIVE = 0.1
# A cell moves by at most this many posterior deviations. More fits the totals better, and less
# keeps cells right where the keys are strongly associated.
REACH = 0.7
# A larger zone's estimate stays within this many deviations of its unbiased reading. More removes
# more noise from quiet zones, and less shows a rise that is spread thinly over many cells.
ZONE_REACH = 1.5
# The cells of a larger zone have this part of their errors in common, since one model shrank them
# all. More suits zones of many cells, and less removes more noise from small ones.
SHARED_ERROR = 0.2

# --- Margins
# A figure is reliable if its margin, and the people who could go unseen, are at most this share of
# the whole. More marks more figures as reliable, and promises less of each.
RELIABLE = 0.3

# --- Sums, means and quantiles. These were chosen on the values yardstick.
# The first histogram of a column gets this share, and each later attempt three times the last.
# More finds the values of a small table sooner, and leaves less for the cells.
SURVEY_SHARE, SURVEY_ROUNDS = Fraction(1, 100), 3
# The first one also gets the share of this many cells, up to a limit. More sees thinner tails.
SURVEY_CELLS, MOST_SURVEY = 2, Fraction(1, 12)
SURVEY_ENOUGH = 2000  # A finer histogram needs no more than this many rows to a noise scale.
SCALES_A_BIN = 16  # Its bins hold about this many noise scales. Fewer give finer, noisier bins.
ZOOM = 32  # A bin with most of the values is divided into at least this many.
WHOLE_SHARE = Fraction(1, 200)  # This share asks whether the values are whole numbers.
VALUES_HISTOGRAM_SHARE = Fraction(3, 100)  # This one counts people by their rows.
COUNTS_SHARE = Fraction(3, 25)  # Beside sums of people's totals, the counts get this share.
# A reading of this many noise scales is suspect, counts if it is beside a peak, or is believed on
# its own. Fewer see fainter values, and more are less often misled by noise.
SUSPECT, BESIDE_A_PEAK, BEYOND_DOUBT = 3.0, 2.5, 9.0
# The tails beyond the core knots count for this much against noise. More widens the core, which
# suits large cells, and less suits small ones.
MEAN_TAIL_COST, SUM_TAIL_COST = 0.5, 2.0
# The last value seen gets an outer knot if it is this many times as far out as the core's knot.
# Otherwise the core is widened to it, since each knot adds noise.
LEAST_STEP = 1.6
# A cell of n noise scales has BINS × n^BINS_GROWTH bins. More are narrower, and noisier in sum.
BINS, BINS_GROWTH, LEAST_BINS = 1.2, 0.4, 5
WAVES = 2  # This many smooth differences between cells' distributions are fitted on their own.
MOST_SHRINKAGE = 5.0  # A reading moves by at most this many deviations of its noise.
# A slot is expected to hold at least this part of its usual share. Less lets cells differ more.
LEAST_OF_USUAL = 0.2
# Busy people's values are expected to differ from others' by these shares of their range. More
# follows the rows more closely, and less removes more noise.
BOUNDING_BIAS, TIERS_DIFFER = 0.05, 0.02
LEAST_EVIDENCE = 2.5  # A mean or quantile needs this many noise scales of rows.
