"""CPU time of placement and partitions on a dump, with a rule for every workload and a partition that lends.

python -m benchmarks.placement DUMP...
"""

import sys
import time
from collections.abc import Callable

from monitoring.checks.base import Observation, Settings
from monitoring.sources.dumps import read_dumps
from recommendations.planners.partitions.planner import account
from recommendations.planners.partitions.scheme import Partition, Partitioning, Scheme
from recommendations.planners.placement import drift
from recommendations.planners.placement.plan import Plan, read_plan
from recommendations.planners.placement.planner import review
from recommendations.scheduler.policies import DEFAULT_POLICIES


def timed(title: str, work: Callable[[], object]) -> None:
    started = time.process_time()
    work()
    print(f"{title}: {time.process_time() - started:.2f} s")


def main() -> None:
    snapshot = read_dumps(sys.argv[1:]).snapshot
    print(
        f"{len(snapshot.pods):,} pods, {len(snapshot.workloads):,} workloads, {len(snapshot.nodes):,} nodes"
    )
    pool = max(snapshot.nodes_by_pool, key=lambda name: len(snapshot.nodes_by_pool[name]))
    pools = f"[{{name: {pool}, labels: {{tier: new}}, taints: [tier=new]}}]"
    plan = read_plan(f"pools: {pools}\nrules: [{{names: '*', pool: {pool}}}]", "the plan")
    third = tuple(node.name for node in snapshot.nodes[::3])
    lending = Partitioning(Scheme(partitions=(Partition(name="third", nodes=third, exclusive=False),)))
    timed("drift check", lambda: drift.CHECK.run(Observation(snapshot, None, {Plan: plan}), Settings()))
    timed("lint, preview and files", lambda: review(snapshot, plan, DEFAULT_POLICIES))
    timed("partitions", lambda: account(snapshot, lending, DEFAULT_POLICIES))


if __name__ == "__main__":
    main()
