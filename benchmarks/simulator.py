"""Speed of the scheduling simulator and of the planners on it, in CPU time.

python -m benchmarks.simulator [DUMP...]
"""

import argparse
import random
import time
from collections.abc import Callable
from functools import partial

from monitoring.kube.nodes import Node
from monitoring.kube.pods import Container, Pod, PodSpec, Ref
from monitoring.kube.resources import CPU, GIB, MEMORY, MIB, PODS
from monitoring.kube.snapshot import Snapshot
from monitoring.sources.dumps import read_dumps
from recommendations.planners.fit.planner import will_it_fit
from recommendations.planners.fit.question import Question, Size
from recommendations.planners.loss.planner import assess_losses
from recommendations.planners.placing.afresh import compare_policies, simulate
from recommendations.planners.rebalance.plan import RebalanceOptions
from recommendations.planners.rebalance.planner import plan_rebalance
from recommendations.scheduler.demand import Demand
from recommendations.scheduler.policies import DEFAULT_POLICIES, POLICIES, with_default
from recommendations.scheduler.shapes import is_pinned
from recommendations.scheduler.simulator import Simulator
from recommendations.scheduler.warm import load_kernel


def unconstrained(nodes: int, pods: int, sizes: int = 50) -> Snapshot:
    rng = random.Random(1)
    room = {CPU: 64_000, MEMORY: 256 * GIB, PODS: 110}
    requests = [{CPU: rng.randrange(50, 2000), MEMORY: rng.randrange(64, 8192) * MIB} for _ in range(sizes)]
    specs = [PodSpec((Container("main", requests=amounts),), amounts) for amounts in requests]
    return Snapshot(
        nodes=tuple(Node(f"node-{number}", "general", room) for number in range(nodes)),
        pods=tuple(
            Pod("default", f"pod-{number}", spec, Ref("default", "Pod", f"pod-{number}"), spec.requests)
            for number, spec in enumerate(rng.choices(specs, k=pods))
        ),
    )


def cpu_seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return sorted(times)[repeats // 2]


def time_placement(title: str, snapshot: Snapshot, repeats: int) -> None:
    print(f"{title}: {len(snapshot.pods):,} pods, {len(snapshot.nodes):,} nodes")
    for name in POLICIES:
        policies = with_default(name)
        whole = [simulate(snapshot, policies, seed, time.process_time) for seed in range(repeats)]
        seconds = sorted(result.seconds for result in whole)[repeats // 2]
        simulator = Simulator(Demand(snapshot, policies=policies))
        queue = [index for index, pod in enumerate(simulator.demand.pods) if not is_pinned(pod)]
        random.Random(1).shuffle(queue)
        again = cpu_seconds(lambda s=simulator, q=queue: s.start().schedule(q), repeats)
        print(
            f"  {name:8} {len(snapshot.pods) / seconds:>9,.0f} pods/s with set-up, "
            f"{len(queue) / again:>9,.0f} for each further run, {len(whole[0].unplaced)} unplaced"
        )


def time_planners(snapshot: Snapshot, repeats: int) -> None:
    question = Question.of(None, Size(replicas=500, cpu="4", memory="16Gi"))
    planners = {
        "rebalance by requests": partial(plan_rebalance, snapshot, RebalanceOptions()),
        "rebalance by usage": partial(plan_rebalance, snapshot, RebalanceOptions(by="usage", ceiling=0.5)),
        "lose each node and zone": partial(assess_losses, snapshot, DEFAULT_POLICIES),
        "fit 500 pods": partial(will_it_fit, snapshot, question, DEFAULT_POLICIES),
        "compare policies": partial(compare_policies, snapshot, DEFAULT_POLICIES),
    }
    for title, planner in planners.items():
        print(f"  {title:24} {cpu_seconds(planner, repeats):5.2f} s  {planner().summary}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dumps", nargs="*", metavar="DUMP")
    parser.add_argument("--nodes", type=int, default=1000)
    parser.add_argument("--pods", type=int, default=50_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    load_kernel()
    time_placement("Unconstrained, 50 sizes", unconstrained(options.nodes, options.pods), options.repeats)
    for path in options.dumps:
        snapshot = read_dumps([path]).snapshot
        time_placement(path, snapshot, options.repeats)
        time_planners(snapshot, options.repeats)


if __name__ == "__main__":
    main()
