"""Our errors beside the best peer's: where a peer wins, and a plot against epsilon."""

import argparse
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean

from matplotlib.figure import Figure

from benchmarks.support import print_table

Errors = dict[tuple[str, float, str], float]  # by data set, epsilon, and metric or query size


def parse_options(description: str | None, methods: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("yardstick", type=Path)
    parser.add_argument("--methods", nargs="*", choices=methods, default=methods)
    parser.add_argument("--releases", type=int, default=3)
    parser.add_argument("--plot", type=Path, help="a PNG file for error against epsilon")
    return parser.parse_args()


def leads(peer: Errors, ours: Errors) -> Errors:
    return {case: peer[case] / error for case, error in ours.items()}


def print_peer_wins(title: str, found: Errors) -> None:
    """`found` holds leads."""
    lost: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for (name, epsilon, metric), lead in found.items():
        if round(lead, 2) < 1:
            lost[name][metric].append(f"{lead:.2f} at {epsilon:g}")
    rows: list[list[object]] = [
        [name, "; ".join(f"{metric} {', '.join(cases)}" for metric, cases in metrics.items())]
        for name, metrics in lost.items()
    ]
    print_table([title, "Lead, at each ε where a peer wins"], rows or [["all", "none"]])


def plot_errors(lines: dict[str, Errors], label: str, path: Path) -> None:
    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, errors in lines.items():
        epsilons = sorted({epsilon for _, epsilon, _ in errors})
        means = [
            geometric_mean(error for case, error in errors.items() if case[1] == epsilon)
            for epsilon in epsilons
        ]
        axes.loglog(epsilons, means, "k--o" if name == "best peer" else "-o", label=name)
    axes.set_xticks(epsilons, [f"{epsilon:g}" for epsilon in epsilons])
    axes.set_xticks([], minor=True)
    axes.set(xlabel="ε", ylabel=label)
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(path, dpi=100)
