"""`guardrails scan`: the findings of a dump or a live cluster, with nothing stored."""

import shutil
import textwrap
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Sequence
from typing import Any

from django.core.management.base import CommandParser

from monitoring import registry
from monitoring.checks.base import Finding, Observation, Settings, Severity
from monitoring.checks.running import run_check
from monitoring.checks.settings_file import settings_from
from monitoring.kube import wording
from monitoring.kube.documents import read_document
from monitoring.kube.nodes import Node
from monitoring.kube.resources import CPU, MEMORY, NANOCORES_PER_MILLICORE, PODS
from monitoring.kube.snapshot import Snapshot
from monitoring.management.base import content_of
from monitoring.management.offline import DumpCommand
from monitoring.sources.partial_dumps import doubt_about_pods

SHOWN_PER_CHECK = 10
SHOWN_NODES = 30

Found = tuple[str, Finding]


class Command(DumpCommand):
    help = "Run the guardrails on a dump or a live cluster, and store nothing."
    suppressed_base_arguments = DumpCommand.suppressed_base_arguments - {"--settings"}

    def create_parser(self, prog_name: str, subcommand: str, **options: Any) -> CommandParser:
        # Our --settings takes the place of Django's.
        return super().create_parser(prog_name, subcommand, conflict_handler="resolve", **options)

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--fail-on",
            type=str.lower,
            choices=[str(severity) for severity in Severity],
            help="exit with status 1 if a finding is at least this severe",
        )
        parser.add_argument(
            "--settings",
            dest="settings_file",
            metavar="FILE",
            help="thresholds and exemptions, as YAML or JSON",
        )
        parser.add_argument(
            "--all", action="store_true", help="list every node and finding, not only the worst"
        )
        parser.set_defaults(settings=None)

    def facts(self, options: dict[str, Any]) -> dict[type, object]:
        """What checks know beyond the dump. The site's own `scan` adds options for these."""
        return {}

    def handle(self, *args: Any, **options: Any) -> None:
        settings, facts = _read_settings(options["settings_file"]), self.facts(options)
        snapshot = self.snapshot(options)
        observation = Observation(snapshot, snapshot.at, facts)
        verdicts = {
            name: run_check(check, observation, settings[name])
            for name, check in registry.checks().items()
            if check.cadence != "plan"
        }
        found = [(name, finding) for name, verdict in verdicts.items() for finding in verdict.findings]
        found.sort(key=lambda pair: (-pair[1].severity, -pair[1].harm, pair[0], pair[1].subject))
        lacking = {name: verdict.missing for name, verdict in verdicts.items() if verdict.missing}
        nodes = [_node_json(snapshot, node) for node in snapshot.nodes]
        if options["format"] == "json":
            findings = [_finding_json(*pair) for pair in found]
            self.say_json({"at": snapshot.at, "nodes": nodes, "findings": findings, "missing": lacking})
        else:
            self.say(_headline(snapshot, found))
            self._say_nodes(nodes, None if options["all"] else SHOWN_NODES)
            self._say_findings(found, None if options["all"] else SHOWN_PER_CHECK)
        for name, missing in lacking.items():
            self.warn(f"{name} was {'partly' if verdicts[name].judged else 'not'} judged. {missing}")
        if options["dumps"] and (doubt := doubt_about_pods(snapshot)):
            self.warn(doubt)
        if options["fail_on"] and found and found[0][1].severity >= Severity[options["fail_on"].upper()]:
            self.fail()

    def _say_nodes(self, nodes: Sequence[dict[str, Any]], most: int | None) -> None:
        if not nodes:
            return
        shown = sorted(nodes, key=lambda node: -max(filter(None, _shares(node)), default=0))[:most]
        self.stdout.write("")
        self.say_table(
            ["node", "pool", "pods", "cpu", "requested", "used", "memory", "requested", "used"],
            map(_node_row, shown),
        )
        if len(shown) < len(nodes):
            self.say(f"... and {wording.count(len(nodes) - len(shown), 'emptier node')}; --all lists them.")

    def _say_findings(self, found: Sequence[Found], most: int | None) -> None:
        width = max(60, min(shutil.get_terminal_size().columns, 120))
        seen: Counter[str] = Counter()
        for check, finding in found:
            seen[check] += 1
            if most and seen[check] > most:
                continue
            namespace, kind, name, _ = finding.subject
            self.say(
                f"\n{finding.severity.name:<9} {check}  {kind} {namespace}{'/' if namespace else ''}{name}"
            )
            for text in (finding.message, f"Next: {finding.next_step}"):
                lines = textwrap.wrap(text, width - 10, break_long_words=False, break_on_hyphens=False)
                self.say(textwrap.indent("\n".join(lines), " " * 10))
        if hidden := [f"{count - most:,} {check}" for check, count in seen.items() if most and count > most]:
            self.say(f"\nLesser findings not shown: {', '.join(hidden)}; --all lists them.")


