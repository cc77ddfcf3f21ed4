"""The choices that smooth-dk makes as it goes. Only noisy values steer them.

The shares and thresholds were chosen on friendship, voting, co-authorship, peer-to-peer and road
graphs.
"""

from fractions import Fraction

import numpy as np

from dpsql.arrays import Ints
from dpsql.graph.knots import Knots
from dpsql.readings import Reading

COUNT_SHARE = Fraction(3, 100)
# The degrees' share at each of these values of edges × epsilon, and in between.
SIGNALS, DEGREE_PERCENTS = (150, 1500, 8000, 12_000), (80, 45, 45, 30)
SERIES_SHARE = Fraction(48, 100)  # of what the degrees leave; triangles get the rest

# Half-octave knots nearly double the sensitivity. They pay once a cell of the finer series
# would hold this many edges × epsilon.
FINE_CELL = 280
MOST_SERIES_KNOTS = 22  # the fit's time grows with the fourth power of their number
TRIANGLE_KNOT_RATIO = 4.0

# Where degrees are this even, something physical limits them. Among random graphs, the variance
# of the degrees is about their mean.
PLANE_LARGEST_DEGREE = 40
PLANE_FEWEST_NODES = 100
ROAD_MEAN_DEGREE, ROAD_DISPERSION = 4.5, 0.7
MESH_LEVEL, MESH_DISPERSION = 0.25, 1.3
# No planar graph has a mean degree over 6. A denser one that lies in space shows it by neighbours
# of like degree; one that does not is taken for a small world.
PLANAR_MEAN_DEGREE, MESH_ASSORTATIVITY = 6.2, 0.2

# A graph with under this share of the triangles that chance gives is built on two sides.
TWO_SIDED = 0.3


def degree_share(count: Reading, epsilon: Fraction) -> Fraction:
    """Everything rests on the degrees, so they get more of a budget that is tight."""
    percent = np.interp(count.values[0] * float(epsilon), SIGNALS, DEGREE_PERCENTS)
    return Fraction(round(percent), 100)


def series_knots(degrees: Ints, epsilon: Fraction) -> Knots:
    largest = int(degrees.max(initial=1))
    fine = Knots.spanning(largest, max(2**0.5, largest ** (1 / MOST_SERIES_KNOTS)))
    worthwhile = degrees.sum() / 2 * float(epsilon) > FINE_CELL * len(fine.cells()[0])
    return fine if worthwhile else Knots.spanning(largest, 2.0)


def triangle_knots(degrees: Ints) -> Knots:
    return Knots.spanning(int(degrees.max(initial=1)), TRIANGLE_KNOT_RATIO)


def looks_spatial(degrees: Ints, level: float, assortativity: float) -> bool:
    """Whether the degrees and the clustering level are those of a road map or a mesh."""
    dispersion = degrees.var() / degrees.mean()
    road = degrees.mean() < ROAD_MEAN_DEGREE and dispersion < ROAD_DISPERSION
    mesh = level > MESH_LEVEL and dispersion < MESH_DISPERSION
    mesh &= degrees.mean() < PLANAR_MEAN_DEGREE or assortativity > MESH_ASSORTATIVITY
    fits = len(degrees) >= PLANE_FEWEST_NODES and degrees[0] <= PLANE_LARGEST_DEGREE
    return bool(fits and (road or mesh))
