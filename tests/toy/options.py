from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from dpsql.privacy.units import Row
from dpsql.publish import options
from dpsql.publish.options import option


@dataclass(frozen=True, kw_only=True)
class Options(options.Options):
    """Release the number of rows that have a value."""

    methods: ClassVar = {"laplace": (Row,)}
    unit: ClassVar = Row()

    method: str = option("Only laplace.", default="laplace")
    column: str | None = option("The column whose values are counted.", "COL")
