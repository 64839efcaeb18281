"""Strike real commands with faults at seeded points, and check the store after each.

It runs a server of its own, since it kills it. The exit status is 1 if any check fails.
"""

import argparse
import logging
import sys
from collections import Counter

from tests.reliability.faults import FAULTS, own_rig
from tests.reliability.trials import OPERATIONS, Trials


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=200, help="how many")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", type=int, nargs="+", help="run just the trials of these numbers")
    parser.add_argument("--no-mount", action="store_true", help="limit files' size instead")
    options = parser.parse_args()
    logging.getLogger("featurestore").setLevel(logging.ERROR)

    outcomes = []
    with own_rig(mount=not options.no_mount) as rig:
        print("A full disk is", "a small tmpfs." if rig.mounted else "a limit on files' size.")
        trials = Trials(rig)
        for number in options.only or range(options.faults):
            outcomes.append(outcome := trials.run(number, options.seed))
            for problem in outcome.problems:
                print(f"Trial {number}, {outcome.command}, {outcome.strike}: {problem}", flush=True)

    states = Counter((o.strike.fault, o.operation, o.state == "after") for o in outcomes)
    print(f"{'undone / done':22}", *(f"{operation:>12}" for operation in OPERATIONS))
    for fault in FAULTS:
        cells = (f"{states[fault, o, False]} / {states[fault, o, True]}" for o in OPERATIONS)
        print(f"{fault:22}", *(f"{cell:>12}" for cell in cells))
    failed = sum(bool(outcome.problems) for outcome in outcomes)
    struck = sum(outcome.struck for outcome in outcomes)
    print(f"{len(outcomes)} trials, {struck} struck, {failed} failed.")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
