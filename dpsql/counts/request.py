"""Finding a table's columns and public keys from its options, and the dry run's exact checks."""

import math
from typing import Any

import pyarrow as pa
from numpy.random import Generator

from dpsql.counts import times, zones
from dpsql.counts.domain import NO_KEY, Domain, Zones, joint_name
from dpsql.counts.layout import Key
from dpsql.counts.lists import check_list, check_some_row_is_listed, listed_key
from dpsql.counts.methods import make_counts
from dpsql.counts.options import Options
from dpsql.counts.rates import RATES
from dpsql.counts.row_checks import check_rows
from dpsql.counts.series.checks import check_file_reaches_period, check_keys
from dpsql.counts.series.history import stored_series
from dpsql.counts.series.inherited import with_series_options
from dpsql.counts.series.storing import store_append
from dpsql.counts.value_inputs import value_inputs
from dpsql.db.catalog import Connection
from dpsql.errors import UsageError
from dpsql.privacy.noisy import Spending
from dpsql.privacy.sealed import Raw, Sealed
from dpsql.privacy.snapshot import Snapshot
from dpsql.publish import request
from dpsql.publish.coordinates import check_some_row_is_near, check_units
from dpsql.releases.release import area_unit
from dpsql.releases.store import Contents
from dpsql.sources.columns import find_column
from dpsql.sources.inputs import Input, Role
from dpsql.sources.point_columns import choose_place
from dpsql.sources.source import Source

_OWN_COLUMNS = ("count", "low", "high", "reliable", "part_period")
_TIME = pa.timestamp("us")  # Only periods have this type, whatever a listed key is called.
_COLUMNS_OF_REGIONS = ("region", "area", "geometry", "population")


