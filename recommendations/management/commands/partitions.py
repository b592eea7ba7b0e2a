"""`guardrails partitions`: who holds what, and the objects that realise it, with nothing stored."""

from argparse import ArgumentParser
from typing import Any

from monitoring.errors import InputError
from recommendations.management.layouts import (
    add_manifests_argument,
    add_partition_arguments,
    manifests_in,
    partitioning_in,
    plan_in,
    write_files,
)
from recommendations.management.simulating import SimulatingCommand
from recommendations.planners.partitions.planner import account
from recommendations.planners.partitions.report import PartitionReport, spelled
from recommendations.planners.placement.outcome import with_manifests


class Command(SimulatingCommand):
    help = "Show each partition's shares, use and lending, and generate the objects that realise them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        add_partition_arguments(parser, required=True)
        parser.add_argument("--plan", metavar="FILE", help="a placement plan, which the patches then include")
        add_manifests_argument(parser)
        parser.add_argument("--out", metavar="FOLDER", help="write the generated objects here")

    def handle(self, *args: Any, **options: Any) -> None:
        partitioning, plan = partitioning_in(options), plan_in(options["plan"]) if options["plan"] else None
        snapshot = with_manifests(self.snapshot(options), manifests_in(options))
        if refused := partitioning.scheme.why_refused(list(snapshot.nodes)):
            raise InputError(f"{options['partitions']}: {refused}")
        report, files = account(snapshot, partitioning, self.policies(options), plan)
        if options["format"] == "json":
            self.say_json(report)
        else:
            self._say_report(report)
        if not files:
            self.fail()
        if options["out"]:
            self.warn(write_files(files, options["out"]))

    def _say_report(self, report: PartitionReport) -> None:
        self.say("\n".join([report.summary, *report.notes]))
        self.say_rows(
            ["partition", "kind", "nodes", "capacity", "used", "lent", "lending"],
            [
                [x.name, x.kind, x.nodes, *map(spelled, (x.capacity, x.used, x.lent)), x.gain]
                for x in report.partitions
            ],
        )
        self.say_rows(
            ["partition", "tenant", "share", "used", "lent", "borrowed"],
            [
                [
                    x.partition,
                    x.tenant or "-",
                    x.share_text or "-",
                    *map(spelled, (x.used, x.lent, x.borrowed)),
                ]
                for x in report.holdings
            ],
        )
        self.say_rows(
            ["preempted when the owners return", "partition", "then"],
            [[f"{x.namespace}/{x.pod}", x.partition, x.goes_to or "not running"] for x in report.preempted],
        )
