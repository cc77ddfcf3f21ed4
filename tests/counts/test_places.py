import h3
import numpy as np
import pytest
import shapely
from shapely import MultiPolygon, Polygon, box

from dpsql.places.box import Box
from dpsql.places.hexagons import Hexagons
from tests.counts.support import check_sound, occupied, refused, release, store, tally, write_zones

SHAPES = [
    ("holed", box(0, 0, 4, 4) - box(1, 1, 3, 3)),
    ("enclave", box(1, 1, 2, 2)),
    ("islands", MultiPolygon([box(4, 0, 5, 1), box(6, 0, 7, 1)])),
    ("overlap", Polygon([(3, 3), (7, 3), (3, 7)])),
    ("shared", box(0, 5, 1, 6)),
    ("shared", box(0.5, 5.5, 2, 7)),
    ("bow tie", Polygon([(5, 5), (7, 7), (7, 5), (5, 7)])),
    ("empty", Polygon()),
    ("missing", None),
]
PROJECTED = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::2263"}}


def first_zones(x, y):
    shapes = [(name, shapely.make_valid(shape)) for name, shape in SHAPES if shape]
    return [
        next((name for name, shape in shapes if shape.covers(point)), None)
        for point in shapely.points(x, y)
    ]


def lattice():
    return [axis.ravel() for axis in np.mgrid[-1:8:0.25, -1:8:0.25]]


def test_a_point_counts_in_the_first_polygon_that_covers_it(db, tmp_path):
    x, y = lattice()
    store(db, lon=[*x, None, np.nan, np.inf, 1e308], lat=[*y, 1, 1, 1, 1])
    made = release(db, **write_zones(tmp_path / "z.geojson", SHAPES))
    assert occupied(made) == tally(first_zones(x, y))
    areas = dict(made.table("regions").select("region, area").fetchall())
    assert list(areas) == list(dict(SHAPES))
    assert areas["enclave"] == pytest.approx(111.2**2, rel=0.01)
    assert areas["empty"] == areas["missing"] == 0
    db.report(made.name, tmp_path / "report.html")
    assert occupied(db.release_counts("t", 10**6, like=made.name, name="b")) == occupied(made)


def test_flows_between_polygons(db, tmp_path):
    x, y = lattice()
    to_x, to_y = np.random.default_rng(0).permuted([x, y], axis=1)
    store(db, x=x, y=y, x2=to_x, y2=to_y)
    options = write_zones(tmp_path / "z.geojson", SHAPES) | {"to_x": "x2", "to_y": "y2"}
    made = release(db, **options)
    assert occupied(made) == tally(first_zones(x, y), first_zones(to_x, to_y))
    assert max(row["error"] for row in db.evaluate(made.name)["metrics"]) < 0.01
    check_sound(release(db, 1, **options))


def test_projected_polygons_follow_the_rows(db, tmp_path):
    shapes = [(7, box(1e6, 2e5, 1.1e6, 3e5)), (3, box(1.1e6, 2e5, 1.2e6, 3e5))]
    zones = write_zones(tmp_path / "z.geojson", shapes, crs=PROJECTED)
    store(db, lon=[-73.7], lat=[40.85])
    assert occupied(release(db, **zones)) == {7: 1}
    store(db, x=[1.05e6, 1.15e6, 1.15e6], y=[2.5e5] * 3)
    made = release(db, **zones)
    again = db.release_counts("t", 10**6, like=made.name, name="b")
    assert occupied(made) == occupied(again) == {7: 1, 3: 2}
    assert again.about["area_unit"] == "km²"


def test_polygons_take_longitudes_from_0_to_360(db, tmp_path):
    store(db, lon=[285.5, -74.5, 74.5], lat=[40.5] * 3)
    zones = write_zones(tmp_path / "z.geojson", [("only", box(-75, 40, -74, 41))])
    assert occupied(release(db, **zones)) == {"only": 2}


@pytest.mark.parametrize("shapes", [[], [("a", None)], [("a", shapely.Point(1, 1))]])
def test_zones_without_an_area_are_refused(db, tmp_path, shapes):
    store(db, lon=[1.0], lat=[1.0])
    refused(db, "area|no features", **write_zones(tmp_path / "z.geojson", shapes))


