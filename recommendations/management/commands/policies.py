from typing import Any

from monitoring.kube import wording
from recommendations.management.simulating import SimulatingCommand
from recommendations.planners.placing.afresh import compare_policies


class Command(SimulatingCommand):
    help = "Compare how the scheduling policies would fill a cluster's nodes."

    def handle(self, *args: Any, **options: Any) -> None:
        comparison = compare_policies(self.snapshot(options), self.policies(options))
        if options["format"] == "json":
            self.say_json(comparison)
        else:
            self.say(comparison.summary)
            self.say_rows(
                [
                    "policy",
                    "unplaced",
                    "empty nodes",
                    "fullest node",
                    "most free cpu",
                    "workloads on one node",
                ],
                [
                    [
                        outcome.policy,
                        outcome.unplaced,
                        outcome.empty_nodes,
                        wording.percent(outcome.highest_load),
                        wording.cpu(outcome.largest_free_cpu_m),
                        outcome.workloads_on_one_node,
                    ]
                    for outcome in comparison.outcomes
                ],
            )
        if comparison.declined:
            self.fail()