def _read_settings(path: str | None) -> dict[str, Settings]:
    document = read_document(content_of(path), path, if_empty={}) if path else {}
    return settings_from(document, registry.checks(), path or "")


def _headline(snapshot: Snapshot, found: Sequence[Found]) -> str:
    counts = Counter(finding.severity for _, finding in found)
    tally = ", ".join(f"{counts[severity]:,} {severity}" for severity in sorted(counts, reverse=True))
    sizes = ((snapshot.nodes, "node"), (snapshot.pods, "pod"), (snapshot.workloads, "workload"))
    return (
        (f"{wording.count(len(found), 'finding')} ({tally})" if found else "No findings")
        + f" in {', '.join(wording.count(len(objects), noun) for objects, noun in sizes)}"
        + (f", as of {snapshot.at:%Y-%m-%d %H:%M %Z}." if snapshot.at else ".")
    )


def _node_json(snapshot: Snapshot, node: Node) -> dict[str, Any]:
    requested, reading = snapshot.requested_by_node[node.name], snapshot.usage.nodes.get(node.name)

    def held(resource: str) -> int | None:
        return requested.get(resource, 0) if snapshot.knows("Pod") else None

    return {
        "name": node.name,
        "pool": node.pool,
        "virtual": node.virtual,
        "all_pods_known": snapshot.knows_node_load,  # if not, pods and requests count only those at hand
        "pods": held(PODS),
        "cpu_allocatable_m": node.allocatable.get(CPU),
        "cpu_requested_m": held(CPU),
        "cpu_used_m": round(reading.cpu_n / NANOCORES_PER_MILLICORE) if reading else None,
        "memory_allocatable_bytes": node.allocatable.get(MEMORY),
        "memory_requested_bytes": held(MEMORY),
        "memory_used_bytes": reading.memory_bytes if reading else None,
    }


def _shares(node: dict[str, Any]) -> list[float | None]:
    """Requested and used, of CPU and then of memory."""
    return [
        amount / whole if whole and amount is not None else None
        for key in ("cpu_{}_m", "memory_{}_bytes")
        for whole in [node[key.format("allocatable")]]
        for amount in (
            node[key.format("requested")] if node["all_pods_known"] else None,
            node[key.format("used")],
        )
    ]


def _node_row(node: dict[str, Any]) -> list[str]:
    shares = [wording.percent(share) for share in _shares(node)]
    cpu, memory = wording.cpu(node["cpu_allocatable_m"]), wording.memory(node["memory_allocatable_bytes"])
    return [
        node["name"],
        node["pool"],
        str(node["pods"]) if node["all_pods_known"] else wording.UNKNOWN,
        cpu,
        *shares[:2],
        memory,
        *shares[2:],
    ]


def _finding_json(check: str, finding: Finding) -> dict[str, Any]:
    return {
        "check": check,
        "severity": str(finding.severity),
        **finding.subject._asdict(),
        "message": finding.message,
        "next_step": finding.next_step,
        "numbers": finding.numbers,
    }
