"""The tuned constants for hiding one of two sides. No proof of privacy depends on them.

They were chosen on ratings and on generated purchases.
"""

from fractions import Fraction

# --- Shares of the budget. Each is taken from the items' degree curve, which gets the rest.
# Two surveys, of people's degrees and of the largest items', each take the first.
SURVEY_SHARE, PEOPLE_SHARE, WEIGHT_SHARE = Fraction(8, 100), Fraction(35, 100), Fraction(16, 100)
# Mixing takes the first share where it would not show, and otherwise the second.
MIXING_SHARES = Fraction(1, 100), Fraction(12, 100)
# Kept edges × ε / cap must reach this for mixing to show, or for weights to afford a higher cap.
CLEAR_SIGNAL = 1500
# Noise may plausibly move a count by this many Laplace scales. More discards more that is real.
PLAUSIBLE = 3.5

# --- People.
# People may be spread over this many octaves of degree. Pooling more finds them, and more noise.
POOLED_OCTAVES = 4
# A release is called mostly noise if people × ε is under this.
MOSTLY_NOISE = 400
# The cap cuts this many people ÷ ε short. Cutting more drops more edges, and adds less noise.
CAPPED_PEOPLE = 30

# --- Items.
# The largest degrees are read at this many ranks. More ranks add noise to each.
HEAD_FIGURES = 8
# The last of those ranks is this share of the cap. A later one relies less on the noisy curve.
RANKS_PER_CAP = 0.25
# The curve's bands are equally wide in this power of the degree. A higher one favours the hubs.
BAND_POWER = 0.2
# At this value of kept edges × ε / cap, an octave has one band. More bands are each noisier.
BAND_SIGNAL = 100

# --- A public list of items.
# People's degrees take this share in place of PEOPLE_SHARE, and the leading items this one.
LISTED_PEOPLE_SHARE, LEADING_SHARE = Fraction(20, 100), Fraction(25, 100)
# Scaling up for the cap errs by this share of an item's degree. More trusts the second reading.
CAP_ERROR = 0.15
# Items are read again while the noise stays under this share of the last one's degree. Drawing the
# noise for more than MOST_LEADING would be slow.
LEADING_NOISE, MOST_LEADING = 0.12, 200