@pytest.mark.parametrize(
    ("bounds", "resolution"),
    [
        ((-74.1, 40.6, -73.9, 40.8), 7),
        ((285.9, 40.6, 286.1, 40.8), 7),
        ((178, -18, -178, -15), 3),
        ((178, -18, 182, -15), 3),
        ((10, 50, 10.001, 50.001), 2),
        ((-30, 60, 40, 85), 1),
        ((100, 80, 140, 90), 2),
        ((-180, -90, 180, 90), 0),
    ],
)
def test_hexagons_hold_every_point_in_the_bounds(db, bounds, resolution):
    west, south, east, north = bounds
    east += 360 * (east < west)
    x, y = (
        a.ravel() for a in np.meshgrid(np.linspace(west, east, 60), np.linspace(south, north, 60))
    )
    cells = [h3.latlng_to_cell(*point, resolution) for point in zip(y, x, strict=True)]
    inner = (x > west) & (x < east) & (np.arange(len(x)) % 3 == 0)
    x = np.where(inner, np.where(x > 180, x - 360, x % 360), x)
    store(db, lon=[*x, west, np.nan, None], lat=[*y, south - 1e-6, south, south])
    made = release(db, h3=resolution, bounds=bounds)
    assert occupied(made) == tally(cells)
    for cell, area in made.table("regions").select("region, area").fetchall():
        if abs(h3.cell_to_latlng(cell)[0]) < 85:  # a ring round a pole is no polygon in degrees
            assert area == pytest.approx(h3.cell_area(cell), rel=0.25)


def test_flows_between_hexagons(db):
    x, y, to_x, to_y = np.random.default_rng(0).random((4, 300))
    store(db, lon=x, lat=y, lon2=to_x, lat2=to_y)
    made = release(db, h3=4, bounds="0,0,1,1", to_x="lon2", to_y="lat2")
    cell = np.vectorize(h3.latlng_to_cell)
    assert occupied(made) == tally(cell(y, x, 4), cell(to_y, to_x, 4))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"h3": 15, "bounds": (0, 0, 10, 10)}, "regions, and the limit"),
        ({"h3": 15, "bounds": (0, 0, 100, 1e-12)}, "regions, and the limit"),
        ({"h3": 7, "bounds": (0, 0, 2, 2), "to_x": "x2", "to_y": "y2"}, "combinations"),
        ({"h3": 16, "bounds": (0, 0, 1, 1)}, "0 to 15"),
        ({"h3": 3}, "go together"),
        ({"h3": 3, "bounds": (0, 0, 1e6, 1e6)}, "bounds"),
        ({"regions": "absent.geojson", "key": "name"}, "absent.geojson"),
    ],
)
def test_unusable_zones_are_refused(db, options, message):
    store(db, lon=[1.0], lat=[1.0], x2=[1.0], y2=[1.0])
    refused(db, message, **options)


@pytest.mark.parametrize("in_degrees", [True, False])
def test_rows_may_be_in_either_system_of_projected_regions(db, tmp_path, in_degrees):
    import pyogrio
    import pyproj

    blocks = shapely.box([980_000, 990_000], 190_000, [990_000, 1_000_000], 200_000)
    path, names = tmp_path / "blocks.gpkg", [np.array(["west", "east"], object)]
    pyogrio.raw.write(
        path, shapely.to_wkb(blocks), names, ["name"], geometry_type="Polygon", crs="EPSG:2263"
    )
    x, y = 995_000, 195_000
    if in_degrees:
        x, y = pyproj.Transformer.from_crs(2263, 4326, always_xy=True).transform(x, y)
    db.sql(f"CREATE TABLE stops AS SELECT {x}::DOUBLE AS x, {y}::DOUBLE AS y FROM range(500)")
    db.sql("INSERT INTO stops VALUES ('inf', 1), ('nan', 'nan'), (NULL, 1e300)")
    db.release_counts("stops", 9, protect="row", regions=path, key="name", name="first")
    again = db.release_counts("stops", 9, like="first", out=tmp_path / "out.geojson")
    counts = dict(again.table("counts").project("region, round(count, -1)").fetchall())
    assert counts == {"west": 0, "east": 500}


@pytest.mark.parametrize("seed", range(4))
def test_every_point_is_in_the_hexagon_that_h3_gives(seed):
    """Half the points are at or beside an outline, where it and the true cell differ."""
    generator = np.random.default_rng(seed)
    corners = [(175, -3), (10, 64), (-30, 86), (100, -90), generator.uniform(-80, 60, 2)]
    for (west, south), resolution in zip(corners, generator.permutation(14), strict=False):
        side = min(100 / 2.6**resolution, 80)
        box = Box(west, south, west + side, min(south + side, 90))
        hexagons = Hexagons(box, int(resolution))
        rims = generator.choice(shapely.get_exterior_ring(hexagons.shapes), 3000)
        near = shapely.line_interpolate_point(rims, generator.random(3000), normalized=True)
        jitter = (
            generator.normal(size=(3000, 2)) * side * 10.0 ** generator.integers(-9, -1, (3000, 1))
        )
        anywhere = generator.uniform(box[:2], box[2:], (3000, 2))
        x, y = np.clip([*(shapely.get_coordinates(near) + jitter), *anywhere], box[:2], box[2:]).T
        found = hexagons.places(x.copy(), y.copy())
        assert found.min() >= 0
        cells = [h3.latlng_to_cell(lat, lon, resolution) for lon, lat in zip(x, y, strict=True)]
        assert hexagons.names.take(found).to_pylist() == cells
