"""Scores right-sizing on days that it has not seen, beside KRR's formula.

python -m benchmarks.rightsize_quality USAGE.csv[.gz] 0:14:21 7:14:21 [--profile lean]

Each split is three day numbers: where training starts, where the test starts, and where it ends.
"""

import argparse
from pathlib import Path

import numpy as np

from monitoring.kube.resources import MIB
from monitoring.tabular import read_rows
from monitoring.usage.fold import fold
from monitoring.usage.history import History
from monitoring.usage.series import DAY
from recommendations.planners.rightsize.demand import evidence_of, needs_of
from recommendations.planners.rightsize.profiles import DEFAULT_PROFILE, PROFILES

COLUMNS = ("timestamp", "cpu_m", "memory_bytes")


def read_traces(path):
    """Each workload's readings as they are, since a score on histograms would blur whole millicores."""
    names, blocks = [], []
    for rows in read_rows(path, ("workload", *COLUMNS)):
        names += rows.text("workload")
        blocks.append([rows.numbers(column) for column in COLUMNS])
    readings, numbers = np.hstack(blocks), np.unique(names, return_inverse=True)[1]
    return [readings[:, numbers == number] for number in range(numbers.max() + 1)]


def between(readings, start, end):
    return readings[:, (readings[0] >= start) & (readings[0] < end)]


def ours(readings, profile):
    at = readings[0]
    history = History.of(fold(np.zeros(len(at), int), *readings, interval=at[1] - at[0])[0])
    needs = needs_of(evidence_of(history).demand, profile)
    return needs.cpu_request_m, needs.memory_limit_bytes


def krr(readings):
    _, cpu, memory = readings
    return max(np.percentile(cpu, 95), 10), max(memory.max() * 1.15, 100 * MIB)


def outcome(request, limit, later):
    _, cpu, memory = later
    return request, np.mean(cpu > request), (cpu - request).clip(0).sum(), limit, memory.max() > limit


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("usage", type=Path)
    parser.add_argument("splits", nargs="+")
    parser.add_argument("--profile", choices=list(PROFILES), default=DEFAULT_PROFILE)
    options = parser.parse_args()
    traces = read_traces(options.usage)
    first = min(trace[0].min() for trace in traces)
    print("Relative to KRR: CPU reserved, time over request, unmet demand, memory reserved; then overruns")
    for split in options.splits:
        start, middle, end = (first + int(day) * DAY for day in split.split(":"))
        pairs = [(between(trace, start, middle), between(trace, middle, end)) for trace in traces]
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
