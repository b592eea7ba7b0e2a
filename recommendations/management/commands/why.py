from argparse import ArgumentParser
from typing import Any

from monitoring.checks.phrases import listing
from recommendations.management.simulating import SimulatingCommand
from recommendations.planners.placing.pending import diagnose_pending, diagnose_pod
from recommendations.planners.placing.reports import Diagnosis, PendingReport


class Command(SimulatingCommand):
    help = "Say why pods are Pending, or what the scheduler makes of any one pod."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--pod", metavar="NAMESPACE/POD", help="default: every Pending pod")

    def handle(self, *args: Any, **options: Any) -> None:
        snapshot, policies = self.snapshot(options), self.policies(options)
        if options["pod"]:
            namespace, _, name = options["pod"].rpartition("/")
            report = PendingReport("", [diagnose_pod(snapshot, policies, namespace or "default", name)])
        else:
            report = diagnose_pending(snapshot, policies)
        if options["format"] == "json":
            self.say_json(report)
        else:
            self.say(report.summary)
            for diagnosis in report.diagnoses:
                self._say_diagnosis(diagnosis)
        if report.declined:
            self.fail()

    def _say_diagnosis(self, diagnosis: Diagnosis) -> None:
        lines = [diagnosis.answer]
        if explanation := diagnosis.explanation:
            lines += [f"{refusal} ({refusal.examples})" for refusal in explanation.refusals]
            lines += [f"{points:>4} points: {scorer}" for scorer, points in explanation.points.items()]
        for victim in diagnosis.preemption.victims if diagnosis.preemption else ():
            lines.append(f"preempts {victim.namespace}/{victim.pod}, priority {victim.priority}")
        self.say("\n  ".join([f"\n{diagnosis.namespace}: {listing(diagnosis.pods)}", *lines]))
