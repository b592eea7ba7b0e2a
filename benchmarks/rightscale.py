"""Time the right-scaling planner on a dump, and check its plan in arrival orders that it never saw.

python -m benchmarks.rightscale DUMP CATALOG.csv [--policy binpack] [--headroom 0.1] [--dedicate]
"""

import argparse
import time
from pathlib import Path

from monitoring.sources.dumps import read_dumps
from recommendations.planners.rightscale.checking import ClusterCheck
from recommendations.planners.rightscale.inventory import take_inventory
from recommendations.planners.rightscale.options import Options
from recommendations.planners.rightscale.planner import plan_cluster
from recommendations.planners.rightscale.trials import Effort
from recommendations.prices.reading import read_catalog
from recommendations.scheduler.policies import DEFAULT_POLICIES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dump")
    parser.add_argument("catalog", type=Path)
    parser.add_argument("--policy", default="spread")
    parser.add_argument("--headroom", type=float, default=0.0)
    parser.add_argument("--dedicate", action="store_true", help="also allows any GPU")
    parser.add_argument("--orders", type=int, default=1000)
    args = parser.parse_args()
    snapshot = read_dumps([args.dump]).snapshot
    catalog = read_catalog(args.catalog.read_bytes(), str(args.catalog))
    options = Options(
        policy=args.policy, headroom=args.headroom, dedicate=args.dedicate, any_gpu=args.dedicate
    )

    wall, cpu = time.perf_counter(), time.process_time()
    plan = plan_cluster(snapshot, catalog, options).plan
    print(f"planned in {time.perf_counter() - wall:.1f} s ({time.process_time() - cpu:.1f} s of CPU)")
    print(f"${plan.hourly_cost:.2f} an hour, {plan.gap:.1%} over the bound of ${plan.lower_bound:.2f}")

    homes = {ref: name for name, refs in plan.dedicated.items() for ref in refs}
    check = ClusterCheck(take_inventory(snapshot, options, DEFAULT_POLICIES), homes, args.headroom, Effort())
    failed = sum(1 for left in check.left_over(plan.groups, range(10**9, 10**9 + args.orders)) if left)
    print(f"held in {args.orders - failed} of {args.orders} new orders")


if __name__ == "__main__":
    main()
