"""Rows that name their region, and lists that are taken from a column of another name."""

from pathlib import Path

import pytest
import shapely

from tests.counts.support import occupied, refused, release, store, write_zones

ZONES = [("01001", shapely.box(9, 54, 10, 55)), ("12001", shapely.box(10, 54, 11, 55))]


@pytest.fixture
def zones(tmp_path):
    return write_zones(tmp_path / "zones.geojson", ZONES)


@pytest.mark.parametrize(
    "written",
    [["01001", "01001", "12001"], ["1001", " 1001.0", "12001"], [1001, 1001, 12001]],
    ids=["as listed", "respelled", "numbers"],
)
def test_a_row_is_matched_to_its_polygon_as_to_a_listed_value(db, zones, written):
    store(db, zone=[*written, None, type(written[0])(5)])
    made = release(db, region_column="Zone", **zones)
    assert occupied(made) == {"01001": 2, "12001": 1}
    assert made.about["parameters"]["rows_left_out"] == 2
    assert made.about["parameters"]["listed"] == [] and made.about["area_unit"] == "km²"
    assert "region_column = 'zone'" in str(made)


def test_named_flows_go_with_other_keys_and_are_released_again_alike(db, zones, tmp_path):
    ends = {"start": ["01001", "01001", "12001"], "end": ["12001", "12001", "9"]}
    store(db, **ends, kind=["bus", "tram", "bus"], who=[1, 2, 2])
    given = {"region_column": "start", "to_region_column": "end", "by": "kind=bus", "person": "who"}
    made = release(db, **given, **zones)
    assert occupied(made) == {("01001", "12001", "bus"): 1}
    zones["regions"].unlink()
    assert occupied(db.release_counts("t", 10**6, like="t_dp", name="b")) == occupied(made)
    assert db.evaluate("b")["metrics"][0]["error"] < 0.01
    checks = db.release_counts("t", 1, like="t_dp", name="c", dry_run=True).checks
    assert (checks["rows with no region"], checks["rows with no to_region"]) == (0, 1)
    db.export("b", to=tmp_path / "flows.geojson")
    assert "LineString" in (tmp_path / "flows.geojson").read_text()


def test_like_lets_rows_change_between_names_and_coordinates(db, zones):
    store(db, zone=["01001"], east=[10.5], north=[54.5])
    release(db, region_column="zone", **zones)
    placed = db.release_counts("t", 10**6, like="t_dp", x="east", y="north", name="placed")
    named = db.release_counts("t", 10**6, like="placed", region_column="zone", name="named")
    assert (occupied(placed), occupied(named)) == ({"12001": 1}, {"01001": 1})


def test_one_named_region_among_many_other_values_is_enough(db, zones):
    store(db, zone=["elsewhere"] * 5000)
    refused(db, "No value in 'zone'", region_column="zone", **zones)
    store(db, zone=["elsewhere"] * 5000 + ["12001"])
    assert occupied(release(db, region_column="zone", **zones)) == {"12001": 1}


@pytest.mark.parametrize(
    ("file", "heading", "given"),
    [
        ("lookup.csv", "zone_id", "lookup.csv:ZONE_ID"),
        ("at 12:30.csv", "zone_id", "at 12:30.csv:zone_id"),
        ("at 12:30.csv", "zone", "at 12:30.csv"),
        ("lookup.csv", "geo:id", "lookup.csv:geo:id"),
    ],
)
def test_a_list_may_come_from_a_column_of_another_name(db, tmp_path, file, heading, given):
    Path(tmp_path, file).write_text(f"{heading},name\n01001,North\n12001,South\n")
    store(db, zone=["01001", "01001", "12001"])
    assert occupied(release(db, by=f"zone=@{tmp_path}/{given}")) == {"01001": 2, "12001": 1}
