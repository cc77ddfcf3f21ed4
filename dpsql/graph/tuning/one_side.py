"""The tuned constants for hiding one of two sides, chosen on ratings and on generated purchases."""

from fractions import Fraction

# --- Budget, in shares of the whole. The items' curve gets what is left.
SURVEY_SHARE, PEOPLE_SHARE, HEAD_SHARE = Fraction(10, 100), Fraction(25, 100), Fraction(12, 100)
WEIGHT_SHARE = Fraction(18, 100)
# Mixing gets the larger share once edges × epsilon / cap reaches this. Below, it cannot be seen.
MIXING_SIGNAL, MIXING_SHARES = 3000, (Fraction(1, 100), Fraction(12, 100))
MIXING_KNOT_RATIO = 4.0

# --- People
SURE_PEOPLE = 6  # in noise scales, before the terms that make a large invented graph rarer still
MOSTLY_NOISE = 400  # people × epsilon
PART_PEOPLE, MOST_PARTS = 16, 32  # an octave of n noise scales is cut in √(n / PART_PEOPLE)
CAPPED_PEOPLE = 20  # over the curve's epsilon: so many people lose edges to the cap
WEIGHT_CAPS = (0.5, 0.75, 0.9, 0.97)  # quantiles of people's degrees, to choose among
WEIGHT_SIGNAL = 1500  # kept edges × epsilon / cap, which a cap above the first must leave

# --- Items
HEAD_FIGURES = 12
FEWEST_RANKS, MOST_RANKS, RANKS_PER_CAP = 32, 256, 0.25
SURE_DEGREE = 3  # in deviations of the noise
SURE_BAND = 3  # in noise scales
# Bands to an octave of degree, at these values of edges × epsilon / cap, and in between.
BAND_SIGNALS, BANDS_PER_OCTAVE = (100, 3000, 100_000), (1, 2, 8)
