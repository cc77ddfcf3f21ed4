"""A request for a point release: the steps that carry it out."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Self

import numpy as np

from dpsql.points import notes
from dpsql.points.box import Box
from dpsql.points.estimate.people import Crowd, sizes_around
from dpsql.points.hierarchy import Hierarchy
from dpsql.points.measure import people, totals
from dpsql.points.measure.raw import RawPoints, read_points
from dpsql.points.methods.bounds import find_bounds
from dpsql.points.methods.grids import adaptive_grid, logical_grid
from dpsql.points.methods.refine import refine
from dpsql.points.options import PointOptions
from dpsql.points.tables import box_area, write_points
from dpsql.privacy.meter import Meter
from dpsql.privacy.snapshot import Snapshot
from dpsql.readings import Reading
from dpsql.source import Source
from dpsql.store import Contents

_SIZES_SHARE = Fraction(1, 5)  # at epsilon 1, some 40 people of one size stand out from the noise
_LEAST_SIGNAL = 300  # rows × epsilon: under it, a typical range count is off by most of itself
_TOTAL_SHARE = Fraction(1, 50)
# How much wider than their core private bounds are. Empty space costs `refine` little, and even
# grids much.
_WIDE_MARGIN, _GRID_MARGIN = 32, 3


@dataclass(frozen=True)
class PointsRequest:
    options: PointOptions

    kind = "points"
    needs_rows = False

    @property
    def method(self) -> str:
        return self.options.method

    @property
    def protected_unit(self) -> str:
        return "one row" if self.options.person is None else "one person, with all their rows"

    @property
    def columns(self) -> dict[str, str | None]:
        return {"x": self.options.x, "y": self.options.y, "person": self.options.person}

    def with_columns(self, source: Source) -> Self:
        return replace(self, options=self.options.with_columns(source))

    def run(
        self, snapshot: Snapshot, source: Source, meter: Meter, generator: np.random.Generator
    ) -> Contents:
        options = self.options
        assert options.x is not None and options.y is not None
        box, lonlat = options.usable_box, options.lonlat
        raw = read_points(
            snapshot, meter, source, options.x, options.y, options.person, box, lonlat
        )
        crowd = cap = None
        if options.person is not None:
            sizes = sizes_around(int(options.max_points or 1))
            crowd = Crowd.of(people.people_by_rows(raw, sizes, meter.epsilon * _SIZES_SHARE))
            cap = int(options.max_points or crowd.best_cap(float(meter.remaining)))
            raw = people.capped(raw, cap)
        total = totals.total(raw, raw.meter.remaining * _TOTAL_SHARE)
        boxed, core = raw, None
        if options.bounds is None:
            margin = _WIDE_MARGIN if options.method == "refine" else _GRID_MARGIN
            box, core = find_bounds(raw, total, lonlat, margin)
            boxed = raw.within(box)
        left_out = totals.left_out(raw, boxed)
        outside = float(left_out.values[1]) if core else 0.0
        hierarchy = self._partition(boxed, replace(total, values=total.values - outside), core)

        kept = float(hierarchy.counts.sum())
        scaling = None if crowd is None or cap is None else crowd.scaling(cap, kept + outside)
        rows_left_out = max(float(left_out.values[0]) + outside, 0)
        parameters = {
            "bounds": list(box),
            "bounds_given": options.bounds is not None,
            "coordinates": options.coordinates,
            "max_points": cap,
            "rows_left_out": round(rows_left_out),
        }
        if options.density_threshold is not None:
            parameters["density_threshold"] = float(options.density_threshold)
        if scaling:
            hierarchy = replace(hierarchy, counts=hierarchy.counts * scaling.scale)
            parameters |= scaling._asdict()
        return Contents(
            write_tables=partial(write_points, hierarchy, box, lonlat),
            parameters=parameters | hierarchy.parameters,
            notes=(
                *[notes.NO_BOUNDS] * (options.bounds is None and core is None),
                *notes.left_out_notes(rows_left_out, float(left_out.scales[0]), kept, box, lonlat),
                *notes.setting_notes(box, cap, scaling),
            ),
            count_unit="rows",
            mostly_noise=kept * raw.meter.epsilon < _LEAST_SIGNAL,
            area_unit="km²" if lonlat else "square units",
        )

    def _partition(self, raw: RawPoints, total: Reading, core: Box | None) -> Hierarchy:
        options = self.options
        if options.method == "refine":
            return refine(raw, total, core)
        if options.method == "adaptive-grid":
            return adaptive_grid(raw, total)
        density = options.density_threshold
        if density is not None:
            density *= box_area(raw.box, options.lonlat)  # the method works in the unit square
        return logical_grid(
            raw, total, sse_threshold=options.sse_threshold, density_threshold=density
        )
