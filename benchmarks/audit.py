"""The long privacy audit: python -m benchmarks.audit [--runs N] [--generated N] [--epsilon E]"""

import argparse
import sys
from collections import defaultdict

from benchmarks.support import print_table
from tests.audit.black_box import attack, targets
from tests.audit.cases import all_cases
from tests.audit.networks import all_networks
from tests.audit.nodes import all_nodes
from tests.audit.private_nodes import all_private_nodes
from tests.audit.replay import replay
from tests.audit.tables import all_tables
from tests.audit.values import all_values


def print_replays(generated: int) -> None:
    losses = defaultdict(list)
    cases = [*all_cases(generated), *all_tables(), *all_values(), *all_networks(), *all_nodes()]
    cases += all_private_nodes()
    for seed, case in enumerate(cases):
        losses[case.mode] += [replay(case, larger, seed) for larger in (False, True)]
    rows = [[method, len(found), f"{float(max(found)):.3f}"] for method, found in losses.items()]
    print_table(["Method", "Replays", "Largest loss / ε"], rows)


def print_attacks(runs: int, epsilon: float) -> None:
    bounds = {case.mode: attack(case, runs) for case in targets(epsilon)}
    print_table(["Method", f"Lower bound at ε = {epsilon:g}"], list(map(list, bounds.items())))
    if max(bounds.values()) > epsilon:
        sys.exit("An attack proved more than the stated epsilon.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000, help="releases an input; 0 to skip")
    parser.add_argument("--generated", type=int, default=5, help="inputs a mode; 0 to skip")
    parser.add_argument("--epsilon", type=float, default=2, help="of the attacked releases")
    options = parser.parse_args()
    if 0 < options.runs < 4:
        parser.error("--runs must be at least 4: a quarter of them choose the attack.")
    if options.generated > 0:
        print_replays(options.generated)
    if options.runs > 0:
        print_attacks(options.runs, options.epsilon)


if __name__ == "__main__":
    main()
