"""Scores right-sizing on days that it has not seen, beside KRR's formula.

python -m benchmarks.rightsize_quality USAGE.csv[.gz] 0:14:21 7:14:21 [--profile lean]

Each split is three day numbers: where training starts, where the test starts, and where it ends.
"""

import argparse
from pathlib import Path

import numpy as np

from monitoring.kube.resources import CPU, MEMORY, MIB
from recommendations.planners.rightsize.demand import evidence_of, needs_of
from recommendations.planners.rightsize.profiles import DEFAULT_PROFILE, PROFILES
from recommendations.planners.rightsize.traces import read_usage


def ours(history, profile):
    needs = needs_of(evidence_of(history).demand, profile)
    return needs.cpu_request_m, needs.memory_limit_bytes


def krr(history):
    return max(history.histogram(CPU).percentile(95), 10), max(history.peak(MEMORY) * 1.15, 100 * MIB)


def outcome(request, limit, later):
    cpu = later.histogram(CPU)
    return request, cpu.share_above(request), cpu.mean_excess(request), limit, later.peak(MEMORY) > limit


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("usage", type=Path)
    parser.add_argument("splits", nargs="+")
    parser.add_argument("--profile", choices=list(PROFILES), default=DEFAULT_PROFILE)
    options = parser.parse_args()
    histories = list(read_usage(options.usage).values())
    first = min(history.first_day for history in histories)
    print("Relative to KRR: CPU reserved, time over request, unmet demand, memory reserved; then overruns")
    for split in options.splits:
        start, middle, end = (first + int(day) for day in split.split(":"))
        pairs = [history.since(start).split(end)[0].split(middle) for history in histories]
        mine = np.array(
            [outcome(*ours(earlier, PROFILES[options.profile]), later) for earlier, later in pairs]
        )
        theirs = np.array([outcome(*krr(earlier), later) for earlier, later in pairs])
        for name, part in (("all", slice(None)), ("even", slice(0, None, 2)), ("odd", slice(1, None, 2))):
            own, peer = mine[part].sum(axis=0), theirs[part].sum(axis=0)
            ratios = "  ".join(f"{ratio:.3f}" for ratio in own[:4] / peer[:4])
            print(f"{split:9} {name:5} {ratios}  {own[4]:.0f} against {peer[4]:.0f}")


if __name__ == "__main__":
    main()
