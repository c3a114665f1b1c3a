"""Change one random thing in a cook, many times over, and count what `compare` catches.

    python -m tests.viewer.comparison.mutation --count=600

Prints each mutant that passed although it looks or moves otherwise, or failed although it does not,
and then a table. Exits 1 if one passed.
"""

import argparse
from collections import Counter

from tests.viewer.comparison.mutation.mutants import MUTATIONS, Outcome, judged


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=600, help="of mutants; 600")
    parser.add_argument("--first", type=int, default=0, help="the first one's seed; 0")
    args = parser.parse_args()
    counts = Counter()
    for seed in range(args.first, args.first + args.count):
        mutant, outcome, why = judged(seed)
        counts[mutant.kind, outcome] += 1
        counts["all", outcome] += 1
        if outcome in (Outcome.MISSED, Outcome.FAILED_UNSEEN):
            print(f"{seed}: {outcome}: {mutant.home}, {mutant.change}: {why}", flush=True)
    print(f"| Changed | {' | '.join(Outcome)} |\n|---|{'--:|' * len(Outcome)}")
    for kind in (*MUTATIONS, "all"):
        print(f"| {kind} | {' | '.join(str(counts[kind, each]) for each in Outcome)} |")
    caught, missed = counts["all", Outcome.CAUGHT], counts["all", Outcome.MISSED]
    print(f"Caught {caught} of the {caught + missed} that show.")
    return int(missed > 0)


if __name__ == "__main__":
    raise SystemExit(main())
