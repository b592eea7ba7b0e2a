from argparse import ArgumentParser
from typing import Any

from recommendations.management.simulating import SimulatingCommand
from recommendations.planners.loss.planner import assess_losses


class Command(SimulatingCommand):
    help = "Say whether every pod finds another node when a node or a zone is lost."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--node", "--zone", action="append", dest="only", metavar="NAME", help="default: each in turn"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        report = assess_losses(self.snapshot(options), self.policies(options), options["only"] or ())
        if options["format"] == "json":
            self.say_json(report)
        else:
            self.say(report.summary)
            self.say_rows(
                ["losing", "verdict", "consequence"],
                [
                    [f"{x.kind.lower()} {x.name}", x.verdict, x.consequence]
                    for x in report.losses
                    if x.verdict != "safe"
                ],
            )
        if report.declined or any(loss.verdict not in ("safe", "after-scale-up") for loss in report.losses):
            self.fail()
