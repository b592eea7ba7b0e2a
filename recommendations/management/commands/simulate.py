import time
from argparse import ArgumentParser
from collections import Counter
from typing import Any

from monitoring.errors import InputError
from monitoring.kube import wording
from recommendations.management.simulating import SimulatingCommand
from recommendations.planners.placing.afresh import simulate
from recommendations.scheduler.warm import load_kernel


class Command(SimulatingCommand):
    help = "Place every pod afresh on the nodes of a dump or a live cluster."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--seed", type=int, default=0, help="picks the order of arrival and breaks ties")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["seed"] < 0:
            raise InputError("--seed can't be negative.")
        policies, snapshot = self.policies(options), self.snapshot(options)
        load_kernel()
        result = simulate(snapshot, policies, options["seed"], time.perf_counter)
        if left := result.unmodelled:
            example = f"{left[0].namespace}/{left[0].pod} is {left[0].reasons[0]}"
            self.warn(f"Left in place: {wording.count(len(left), 'pod')}. For example, {example}.")
        if options["format"] == "json":
            return self.say_json(result)
        total = wording.count(result.placed + len(result.unplaced), "pod")
        self.say(f"Placed {result.placed:,} of {total} in {result.seconds:.2f} s.")
        pods_on = Counter(placement.node for placement in result.placements)
        self.say_rows(
            ["node", "pool", "pods today", "pods afresh"],
            [[n.name, n.pool, len(snapshot.pods_by_node[n.name]), pods_on[n.name]] for n in snapshot.nodes],
        )
        return self.say_rows(
            ["unplaced pod", "why"],
            [[f"{p.namespace}/{p.pod}", "; ".join(p.reasons)] for p in result.unplaced],
        )
