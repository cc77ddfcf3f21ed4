"""The tuned constants for hiding one of two sides, chosen on ratings and on generated purchases."""

from fractions import Fraction

# --- Budget, in shares of the whole. The items' curve gets what is left.
SURVEY_SHARE, PEOPLE_SHARE, HEAD_SHARE = Fraction(8, 100), Fraction(35, 100), Fraction(8, 100)
WEIGHT_SHARE = Fraction(16, 100)
# Mixing gets the larger share once edges × epsilon / cap reaches this. Below, it cannot be seen.
MIXING_SIGNAL, MIXING_SHARES = 3000, (Fraction(1, 100), Fraction(12, 100))
MIXING_KNOT_RATIO = 4.0

# --- People
SURE_PEOPLE = 6  # in noise scales, before the terms that make a large invented graph rarer still
POOLED_OCTAVES = 4
MOSTLY_NOISE = 400  # people × epsilon
PART_PEOPLE, MOST_PARTS = 16, 32  # an octave of n noise scales is cut in √(n / PART_PEOPLE)
LAST_PEOPLE = 3  # in noise scales: degrees are read up to the octave that leaves so many above
CAPPED_PEOPLE = 30  # over the curve's epsilon: so many people lose edges to the cap
WEIGHT_CAPS = (0.5, 0.75, 0.9, 0.97)  # quantiles of people's degrees, to choose among
WEIGHT_SIGNAL = 1500  # kept edges × epsilon / cap, which a cap above the first must leave

# --- Items
HEAD_FIGURES = 8
FEWEST_RANKS, MOST_RANKS, RANKS_PER_CAP = 8, 256, 0.25
SURE_DEGREE, SPARE_DEGREE = 8, 3  # in deviations of the noise
BAND_POWER = 0.2  # bands are equally wide in this power of the degree
SURE_BAND, CLEAR_BAND = 4, 12  # in noise scales: to differ from a later band, and to stand alone
# Bands to an octave of degree, at these values of edges × epsilon / cap, and in between.
BAND_SIGNALS, BANDS_PER_OCTAVE = (100, 3000, 100_000), (1, 2.7, 12)
