"""`guardrails rightsize`: advice from a file of usage."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from monitoring.checks.limit_ratio import RatioSettings
from monitoring.kube import wording
from monitoring.kube.quantities import format_quantity
from monitoring.kube.resources import CPU, MEMORY
from monitoring.management.base import Command as BaseCommand
from recommendations.planners.rightsize.advice import SIZED, UNSET, Advice
from recommendations.planners.rightsize.profiles import DEFAULT_PROFILE, PROFILES
from recommendations.planners.rightsize.traces import advise_from_file


class Command(BaseCommand):
    help = "Advise requests and limits from a CSV file of usage. Stores nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--usage",
            required=True,
            type=Path,
            metavar="FILE.csv",
            help="columns: timestamp, namespace, workload, container, cpu_m, memory_bytes; may be gzipped",
        )
        parser.add_argument("--profile", choices=list(PROFILES), default=DEFAULT_PROFILE)
        self.add_format(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        max_ratios = {resource: RatioSettings().ratio_for(resource) for resource in SIZED}
        advice = advise_from_file(options["usage"], options["profile"], max_ratios)
        if options["format"] == "json":
            self.say_json({"profile": options["profile"], "containers": list(map(_document, advice))})
        else:
            figures = ("cpu request", "memory request", "memory limit", "back-test")
            self.say_table(("namespace", "workload", "container", *figures), map(_row, advice))
        if declined := sum(item.advised is None for item in advice):
            self.warn(f"No advice for {wording.count(declined, 'container')}, with too little history.")


def _document(advice: Advice) -> dict[str, object]:
    sizes = advice.advised.sizes if advice.advised else UNSET
    test = advice.back_test
    return {
        "namespace": advice.workload.namespace,
        "workload": advice.workload.name,
        "container": advice.container,
        "cpu_request_m": sizes.cpu.request,
        "memory_request_bytes": sizes.memory.request,
        "memory_limit_bytes": sizes.memory.limit,
        "declined": advice.declined or None,
        "notes": advice.advised.notes if advice.advised else (),
        "observed": advice.observed,
        "back_test": test
        and {"earlier_days": test.earlier_days, "later_days": test.later_days, "advised": test.advised},
    }


def _row(advice: Advice) -> tuple[str, ...]:
    sizes = advice.advised.sizes if advice.advised else UNSET
    figures = ((CPU, sizes.cpu.request), (MEMORY, sizes.memory.request), (MEMORY, sizes.memory.limit))
    return (
        advice.workload.namespace,
        advice.workload.name,
        advice.container,
        *(format_quantity(resource, value) if value else "-" for resource, value in figures),
        advice.back_test.summary if advice.back_test else advice.declined or "Needs three days of history.",
    )
