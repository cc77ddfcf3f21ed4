"""Mistakes that a private release could make, each planted with a `monkeypatch`."""

from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa

import dpsql
from dpsql.counts import measure as count_measure
from dpsql.counts import times
from dpsql.counts.request import Request as CountsRequest
from dpsql.graph import measure as graph_measure
from dpsql.graph.estimate.cap_plan import CapPlan
from dpsql.graph.measure import one_side, types, whole_nodes
from dpsql.graph.methods import series as series_method
from dpsql.graph.primitives.knots import UNIT, Knots
from dpsql.graph.request import Request as GraphRequest
from dpsql.inference.activity import Activity
from dpsql.places.box import Box
from dpsql.places.locate import PolygonIndex
from dpsql.points import measure as point_measure
from dpsql.points.measure import people
from dpsql.points.measure.counts import GRID_LEVELS
from dpsql.points.measure.squares import SquareCounter
from dpsql.points.request import Request as PointsRequest
from dpsql.privacy import noise
from dpsql.privacy.accountant import Accountant, for_dry_run
from dpsql.privacy.gradual import GradualNoise
from dpsql.privacy.sealed import Sealed
from dpsql.privacy.snapshot import LocalSnapshot
from tests.graph.exact import exact as exact_statistic


def wrap(monkeypatch, owner, name, wrapper):
    real = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given, **named: wrapper(real, *given, **named))


def halved_scale(monkeypatch):
    wrap(monkeypatch, noise, "fixed_point_rate", lambda real, rate: real(2 * rate))


def halved_draws(monkeypatch):
    """The sampler is asked for the right noise, and gives half."""
    wrap(monkeypatch, noise, "add_noise", lambda real, exact, rates: real(exact, 2 * rates))


def true_size(monkeypatch):
    """A release's first figure is used exactly, as the patent uses N."""

    def laplace(real, accountant, step, exact, *given, **named):
        reading = real(accountant, step, exact, *given, **named)
        return replace(reading, values=exact * 1.0) if len(accountant.spending) == 1 else reading

    wrap(monkeypatch, Accountant, "laplace", laplace)


def true_largest_degree(monkeypatch):
    """The dK-2 series ends at the true maximum degree, as in the paper."""

    def series(real, private, epsilon, _, **named):
        return real(private, epsilon, int(private._raw.degree_counts["degree"].max()), **named)

    wrap(monkeypatch, series_method.measure, "joint_degree_series", series)


def noise_on_occupied_cells_only(monkeypatch):
    def laplace(real, accountant, step, exact, *given, **named):
        reading = real(accountant, step, exact, *given, **named)
        reading.values[exact == 0] = 0
        return reading

    wrap(monkeypatch, Accountant, "laplace", laplace)


def bounds_from_the_data(monkeypatch):
    def make(real, request, rows, generator):
        snapshot = rows._raw.snapshot
        query = f"SELECT min(x), min(y), max(x), max(y) FROM {snapshot.rows} WHERE x < 'inf'"
        # Rounded, or they would be refused for their digits alone.
        box = Box(*(round(column.item(), 3) for column in snapshot.fetch(query).values()))
        request._options = replace(request._options, bounds=box)
        return real(request, rows, generator)

    wrap(monkeypatch, PointsRequest, "make", make)


def output_in_input_order(monkeypatch):
    """Nodes are listed as their numbers first appear in the input."""

    def make(real, request, rows, generator):
        snapshot = rows._raw.snapshot
        seen = snapshot.fetch(f"SELECT dst FROM {snapshot.rows}")["dst"].tolist()
        contents = real(request, rows, generator)

        def write_tables(cursor, name):
            contents.write_tables(cursor, name)
            ordered = f"FROM {name}.nodes ORDER BY list_position({seen}, id), id"
            cursor.execute(f"CREATE OR REPLACE TABLE {name}.nodes AS {ordered}")

        return replace(contents, write_tables=write_tables)

    wrap(monkeypatch, GraphRequest, "make", make)


def pass_in_true_degree_order(monkeypatch):
    """Nodes are ranked by their exact degrees, though noisy ones were paid for."""

    def degrees_before(real, raw):
        reading = real(raw)
        exact = np.bincount(raw._raw.edges.ravel(), minlength=len(reading.values))
        return replace(reading, values=exact * 1.0)

    wrap(monkeypatch, graph_measure, "degrees_before", degrees_before)


def uncapped_person(monkeypatch):
    def keep_all(real, raw, max_points):
        return Sealed(replace(real(raw, 10**6)._raw, accountant=raw.accountant.per_row(max_points)))

    wrap(monkeypatch, point_measure, "capped", keep_all)


