"""The differential test against the real kube-scheduler, on any seeds and at any size.

python -m benchmarks.scheduler_agreement [--seeds 101 102 103]
"""

import argparse

from tests.recommendations.scheduler.differential import compare_placements, compare_preemptions
from tests.services.control_plane import ControlPlane


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[101, 102, 103])
    parser.add_argument("--worlds", type=int, default=40)
    options = parser.parse_args()
    with ControlPlane() as plane:
        for seed in options.seeds:
            for policy in ("spread", "binpack"):
                placing = compare_placements(plane, policy, seed, options.worlds, rounds=13)
                plane.reset()
                preempting = compare_preemptions(plane, policy, seed + 1000 * len(policy), options.worlds)
                plane.reset()
                for title, tally in (("placed", placing), ("preempted", preempting)):
                    print(
                        f"seed {seed} {policy}: {tally.cases} cases, {tally.placed} {title}; "
                        f"wrong verdicts {len(tally.wrong_verdicts)}, reasons {len(tally.wrong_reasons)}, "
                        f"choices {len(tally.wrong_choices)}"
                    )


if __name__ == "__main__":
    main()
