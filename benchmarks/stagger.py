"""Times the stagger planner on generated CronJobs, and prints the peak before and after.

python -m benchmarks.stagger 50 500
"""

import random
import sys
import time

from recommendations.planners.stagger.plan import PileUpSettings
from recommendations.planners.stagger.planner import stagger
from tests.builders import NOW, cronjob, snapshot

SCHEDULES = (
    "@hourly",
    "@daily",
    "*/5 * * * *",
    "*/15 * * * *",
    "0 2 * * *",
    "0 */6 * * *",
    "0 3 * * 0",
    "@monthly",
)
ZONES = ("UTC", "UTC", "Europe/Berlin", "America/New_York")


def main():
    for count in map(int, sys.argv[1:]):
        pick = random.Random(count).choice
        jobs = [
            cronjob(
                f"job-{n}",
                pick(SCHEDULES),
                time_zone=pick(ZONES),
                cpu=pick(["100m", "1", "4"]),
                memory=pick(["256Mi", "8Gi"]),
            )
            for n in range(count)
        ]
        cluster, started = snapshot(jobs), time.process_time()
        plan = stagger(cluster, NOW, PileUpSettings())
        print(f"{count} CronJobs, {time.process_time() - started:.2f} s of CPU: {plan.summary}")


if __name__ == "__main__":
    main()
