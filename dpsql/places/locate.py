"""Finding which polygon holds a point, by casting a ray through one band of a grid."""

import numpy as np
import shapely
from numpy.typing import NDArray

from dpsql.arrays import Bools, Floats, Ints
from dpsql.runtime.kernels import kernel

# The grid has this many columns, and at least as many bands. A finer one finds a point faster, and
# takes longer to build. No result depends on it.
_COLUMNS = 256
_MOST_BANDS, _EDGES_PER_BAND = 4096, 32
# A raster with this many pixels a side answers at once for the pixels that no edge comes near.
_PIXELS = 1024
_UNSURE = -2


class PolygonIndex:
    """A point on a border, or where polygons overlap, belongs to the first that has it."""

    def __init__(self, shapes: NDArray[np.object_], wraps: bool) -> None:
        parts, shape_of_part = shapely.get_parts(shapes, return_index=True)
        rings, part_of_ring = shapely.get_rings(parts, return_index=True)
        corners, ring = shapely.get_coordinates(rings, return_index=True)
        linked = ring[1:] == ring[:-1]
        edges = np.hstack([corners[:-1], corners[1:]])[linked]
        owners = shape_of_part[part_of_ring[ring[1:][linked]]]
        bands = int(np.clip(len(edges) // _EDGES_PER_BAND, _COLUMNS, _MOST_BANDS))
        low, high = corners.min(axis=0), corners.max(axis=0)
        scales = (np.array([_COLUMNS, bands]) - 0.5) / (high - low)
        squares = ((edges.reshape(-1, 2, 2) - low) * scales).astype(np.int64)

        # A strip is the edges of one polygon that reach one band.
        edge, band = _spanned(squares[:, :, 1].min(axis=1), squares[:, :, 1].max(axis=1))
        strips = band * len(shapes) + owners[edge]
        order = np.argsort(strips, kind="stable")
        edge, strips = edge[order], strips[order]
        starts = np.flatnonzero(np.diff(strips, prepend=-1))
        band, owner = np.divmod(strips[starts], len(shapes))
        strip, column = _spanned(
            np.minimum.reduceat(squares[edge, :, 0].min(axis=1), starts),
            np.maximum.reduceat(squares[edge, :, 0].max(axis=1), starts),
        )
        square = band[strip] * _COLUMNS + column
        firsts = np.append(0, np.cumsum(np.bincount(square, minlength=bands * _COLUMNS)))
        candidates = strip[np.argsort(square, kind="stable")]
        frame = np.concatenate([low, high, scales, [360.0 * wraps]])
        self._tables = frame, firsts, candidates, owner, np.append(starts, len(edge)), edges[edge]
        self._raster = np.full((_PIXELS, _PIXELS), _UNSURE, np.int32)
        self._fill_raster(edges, low, (_PIXELS - 0.5) / (high - low))

    def _fill_raster(self, edges: Floats, low: Floats, scales: Floats) -> None:
        """Each run of pixels that no edge touches lies in one polygon, so one point tells which."""
        is_clear = ~_touched((edges.reshape(-1, 2, 2) - low) * scales)
        is_clear[-1] = is_clear[:, -1] = False  # These pixels reach past the frame.
        is_first = is_clear & ~np.roll(is_clear, 1, axis=1)
        rows, columns = np.nonzero(is_first)
        x, y = low[:, None] + (np.array([columns, rows]) + 0.5) / scales[:, None]
        polygons = _locate(x, y, self._raster, *self._tables)
        self._raster[is_clear] = polygons[np.cumsum(is_first[is_clear]) - 1]

    def places(self, x: Floats, y: Floats) -> Ints:
        """Return each point's polygon, or -1. It depends on that point alone."""
        found = _locate(x, y, self._raster, *self._tables)
        west, _, east, *_, turn = self._tables[0].tolist()
        if turn and east - west > turn:  # Some meridians are on the map twice.
            twice = np.flatnonzero((abs(x) <= turn) & ((x + turn <= east) | (x - turn >= west)))
            other_x = np.where(x[twice] + turn <= east, x[twice] + turn, x[twice] - turn)
            own, other = found[twice], _locate(other_x, y[twice], self._raster, *self._tables)
            found[twice] = np.where((own < 0) | ((other >= 0) & (other < own)), other, own)
        return found


def _touched(segments: Floats) -> Bools:
    """Mark every pixel that a segment meets, or misses by no more than a rounding error."""
    starts, steps = segments[:, 0], segments[:, 1] - segments[:, 0]
    pieces = (np.abs(steps).max(axis=1) / 0.9).astype(np.int64) + 1  # Each spans 2 pixels at most.
    if pieces.sum() > _PIXELS**2:  # Few pixels would be left.
        return np.ones((_PIXELS, _PIXELS), bool)
    segment, piece = _spanned(np.zeros_like(pieces), pieces - 1)
    step = (steps / pieces[:, None])[segment]
    middles, reach = starts[segment] + (piece[:, None] + 0.5) * step, np.abs(step) / 2 + 0.01
    corners = np.clip([middles - reach, middles + reach], 0, _PIXELS - 1).astype(np.int64)
    touched = np.zeros((_PIXELS, _PIXELS), bool)
    touched[corners[:, None, :, 1], corners[None, :, :, 0]] = True
    return touched


def _spanned(first: Ints, last: Ints) -> tuple[Ints, Ints]:
    """List each number from `first` to `last`, with the index of its pair."""
    lengths = last - first + 1
    index = np.repeat(np.arange(len(first)), lengths)
    return index, np.arange(len(index)) - (np.cumsum(lengths) - lengths - first)[index]


@kernel(nogil=True)
def _locate(
    xs: Floats,
    ys: Floats,
    raster: NDArray[np.int32],
    frame: Floats,
    firsts: Ints,
    candidates: Ints,
    owners: Ints,
    starts: Ints,
    edges: Floats,
) -> Ints:
    west, south, east, north, across, up, turn = frame
    found = np.full(len(xs), -1)
    columns, rows = (_PIXELS - 0.5) / (east - west), (_PIXELS - 0.5) / (north - south)
    for point in range(len(xs)):
        x, y = xs[point], ys[point]
        if abs(x) <= turn:
            x += turn if x < west else -turn if x > east else 0.0
        if not (west <= x <= east and south <= y <= north):
            continue
        known = raster[int((y - south) * rows), int((x - west) * columns)]
        if known != _UNSURE:
            found[point] = known
            continue
        square = int((y - south) * up) * _COLUMNS + int((x - west) * across)
        for candidate in range(firsts[square], firsts[square + 1]):
            strip, inside = candidates[candidate], False
            for edge in range(starts[strip], starts[strip + 1]):
                x0, y0 = edges[edge, 0] - x, edges[edge, 1] - y
                x1, y1 = edges[edge, 2] - x, edges[edge, 3] - y
                if y0 * y1 > 0:
                    continue
                side = x0 * y1 - x1 * y0
                if side == 0 and x0 * x1 <= 0:  # The point is on the border.
                    inside = True
                    break
                if (y0 > 0) != (y1 > 0) and (side > 0) == (y1 > 0):
                    inside = not inside
            if inside:
                found[point] = owners[strip]
                break
    return found
