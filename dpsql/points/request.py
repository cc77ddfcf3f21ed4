"""A request for a point release: the steps that carry it out."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Self

import numpy as np

from dpsql.points import notes
from dpsql.points.box import Box
from dpsql.points.estimate.cap import choose_cap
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

_CAP_SHARE = Fraction(1, 10)  # at epsilon 1, a bin of 80 people stands out from the noise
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
        options = self.options.with_columns(source.types)
        if options.person is not None:
            source.check_ids(options.person)
        return replace(self, options=options)

    def run(
        self, snapshot: Snapshot, source: Source, meter: Meter, generator: np.random.Generator
    ) -> Contents:
        options = self.options
        assert options.x is not None and options.y is not None
        box = options.usable_box
        raw = read_points(snapshot, meter, source, options.x, options.y, options.person, box)
        raw, max_points = self._cap_people(raw)
        total = totals.total(raw, raw.meter.remaining * _TOTAL_SHARE)
        core = None
        if options.bounds is None:
            margin = _WIDE_MARGIN if options.method == "refine" else _GRID_MARGIN
            box, core = find_bounds(raw, total, options.lonlat, margin)
            raw = raw.within(box)
        left_out = totals.left_out(raw)
        hierarchy = self._partition(raw, total, core)
        return self._contents(hierarchy, box, max_points, left_out)

    def _cap_people(self, raw: RawPoints) -> tuple[RawPoints, int | None]:
        if self.options.person is None:
            return raw, None
        cap = self.options.max_points
        if cap is None:
            histogram = people.people_by_rows(raw, raw.meter.epsilon * _CAP_SHARE)
            cap = choose_cap(histogram, float(raw.meter.remaining))
        return people.keep_at_most(raw, int(cap)), int(cap)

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

    def _contents(
        self, hierarchy: Hierarchy, box: Box, max_points: int | None, left_out: Reading
    ) -> Contents:
        lonlat = self.options.lonlat
        parameters = {
            "bounds": list(box),
            "bounds_given": self.options.bounds is not None,
            "coordinates": self.options.coordinates,
            "max_points": max_points,
            "rows_left_out": max(int(left_out.values[0]), 0),
        }
        kept = f"kept rows (at most {max_points} per person)"
        return Contents(
            write_tables=partial(write_points, hierarchy, box, lonlat),
            parameters=parameters | hierarchy.parameters,
            notes=notes.left_out_notes(left_out, float(hierarchy.counts.sum()), box, lonlat)
            + notes.setting_notes(box, max_points),
            count_unit="rows" if max_points is None else kept,
            area_unit="km²" if lonlat else "square units",
        )
