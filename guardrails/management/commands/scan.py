"""`guardrails scan`, with the inputs of the checks that belong to the planners."""

from argparse import ArgumentParser
from typing import Any

from monitoring.management.commands import scan
from recommendations.management.layouts import add_partition_arguments, partitioning_in, plan_in


class Command(scan.Command):
    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--plan", metavar="FILE", help="the placement plan to hold pods to")
        add_partition_arguments(parser, required=False)

    def facts(self, options: dict[str, Any]) -> dict[type, object]:
        given = [
            options["plan"] and plan_in(options["plan"]),
            options["partitions"] and partitioning_in(options),
        ]
        return {type(fact): fact for fact in given if fact}