class Request(request.Request):
    needs_rows = True

    def __init__(self, connection: Connection, options: Options, source: Source) -> None:
        self._options, self._source = options, source
        self.inputs: dict[str, Input] = options.person_input(source)
        taken = [each.column for each in self.inputs.values()]
        self._columns = [column for column in source.types if column not in taken]
        self._region_slots: dict[str, str] = {}  # Each maps to the option that named its column.
        found = self._zones() if options.has_places else None
        lists = {name: given for name, given in (options.by or {}).items() if given is not None}
        listed = [self._listed(connection, *item) for item in lists.items()]
        unlisted = [self._unlisted(options.unlisted)] if options.unlisted else []
        timed = [times.time_key(unit, options.period) for unit in options.every or ()]
        regions = [len(found.names)] * (1 + options.has_flows) if found else []
        _check_size([*regions, *map(len, listed + timed)], options)
        places = zones.zone_keys(found, options.has_flows) if found else []
        keys = [*places, *listed, *unlisted, *timed]
        statistics = [name for each in options.asked for name in each.output_columns]
        together = options.unlisted if len(options.unlisted) > 1 else ()
        rates = RATES if options.population is not None else ()
        names = [*(key.name for key in keys), *together, *statistics, *rates]
        _check_names(names)
        _check_larger_zones(options.within or [], names)
        looked_up = [*places, *listed] if self._region_slots else listed
        period = (axis for axis, key in enumerate(keys) if key.values.type == _TIME)
        condition = "true" if options.time is None else "isfinite(time)"
        self.layout = Domain(
            keys=tuple(keys) or (NO_KEY,),
            locate=found.places if found else None,
            condition=condition,
            listed=tuple(key.name for key in looked_up),
            values=len(options.asked),
            counted=options.count_column is not None,
            unlisted=options.unlisted,
            zones=found,
            by=tuple(lists),
            period_axis=next(period, None),
        )
        self.inputs |= request.time_input(source, self._columns, options)
        self.inputs |= value_inputs(source, options, self.inputs)
        self.period, self.delta = options.period, options.charged_delta
        self._series = stored_series(connection, str(options.name)) if options.append else None
        if self._series is not None:  # Only now is the writer's lock held, so all is checked again.
            with_series_options(connection, Options, vars(options))
            check_keys(self._series, self.layout, not isinstance(options.regions, pa.Table | None))

    def _zones(self) -> Zones:
        options, columns = self._options, self._columns
        if options.region_column is not None:
            return self._named_zones()
        if options.to_x is not None:
            *ends, _ = choose_place(
                self._source, columns, options.to_x, options.to_y, ("--to-x", "--to-y")
            )
            self.inputs |= {"to_x": ends[0], "to_y": ends[1]}
            columns = [column for column in columns if all(column != e.column for e in ends)]
        x, y, named = choose_place(self._source, columns, options.x, options.y, ("--x", "--y"))
        self.inputs = {"x": x, "y": y} | self.inputs
        if options.h3 is not None:
            found = zones.hexagon_zones(options.bounds, int(options.h3))
        else:
            polygons = zones.find_polygons(options)
            self.keys += (polygons,)
            found = zones.polygon_zones(polygons, named, options.crs)
            found = zones.with_properties(found, polygons, options)
        self._check_system(found, named)
        return found if options.crs is None else zones.for_rows_in(found, options.crs)

    def _named_zones(self) -> Zones:
        """Read the polygons as a public list, in which the rows' own columns are looked up."""
        options, source = self._options, self._source
        polygons = zones.find_polygons(options)
        self.keys += (polygons,)
        found = zones.with_properties(zones.polygon_zones(polygons, False), polygons, options)
        for flag, name in options.region_columns.items():
            column = find_column(list(source.types), name, flag)
            if any(each.column == column for each in self.inputs.values()):
                raise UsageError(
                    f"{name!r} is the person or the origin already. Give {flag} another column."
                )
            check_list("--regions", polygons, source, column)
            check_some_row_is_listed(source, column, polygons, flag)
            self._region_slots[self._add_key_column(name, column)] = flag[2:].replace("-", "_")
        return found

    def _check_system(self, found: Zones, named_lonlat: bool) -> None:
        """Refuse rows that are evidently in another coordinate system than the zones."""
        crs, area = self._options.crs, "--regions" if self._options.h3 is None else "--bounds"
        in_one_system = crs or named_lonlat or (found.lonlat and not found.projected_from)
        for x, y in (("x", "y"), ("to_x", "to_y")):
            if x not in self.inputs:
                continue
            axes = {x: self.inputs[x], y: self.inputs[y]}
            if in_one_system:
                check_units(self._source, axes, crs)
            if crs or not named_lonlat:
                check_some_row_is_near(self._source, axes, zones.near_zones(found, crs), area)

    def _listed(self, connection: Connection, name: str, given: Any) -> Key:
        key, column, keys = listed_key(connection, self._source, self._options, name, given)
        self._add_key_column(name, column)
        self.keys += (keys,)
        return key

    def _unlisted(self, names: tuple[str, ...]) -> Key:
        """Return the key as it is before its values are found, with every row that has a value."""
        columns = (find_column(list(self._source.types), name, "--by") for name in names)
        slots = map(self._add_key_column, names, columns)
        has_values = " AND ".join(f"{slot} IS NOT NULL" for slot in slots)
        return Key(joint_name(names), pa.nulls(1), f"CASE WHEN {has_values} THEN 0 END")

    def _add_key_column(self, name: str, column: str) -> str:
        """Read a key's column as text, and return the name that it has in SQL."""
        if column not in self._columns:
            raise UsageError(
                f"--by and --person both name {name!r}. A count for each person would be noise, "
                "since the noise hides a person. Count by another column."
            )
        slot = f"by_{sum(each.role is Role.KEY for each in self.inputs.values())}"
        self.inputs[slot] = Input(column, Role.KEY)
        return slot

    @property
    def columns(self) -> dict[str, str]:
        return {self._region_slots.get(slot, slot): each for slot, each in super().columns.items()}

    def outline(self) -> tuple[dict[str, Any], list[str]]:
        found = self.layout.zones
        coordinates = found and ("lonlat" if found.lonlat else "planar")
        texts = super().outline()[1] + ([area_unit(found.lonlat)] if found else [])
        for level in found.levels if found else ():
            texts += [zone for zone in level.key.values.to_pylist() if isinstance(zone, str)]
        keys = [key.name for key in self.layout.named_keys]
        if unlisted := self.layout.unlisted:
            keys = [*(name for name in keys if name != joint_name(unlisted)), *unlisted]
        statistics = [name for each in self._options.asked for name in each.statistics]
        columns = {"keys": keys, "within": self._options.within or [], "statistics": statistics}
        earlier = (
            [{"release_id": each} for each in self._series.release_ids] if self._series else []
        )
        return {"coordinates": coordinates, "series": earlier} | columns, texts

    def make(self, rows: Sealed[Raw], generator: Generator) -> Contents:
        return make_counts(rows, self.layout, self._options)

    def check_values(self, rows: Source) -> None:
        if self._options.append:
            check_file_reaches_period(rows)

    def store(
        self, cursor: Connection, plan: Any, spending: list[Spending], contents: Contents
    ) -> None:
        if self._options.append:
            store_append(cursor, plan, spending, contents)
        else:
            super().store(cursor, plan, spending, contents)

    def check_rows(self, snapshot: Snapshot, parameters: dict[str, Any]) -> request.Findings:
        checks, warnings = check_rows(snapshot, self.layout, self._options, parameters)
        return self._options.relabelled(checks), warnings


def _check_size(sizes: list[int], options: Options) -> None:
    most, has_values = options.most_combinations, bool(options.asked)
    if math.prod(sizes) > most:
        raise UsageError(
            f"These keys have {' × '.join(f'{size:,}' for size in sizes)} combinations, and the "
            f"limit is {most:,}{' with sums, means or quantiles' if has_values else ''}. "
            "Use larger regions or periods, or fewer keys."
        )


def _check_names(names: list[str]) -> None:
    folded = [name.lower() for name in (*_OWN_COLUMNS, *names)]
    for name in names:
        if folded.count(name.lower()) > 1:
            raise UsageError(f"The release has a column {name!r} already. Rename yours in a view.")


def _check_larger_zones(within: list[str], names: list[str]) -> None:
    folded = [name.lower() for name in (*_OWN_COLUMNS, *_COLUMNS_OF_REGIONS, *names, *within)]
    for name in within:
        if folded.count(name.lower()) > 1:
            raise UsageError(
                f"The release has a column {name!r} already, so --within cannot add it. Rename "
                "that property in the file of --regions."
            )
