"""The choices that smooth-dk makes as it goes. Only noisy values steer them.

The shares and thresholds were chosen on friendship, voting, co-authorship, peer-to-peer and road
graphs.
"""

from fractions import Fraction

from dpsql.arrays import Ints
from dpsql.graph.knots import Knots
from dpsql.readings import Reading

COUNT_SHARE = Fraction(3, 100)
DEGREE_SHARE = Fraction(30, 100)
SMALL_GRAPH_DEGREE_SHARE = Fraction(45, 100)
SMALL_GRAPH = 10_000  # edges × epsilon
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


def degree_share(count: Reading, epsilon: Fraction) -> Fraction:
    """Everything rests on the degrees, so they get more of a budget that is tight."""
    small = count.values[0] * float(epsilon) < SMALL_GRAPH
    return SMALL_GRAPH_DEGREE_SHARE if small else DEGREE_SHARE


def series_knots(degrees: Ints, epsilon: Fraction) -> Knots:
    largest = int(degrees.max(initial=1))
    fine = Knots.spanning(largest, max(2**0.5, largest ** (1 / MOST_SERIES_KNOTS)))
    worthwhile = degrees.sum() / 2 * float(epsilon) > FINE_CELL * len(fine.cells()[0])
    return fine if worthwhile else Knots.spanning(largest, 2.0)


def triangle_knots(degrees: Ints) -> Knots:
    return Knots.spanning(int(degrees.max(initial=1)), TRIANGLE_KNOT_RATIO)


def looks_spatial(degrees: Ints, level: float) -> bool:
    """Whether the degrees and the clustering level are those of a road map or a mesh."""
    dispersion = degrees.var() / degrees.mean()
    road = degrees.mean() < ROAD_MEAN_DEGREE and dispersion < ROAD_DISPERSION
    mesh = level > MESH_LEVEL and dispersion < MESH_DISPERSION
    fits = len(degrees) >= PLANE_FEWEST_NODES and degrees[0] <= PLANE_LARGEST_DEGREE
    return bool(fits and (road or mesh))
