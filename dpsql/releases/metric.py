"""One line of a comparison."""

from dataclasses import dataclass, replace
from statistics import fmean


@dataclass(frozen=True)
class Metric:
    metric: str
    raw: float | None  # None where two distributions are compared
    released: float | None
    error: float
    error_kind: str

    @property
    def label(self) -> str:
        return self.metric + {"shortfall": ", shortfall"}.get(self.error_kind, "")

    @property
    def shown(self) -> str:
        return f"±{self.error:.3f}" if self.error_kind == "absolute" else f"{self.error:,.1%}"


def relative(name: str, true: float, released: float) -> Metric:
    return Metric(name, true, released, abs(released - true) / max(true, 1), "relative")


def absolute(name: str, true: float, released: float) -> Metric:
    return Metric(name, true, released, abs(released - true), "absolute")


def averaged(comparisons: list[list[Metric]]) -> list[Metric]:
    """The first comparison, with each error replaced by its mean over them all."""
    return [
        replace(runs[0], error=fmean(run.error for run in runs))
        for runs in zip(*comparisons, strict=True)
    ]
