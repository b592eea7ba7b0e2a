import sys
from argparse import ArgumentParser
from typing import Any

from monitoring.collecting.polling import poll
from monitoring.errors import ExplainedError
from monitoring.kube import wording
from monitoring.management.base import BAD_INPUT, DatabaseCommand
from monitoring.models import Cluster


class Command(DatabaseCommand):
    help = "Collect, store and check now. Planning is queued for the server, not awaited."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", nargs="?", help="default: every cluster that can be polled")

    def handle(self, *args: str, **options: Any) -> None:
        if options["name"]:
            self._poll(self.cluster_named(options["name"]))
            return
        clusters = Cluster.objects.exclude(origin=Cluster.Origin.IMPORT)
        if not clusters:
            self.warn("There is no cluster to poll. `guardrails cluster add NAME` adds one.")
        failed = False
        for cluster in clusters:
            try:
                self._poll(cluster)
            except ExplainedError as error:
                self.warn(f"{cluster.name}: {error}")
                failed = True
        if failed:
            sys.exit(BAD_INPUT)

    def _poll(self, cluster: Cluster) -> None:
        if (result := poll(cluster)) is None:
            self.say(f"{cluster.name}: a later poll finished first.")
            return
        findings = wording.count(cluster.findings.filter(resolved_at=None).count(), "finding")
        self.say(f"{cluster.name}: {result.summary}, {findings}, in {result.seconds:.1f} s.")
        if unread := [
            kind for kind, gap in result.gaps.items() if gap["cause"] != "absent" or "Metrics" in kind
        ]:
            self.warn(f"{cluster.name}: could not read {', '.join(unread)}.")
