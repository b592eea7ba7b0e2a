"""Brings a check's stored findings in line with its latest verdict."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from monitoring.checks import base
from monitoring.checks.base import Subject, Verdict
from monitoring.models import CheckRun, Cluster, Finding, FindingEvent
from monitoring.models.bulk import insert_rows, update_rows

Change = FindingEvent.Change
_CONTENT = ("severity", "message", "next_step", "numbers", "harm")


@dataclass(frozen=True)
class _Stored:
    pk: int
    content: tuple[Any, ...]
    unconfirmed: bool
    opened_at: datetime
    resolved: bool

    @property
    def severity(self) -> int:
        return int(self.content[0])


def firing(cluster: Cluster, check_names: list[str]) -> dict[str, set[Subject]]:
    subjects = defaultdict(set)
    unresolved = cluster.findings.filter(check_name__in=check_names, resolved_at=None)
    for check_name, *identity in unresolved.values_list("check_name", *Subject._fields):
        subjects[check_name].add(Subject(*identity))
    return subjects


@transaction.atomic
def reconcile(cluster: Cluster, check_name: str, verdict: Verdict, at: datetime) -> None:
    """A subject that could not be judged neither fires nor resolves, and an older verdict is ignored."""
    if not _record_run(cluster, check_name, verdict, at):
        return
    rows = cluster.findings.filter(check_name=check_name)
    stored = _load(rows)
    found = {finding.subject: finding for finding in verdict.findings}
    events = _update_found(stored, found, at) + _settle_absent(stored, found, verdict, at)
    if new := [finding for subject, finding in found.items() if subject not in stored]:
        newest = max((old.pk for old in stored.values()), default=0)
        insert_rows(
            Finding,
            (
                "cluster",
                "check_name",
                *Subject._fields,
                *_CONTENT,
                "unconfirmed",
                "opened_at",
                "snooze_reason",
            ),
            (
                (cluster.pk, check_name, *finding.subject, *_content(finding), False, at, "")
                for finding in new
            ),
        )
        added = rows.filter(pk__gt=newest).values_list("pk", "severity")
        events += [(pk, Change.OPENED.value, severity) for pk, severity in added]
    if events:
        insert_rows(
            FindingEvent, ("finding", "change", "severity", "at", "note"), ((*e, at, "") for e in events)
        )


def _record_run(cluster: Cluster, check_name: str, verdict: Verdict, at: datetime) -> bool:
    outcome = {
        "at": at,
        "judged": verdict.judged,
        "unknown": len(verdict.unknown),
        "missing": verdict.missing,
    }
    # The update holds the row until the transaction ends, so two runs of one check take turns.
    if cluster.check_runs.filter(check_name=check_name, at__lte=at).update(**outcome):
        return True
    return CheckRun.objects.get_or_create(cluster=cluster, check_name=check_name, defaults=outcome)[1]


def _load(rows: QuerySet[Finding]) -> dict[Subject, _Stored]:
    columns = rows.values_list("pk", "unconfirmed", "opened_at", "resolved_at", *Subject._fields, *_CONTENT)
    return {
        Subject(*rest[:4]): _Stored(pk, tuple(rest[4:]), unconfirmed, opened_at, resolved_at is not None)
        for pk, unconfirmed, opened_at, resolved_at, *rest in columns
    }


def _content(finding: base.Finding) -> tuple[Any, ...]:
    return finding.severity.value, finding.message, finding.next_step, finding.numbers, finding.harm


def _update_found(
    stored: dict[Subject, _Stored], found: dict[Subject, base.Finding], at: datetime
) -> list[tuple[int, str, int]]:
    events, updates = [], []
    for subject in found.keys() & stored.keys():
        old, content = stored[subject], _content(found[subject])
        if old.resolved or old.unconfirmed or content != old.content:
            updates.append((*content, False, at if old.resolved else old.opened_at, None, old.pk))
        severity = found[subject].severity.value
        if old.resolved:
            events.append((old.pk, Change.OPENED.value, severity))
        elif severity != old.severity:
            events.append(
                (old.pk, (Change.WORSE if severity > old.severity else Change.BETTER).value, severity)
            )
    if updates:
        update_rows(Finding, (*_CONTENT, "unconfirmed", "opened_at", "resolved_at"), updates)
    return events


def _settle_absent(
    stored: dict[Subject, _Stored], found: dict[Subject, base.Finding], verdict: Verdict, at: datetime
) -> list[tuple[int, str, int]]:
    events: list[tuple[int, str, int]] = []
    updates: list[tuple[bool, datetime | None, int]] = []
    unknown = set(verdict.unknown)
    for subject, old in stored.items():
        if old.resolved or subject in found:
            continue
        if verdict.judged and subject not in unknown and subject._replace(aspect="") not in unknown:
            updates.append((False, at, old.pk))
            events.append((old.pk, Change.RESOLVED.value, old.severity))
        elif not old.unconfirmed:
            updates.append((True, None, old.pk))
    if updates:
        update_rows(Finding, ("unconfirmed", "resolved_at"), updates)
    return events