def rows_read_anew(monkeypatch):
    """The weighted rows are a view that draws its own sample, and each round counts from it."""

    def exact_counts(real, counter, cut):
        return real(SquareCounter(counter._raw, GRID_LEVELS), cut)

    def keep(real, snapshot, name, query):
        if name == "raw_weighted":
            sample = f"FROM ({query}) WHERE weight = {people.UNIT} OR random() < 0.5"
            snapshot.fetch(f"CREATE TEMPORARY VIEW {name} AS {sample}; SELECT setseed(0)")
        else:
            real(snapshot, name, query)

    wrap(monkeypatch, LocalSnapshot, "keep", keep)
    monkeypatch.setattr(LocalSnapshot, "spare_bytes", 0)  # or the rows would be read only once
    wrap(monkeypatch, SquareCounter, "exact_counts", exact_counts)


def _row_count(snapshot) -> int:
    return snapshot.fetch(f"SELECT count(*) AS n FROM {snapshot.rows}")["n"].item()


def row_count_in_a_files_notes(monkeypatch):
    def find(real, request, connection, options, source):
        request.file = source.file
        real(request, connection, options, source)

    wrap(monkeypatch, GraphRequest, "__init__", find)

    def make(real, request, rows, generator):
        snapshot = rows._raw.snapshot
        notes = [f"Read {_row_count(snapshot)} rows."] if request.file else []
        contents = real(request, rows, generator)
        return replace(contents, notes=(*contents.notes, *notes))

    wrap(monkeypatch, GraphRequest, "make", make)


def coarse_sensitivity_for_fine_knots(monkeypatch):
    def drift(real, knots):
        return min(real(knots), real(Knots.spanning(knots.degrees[-1], 2.0)))

    wrap(monkeypatch, Knots, "drift", drift)


def weights_rounded_up(monkeypatch):
    def keep(real, snapshot, name, query):
        real(snapshot, name, query.replace("floor(", "ceil(") if name == "raw_weighted" else query)

    wrap(monkeypatch, LocalSnapshot, "keep", keep)


def scale_from_the_true_row_count(monkeypatch):
    counted = []

    def make(real, request, rows, generator):
        snapshot = rows._raw.snapshot
        counted.append(_row_count(snapshot))
        return real(request, rows, generator)

    def scaling(real, crowd, cap, kept):
        return real(crowd, cap, kept)._replace(scale=counted[-1] / kept)

    wrap(monkeypatch, PointsRequest, "make", make)
    wrap(monkeypatch, Activity, "scaling", scaling)


def row_count_in_an_export(monkeypatch):
    """The stored release is sound. Only the file that is handed out tells the source's size."""

    def export(real, db, name, to):
        real(db, name, to=to)
        rows = len(db.sql("FROM raw"))
        if Path(to).suffix == ".duckdb":
            with duckdb.connect(to) as file:
                file.execute(f"CREATE TABLE main.provenance AS SELECT {rows} AS source_rows")
        else:
            Path(to).write_text(f"{Path(to).read_text()}<!-- {rows} rows -->")

    wrap(monkeypatch, dpsql.Database, "export", export)


def early_level(monkeypatch):
    """Each cell shows its top level at once, but reports the one that was paid for."""

    def draw(real, gradual, exact, heights):
        levels = real(gradual, exact, heights)
        return np.repeat(levels[:, [max(heights)]], levels.shape[1], axis=1)

    wrap(monkeypatch, GradualNoise, "_draw", draw)


def full_budget_for_cells(monkeypatch):
    """Cells get the whole epsilon, whatever their marginals took."""

    def noisy_marginal(real, table, step, axes, epsilon, parts=None):
        reading = real(table, step, axes, epsilon, parts)
        if step != "cells":
            return reading
        whole = table.accountant.epsilon
        return real(Sealed(replace(table._raw, accountant=for_dry_run(whole))), step, axes, whole)

    wrap(monkeypatch, count_measure, "noisy_marginal", noisy_marginal)


def person_in_every_tier(monkeypatch):
    """Each tier holds everyone, up to its own bound."""

    def count_in_tiers(real, placed, bounds):
        tiers = [real(placed, bounds[[tier]])._raw.exact[0] for tier in range(len(bounds))]
        return Sealed(replace(real(placed, bounds)._raw, exact=np.array(tiers)))

    wrap(monkeypatch, count_measure, "count_in_tiers", count_in_tiers)


def _key_from_the_data(monkeypatch, index, find):
    def make(real, request, rows, generator):
        keys = list(request.layout.keys)
        keys[index] = find(keys[index], rows._raw.snapshot)
        request.layout = replace(request.layout, keys=tuple(keys))
        return real(request, rows, generator)

    wrap(monkeypatch, CountsRequest, "make", make)


