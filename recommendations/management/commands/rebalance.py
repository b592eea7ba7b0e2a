from argparse import ArgumentParser
from typing import Any, get_args

from monitoring.kube import wording
from recommendations.management.simulating import SimulatingCommand, checked
from recommendations.planners.rebalance.plan import Basis, RebalanceOptions, RebalancePlan, Sensitive
from recommendations.planners.rebalance.planner import plan_rebalance


class Command(SimulatingCommand):
    help = "Plan the fewest evictions that bring every node under a ceiling. Nothing is evicted."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--by", choices=get_args(Basis), help="default: requests")
        parser.add_argument("--ceiling", type=float, metavar="SHARE", help="of CPU and memory; default: 0.7")
        parser.add_argument("--cool-down-minutes", type=int, metavar="N", help="default: 60")
        parser.add_argument("--include", action="append", choices=get_args(Sensitive), help="move these too")
        parser.add_argument(
            "--allow-pod",
            action="append",
            dest="allow_pods",
            metavar="NAMESPACE/POD",
            help="move this pod too, even if it has emptyDir or hostPath data",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        asked = checked(RebalanceOptions, options, *RebalanceOptions.__struct_fields__)
        plan = plan_rebalance(self.snapshot(options), asked, self.policies(options))
        if options["format"] == "json":
            self.say_json(plan)
        else:
            self._say_plan(plan)
        for note in plan.notes:
            self.warn(note)
        if plan.declined or (plan.unfixed and not plan.moves):
            self.fail()

    def _say_plan(self, plan: RebalancePlan) -> None:
        self.say(plan.summary)
        self.say_rows(
            ["pod", "cpu", "memory", "from", "likely to"],
            [
                [
                    f"{move.namespace}/{move.pod}",
                    wording.cpu(move.cpu_m),
                    wording.memory(move.memory_bytes),
                    move.source + (" (cordon first)" if move.cordon else ""),
                    move.destination,
                ]
                for move in plan.moves
            ],
        )
        self.say_rows(
            ["still over", "load", "why its pods stay"],
            [[node.node, wording.percent(node.load), node.explanation] for node in plan.unfixed],
        )
