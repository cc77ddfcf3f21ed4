"""GeoJSON files, plain or gzipped, as lists of features."""

import gzip
import json
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dpsql.errors import FileError

# Longitude and latitude on the usual datums: WGS 84, NAD83, NAD27, ETRS89, GDA94, GDA2020,
# SIRGAS 2000, CGCS2000, JGD2011 and NZGD2000.
_LONLAT_CRS = re.compile(
    r"(.*[:/])?(CRS:?(84h?|83|27)|4326|4979|4269|4267|4258|4283|7844|4674|4490|6668|4167)", re.I
)


@dataclass(frozen=True)
class Feature:
    properties: dict[str, Any]  # with the feature's own id, as `id` or else `feature_id`
    geometry: dict[str, Any] | None


def is_lonlat_crs(name: str) -> bool:
    return _LONLAT_CRS.fullmatch(name) is not None


def read_features(
    path: Path, parse_float: Callable[[str], object] = float
) -> tuple[list[Feature], str | None]:
    """The features, and the name of the file's CRS unless that is longitude and latitude."""
    match document := _document(path, parse_float):
        case {"features": list(members)}:
            pass
        case {"type": "Feature"}:
            members = [document]
        case _:
            raise FileError(
                f"{path.name} is JSON but not GeoJSON. Save it as a GeoJSON FeatureCollection."
            )
    features = [_feature(path, number, member) for number, member in enumerate(members, 1)]
    return features, _foreign_crs(document.get("crs"))


def as_text(value: object) -> str | None:
    """A property's value as text: a string as it is, and anything else as JSON writes it."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=float)
    return str(value)


def _document(path: Path, parse_float: Callable[[str], object]) -> Any:
    try:
        content = path.read_bytes()
        if content.startswith(b"\x1f\x8b"):
            content = gzip.decompress(content)
        return json.loads(content, parse_float=parse_float)
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror or error}.") from error
    except (ValueError, EOFError, RecursionError, zlib.error) as error:
        raise FileError(
            f"{path.name} is not valid JSON: {error}. "
            "Save it again as one GeoJSON FeatureCollection, in UTF-8."
        ) from error


def _feature(path: Path, number: int, member: object) -> Feature:
    if isinstance(member, dict) and "geometry" in member:
        properties, geometry = member.get("properties") or {}, member["geometry"]
        if isinstance(properties, dict) and isinstance(geometry, dict | None):
            if member.get("id") is not None:
                properties.setdefault("feature_id" if "id" in properties else "id", member["id"])
            return Feature(properties, geometry)
    raise FileError(
        f"{path.name}, feature {number}: a feature is an object with a geometry and properties. "
        "Mend or remove it."
    )


def _foreign_crs(crs: object) -> str | None:
    match crs:
        case {"properties": {"name": name} | {"code": name} | {"href": name}}:
            crs = name
    return None if crs is None or is_lonlat_crs(str(crs)) else str(crs)