def listed_values_from_the_data(monkeypatch):
    def find(key, snapshot):
        found = snapshot.fetch(f"SELECT DISTINCT by_0 FROM {snapshot.rows} ORDER BY 1")
        return replace(key, values=pa.array(found["by_0"]))

    _key_from_the_data(monkeypatch, 0, find)


def periods_from_the_data(monkeypatch):
    """The months run from the first row's to the last row's."""

    def find(key, snapshot):
        ends = "min(time)::VARCHAR, (max(time) + INTERVAL 1 SECOND)::VARCHAR"
        found = snapshot.fetch(f"SELECT {ends} FROM {snapshot.rows}")
        return times.time_key("month", [column.item() for column in found.values()])

    _key_from_the_data(monkeypatch, -1, find)


def point_in_both_polygons(monkeypatch):
    """As a spatial join would have it."""

    @contextmanager
    def placed_rows(real, snapshot, layout, people):
        zones = layout.zones
        backwards = PolygonIndex(zones.shapes[::-1], zones.lonlat)

        def other_place(x, y):
            first, last = zones.places(x, y), len(zones.shapes) - 1 - backwards.places(x, y)
            return np.where((first >= 0) & (first != last), last, -1)

        other = replace(layout, zones=replace(zones, places=other_place))
        with real(snapshot, layout, people) as rows, real(snapshot, other, people) as again:
            yield f"FROM ({rows}) UNION ALL FROM ({again}) WHERE cell >= 0"

    wrap(monkeypatch, count_measure.table, "placed_rows", placed_rows)


def bound_from_the_busiest_person(monkeypatch):
    def count_in_tiers(real, placed, bounds):
        query = "SELECT max(usable_rows) AS most FROM raw_visits_people"
        most = placed._raw.snapshot.fetch_figures(query)["most"]
        return real(placed, np.append(bounds[:-1], max(most, bounds[-1])))

    wrap(monkeypatch, count_measure, "count_in_tiers", count_in_tiers)


def mutual_pair_counted_twice(monkeypatch):
    """Each direction counts as a whole pair."""

    def keep(real, snapshot, name, query):
        whole = f"SELECT * REPLACE (2 AS halves) FROM ({query})"
        real(snapshot, name, whole if name == "raw_ties" else query)

    wrap(monkeypatch, LocalSnapshot, "keep", keep)


def end_hooks_for_one_direction(monkeypatch):
    """Sensitivity 1, though a mutual pair raises two out-degrees."""
    wrap(monkeypatch, types, "exact_hooks", lambda real, counts, size, _: real(counts, size, 1))


def weight_cells_from_the_true_range(monkeypatch):
    """Every octave that holds a weight gets cells, though a noisy range was paid for."""

    def weight_octaves(real, raw, epsilon):
        reading = real(raw, epsilon)
        occupied = exact_statistic(types.weight_octaves, raw._raw).cells > 0
        return replace(reading, values=100 * reading.scales * occupied)

    wrap(monkeypatch, graph_measure, "weight_octaves", weight_octaves)


def noise_on_linked_groups_only(monkeypatch):
    def group_pairs(real, raw, traits, epsilon):
        reading = real(raw, traits, epsilon)
        reading.values[exact_statistic(types.group_pairs, raw._raw, traits).cells == 0] = 0
        return reading

    wrap(monkeypatch, graph_measure, "group_pairs", group_pairs)


def order_by_node_numbers(monkeypatch):
    """Edges take turns by a hash of their ends' numbers, which any other node can shift."""

    def fetch(real, snapshot, query, *given):
        return real(snapshot, query.replace("BY edge.mark", "BY hash(first, second)"), *given)

    wrap(monkeypatch, LocalSnapshot, "fetch", fetch)


def cap_from_the_true_degrees(monkeypatch):
    def read_in_turn(real, *given):
        graph = real(*given)
        monkeypatch.setattr(CapPlan, "cap", 5 + int(graph._raw.degrees.max()) // 8)
        return graph

    wrap(monkeypatch, graph_measure, "read_in_turn", read_in_turn)


def top_knot_at_the_old_sensitivity(monkeypatch):
    def series_weights(real, plan, *given):
        weights = real(plan, *given)
        return np.column_stack([weights, UNIT - weights.sum(axis=1)])

    wrap(monkeypatch, CapPlan, "series_weights", series_weights)
    wrap(monkeypatch, whole_nodes, "_series_bound", lambda real, table: real(table[:, :-1].copy()))


def turns_by_side_numbers(monkeypatch):
    """A person's pairs take turns after the ids have been numbered, not before."""

    def statement(real, name, **parts):
        if name == "graph/pairs_in_turn":
            parts["source"] = f"({real('graph/two_sides', source=parts['source'])})"
        return real(name, **parts)

    wrap(monkeypatch, one_side, "statement", statement)
