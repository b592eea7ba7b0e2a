"""Scores the forecast of daily peaks against "same as last week", on pools drawn from a usage trace.

python -m benchmarks.forecast TRACE.csv.gz --train-days 14
"""

import argparse
import csv
import gzip

import numpy as np

from monitoring.usage.forecast import forecast, same_as_last_week


def read_trace(path: str) -> dict[str, np.ndarray]:
    """Each resource's usage by workload, day and sample."""
    with gzip.open(path, "rt") as file:
        rows = [(r["workload"], r["timestamp"], r["cpu_m"], r["memory_bytes"]) for r in csv.DictReader(file)]
    workloads, times, cpu, memory = zip(*rows, strict=True)
    _, workload = np.unique(workloads, return_inverse=True)
    moments, step = np.unique(np.array(times, int), return_inverse=True)
    per_day = 86400 // int(moments[1] - moments[0])
    usage = {}
    for name, values in (("cpu", cpu), ("memory", memory)):
        table = np.zeros((workload.max() + 1, len(moments)))
        table[workload, step] = np.array(values, float)
        usage[name] = table[:, : len(moments) // per_day * per_day].reshape(len(table), -1, per_day)
    return usage


def score(usage: np.ndarray, size: int, train_days: int, growth: float, seed: int) -> str:
    random = np.random.default_rng(seed)
    ours, naive, covered, trends = [], [], [], []
    for _ in range(200):
        daily = usage[random.choice(len(usage), size, replace=False)].sum(axis=0).max(axis=1)
        daily = daily + growth * daily.mean() * np.arange(len(daily))
        past, future = daily[:train_days], daily[train_days:]
        made = forecast(past, len(future))
        assert made is not None
        scale = daily.mean() or 1
        ours.append(np.abs(made.expected - future).mean() / scale)
        naive.append(np.abs(same_as_last_week(past, len(future)) - future).mean() / scale)
        covered.append(((made.low <= future) & (future <= made.high)).mean())
        trends.append(made.per_day is not None)
    return (
        f"error {np.mean(ours):6.1%}  last week's {np.mean(naive):6.1%}"
        f"  ratio {np.mean(ours) / np.mean(naive):.2f}"
        f"  in band {np.mean(covered):4.0%}  with a trend {np.mean(trends):4.0%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trace")
    parser.add_argument("--train-days", type=int, required=True)
    parser.add_argument(
        "--growth", type=float, nargs="*", default=[0], help="add this share of the mean each day"
    )
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for resource, usage in read_trace(options.trace).items():
        for growth in options.growth:
            for size in (5, 20, len(usage) // 2):
                scores = score(usage, size, options.train_days, growth, options.seed)
                print(f"{resource:6} +{growth:.0%} a day {size:4} workloads  {scores}")


if __name__ == "__main__":
    main()
