"""Each point method, as the list of its steps. They see noisy values only."""

from dataclasses import replace
from functools import partial

from dpsql.places.box import Box
from dpsql.points import measure, notes, tuning
from dpsql.points.cell_size import MinCell, parse_size
from dpsql.points.methods.bounds import find_bounds
from dpsql.points.methods.grids import adaptive_grid, logical_grid
from dpsql.points.methods.people import bound_contributions
from dpsql.points.methods.refine import refine
from dpsql.points.options import Options
from dpsql.points.tables import Hierarchy, box_area, write_points
from dpsql.privacy.noisy import NoisyCounts
from dpsql.privacy.units import Person
from dpsql.releases.notes import ONE_ROW_EACH
from dpsql.releases.release import area_unit
from dpsql.releases.store import Contents


def make_map(rows: measure.Rows, options: Options) -> Contents:
    """Bound contributions, find bounds, divide the map by the chosen method, and scale it up."""
    box, lonlat, unit = options.usable_box, options.lonlat, options.unit
    only_cuts = options.method == "refine" and options.bounds is not None
    points = measure.read_points(rows, box, lonlat, isinstance(unit, Person), only_cuts=only_cuts)
    people = dense = None
    if isinstance(unit, Person):
        people, points = bound_contributions(points, unit.max_points, options.people)
    cap = people.cap if people else None

    share = tuning.SMALLEST_SHARE if only_cuts else tuning.TOTAL_SHARE
    total = measure.total(points, points.accountant.remaining * share)
    if options.bounds is None:
        margins = tuning.REFINE_MARGINS if options.method == "refine" else (tuning.GRID_MARGIN,)
        box, dense, points = find_bounds(points, total, lonlat, *margins)
    left_out = measure.left_out(points)
    outside = float(left_out.values[1]) if dense else 0.0
    hierarchy = _divide(points, replace(total, values=total.values - outside), box, dense, options)

    kept = float(hierarchy.counts.sum())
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
    key_notes = [
        notes.left_out_note(rows_left_out, left_out.scales[: 2 if dense else 1], bool(cap))
    ]
    warnings = list(notes.left_out_warnings(rows_left_out, left_out.scales[0], kept, box, lonlat))
    if options.bounds is None and dense is None:
        warnings.append(notes.NO_BOUNDS)
    if people:
        if people.activity.one_row_each and options.per is None:
            warnings.append(ONE_ROW_EACH)
        scaling = people.activity.scaling(people.cap, kept + outside)
        key_notes.insert(0, notes.scaling_note(scaling, people.cap, options))
        scales = people.scales(box, hierarchy, outside, scaling.scale)
        hierarchy = replace(hierarchy, counts=hierarchy.counts * scales)
        parameters |= scaling._asdict()
    return Contents(
        write_tables=partial(write_points, hierarchy, box, lonlat),
        parameters=parameters | hierarchy.parameters,
        not_protected=options.not_protected(float(rows.accountant.epsilon)),
        warnings=tuple(warnings),
        key_notes=tuple(key_notes),
        notes=tuple(notes.explanations(box, cap, bool(people and people.plan), options.people)),
        count_unit="rows",
        mostly_noise=kept * points.accountant.epsilon < tuning.MOSTLY_NOISE,
        area_unit=area_unit(lonlat),
    )


def _divide(
    points: measure.Points, total: NoisyCounts, box: Box, dense: Box | None, options: Options
) -> Hierarchy:
    min_cell = None
    if options.min_cell is not None:
        min_cell = MinCell(parse_size(options.min_cell, options.lonlat), box, options.lonlat)
    if options.method == "refine":
        return refine(points, total, dense, min_cell)
    if options.method == "adaptive-grid":
        return adaptive_grid(points, total, min_cell)
    density = options.density_threshold
    if density is not None:
        density *= box_area(box, options.lonlat)  # The method works in the unit square.
    return logical_grid(
        points, total, min_cell, sse_threshold=options.sse_threshold, density_threshold=density
    )
