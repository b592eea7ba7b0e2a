"""What an alert or a digest says: what to do first, and what has changed."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from django.template.loader import render_to_string

from monitoring.alerts import coverage, trouble
from monitoring.alerts.changes import Changes, Standing, as_told, changes_for
from monitoring.alerts.delivery import Message, public_link
from monitoring.alerts.recipients import unsubscribe_link
from monitoring.checks.base import Severity
from monitoring.kube.wording import count
from monitoring.models import Cluster, Finding, Subscription
from monitoring.web.overview import Counts, add_up, check_title

MOST_STEPS = 5
MOST_LINES = 8
MOST_CLUSTERS_IN_FULL = 10


@dataclass(frozen=True)
class Item:
    severity: str
    title: str
    subject: str
    link: str


@dataclass(frozen=True)
class Step:
    item: Item
    message: str
    next_step: str
    change: str  # new, worse or nothing
    similar: int


@dataclass(frozen=True)
class Section:
    cluster: str
    is_demo: bool
    link: str
    is_first: bool
    counts: Counts  # of all that is open in a digest, and of what is new in an alert
    trouble: str
    trouble_step: str
    recovered: bool
    steps: list[Step]
    new: int
    other_new: list[Item]
    unlisted_new: int
    resolved: int
    some_resolved: list[Item]

    @property
    def unlisted_resolved(self) -> int:
        return self.resolved - len(self.some_resolved)

    @property
    def summary(self) -> str:
        parts = [f"{self.counts}."] * bool(self.counts.total) + [f"{self.resolved} resolved."] * bool(
            self.resolved
        )
        return (
            " ".join(filter(None, [self.trouble, "Read again." * self.recovered, *parts]))
            or "Nothing to fix."
        )


@dataclass(frozen=True)
class Report:
    subscription: Subscription
    sections: list[Section]  # worst first; none when there is nothing to tell
    told: object  # what the subscription should remember once this is in the outbox

    @property
    def in_full(self) -> list[Section]:
        return self.sections[:MOST_CLUSTERS_IN_FULL]

    @property
    def in_brief(self) -> list[Section]:
        return self.sections[MOST_CLUSTERS_IN_FULL:]

    @property
    def headline(self) -> str:
        if not self.sections:
            return "Nothing new to tell"
        alone = len(self.sections) == 1
        where = self.sections[0].cluster if alone else count(len(self.sections), "cluster")
        parts = self._about_findings()
        for words, clusters in (
            ("without fresh data", sum(bool(section.trouble) for section in self.sections)),
            ("read again", sum(section.recovered for section in self.sections)),
        ):
            parts += [words if alone else f"{clusters} {words}"] if clusters else []
        return f"{where}: {', '.join(parts)}"

    def _about_findings(self) -> list[str]:
        total = add_up([section.counts for section in self.sections])
        new = sum(section.new for section in self.sections)
        resolved = sum(section.resolved for section in self.sections)
        if all(section.is_first for section in self.sections):
            return ["first summary", str(total) if total.total else "nothing to fix"]
        if self.subscription.terms.is_digest:
            parts = [str(total)] * bool(total.total) + [f"{new:,} new or worse"] * bool(new)
        elif total.total == 1 and (items := [step.item for each in self.sections for step in each.steps]):
            parts = [f"{item.title} in {item.subject} ({item.severity})" for item in items]
        else:
            parts = [f"{total} new or worse"] * bool(total.total)
        return parts + [f"{resolved:,} resolved"] * bool(resolved)

    def as_message(self) -> Message:
        leave = unsubscribe_link(self.subscription) if self.subscription.user else ""
        context = {"report": self, "unsubscribe_link": leave, "settings_link": public_link("digest")}
        text, html = (render_to_string(f"mail/report.{suffix}", context) for suffix in ("txt", "html"))
        return Message(f"[Guardrails] {self.headline}", text, html, leave)


def compose(subscription: Subscription) -> Report:
    changes = changes_for(subscription)
    news = [(each, _counts(subscription, each)) for each in changes if _is_news(subscription, each)]
    news.sort(key=lambda pair: (not pair[0].trouble, -pair[1].critical, -pair[1].warning))
    picks = {each.cluster.pk: _pick(subscription, each) for each, _ in news[:MOST_CLUSTERS_IN_FULL]}
    named = (each.pk for pick in picks.values() for each in pick.leaders + pick.others[:MOST_LINES])
    rows = Finding.objects.in_bulk(list(named))
    sections = [
        _section(subscription, each, counts, picks.get(each.cluster.pk), rows) for each, counts in news
    ]
    return Report(subscription, sections, as_told(changes))


def _is_news(subscription: Subscription, changes: Changes) -> bool:
    if changes.new or changes.resolved or changes.before.trouble != changes.after.trouble:
        return True
    if subscription.terms.is_digest:
        # A dump never changes and the demo is made up, so their standing findings aren't worth repeating.
        return bool(changes.trouble or (changes.standing and changes.cluster.origin == Cluster.Origin.LIVE))
    return changes.is_first and changes.cluster.created_at > subscription.created_at


def _subjects(subscription: Subscription, changes: Changes) -> list[Standing]:
    return changes.standing if subscription.terms.is_digest else changes.new


def _counts(subscription: Subscription, changes: Changes) -> Counts:
    tally = Counter(each.severity for each in _subjects(subscription, changes))
    return Counts(**{str(severity): tally[severity] for severity in Severity})


class _Pick(NamedTuple):
    """What is told of a cluster that is described in full."""

    subjects: list[Standing]
    leaders: list[Standing]
    others: list[Standing]


def _pick(subscription: Subscription, changes: Changes) -> _Pick:
    subjects = _subjects(subscription, changes)
    leaders = _worst_of_each_check(subjects)
    new = [] if changes.is_first else changes.new
    return _Pick(subjects, leaders, [each for each in new if each not in leaders])


def _section(
    subscription: Subscription, changes: Changes, counts: Counts, pick: _Pick | None, rows: dict[int, Finding]
) -> Section:
    cluster, new = changes.cluster, [] if changes.is_first else changes.new
    subjects, leaders, others = pick or _Pick([], [], [])
    by_check, new_ids = Counter(each.check_name for each in subjects), {each.pk for each in new}
    steps = []
    for each in leaders:
        finding, known = rows[each.pk], (changes.before.findings or {}).get(each.pk)
        change = "" if each.pk not in new_ids else "worse" if known else "new"
        similar = by_check[each.check_name] - 1
        steps.append(Step(_item(cluster, finding), finding.message, finding.next_step, change, similar))
    may_read_polls = pick and changes.trouble and coverage.covers_whole(subscription, cluster)
    return Section(
        cluster=cluster.name,
        is_demo=cluster.origin == Cluster.Origin.DEMO,
        link=public_link("findings", cluster.name),
        is_first=changes.is_first,
        counts=counts,
        trouble=changes.trouble,
        trouble_step=trouble.advice_for(cluster) if may_read_polls else "",
        recovered=changes.recovered,
        steps=steps,
        new=len(new),
        other_new=[_item(cluster, rows[each.pk]) for each in others[:MOST_LINES]],
        unlisted_new=len(others[MOST_LINES:]),
        resolved=len(changes.resolved),
        some_resolved=[_item(cluster, finding) for finding in changes.resolved[:MOST_LINES]],
    )


def _worst_of_each_check(findings: list[Standing]) -> list[Standing]:
    """So that hundreds of one kind don't bury one of another."""
    worst: dict[str, Standing] = {}
    for finding in findings:
        worst.setdefault(finding.check_name, finding)
    return list(worst.values())[:MOST_STEPS]


def _item(cluster: Cluster, finding: Finding) -> Item:
    within = "" if finding.kind == "Namespace" else finding.namespace
    return Item(
        severity=str(Severity(finding.severity)),
        title=check_title(finding.check_name),
        subject="/".join(filter(None, (within, finding.name))),
        link=public_link("finding", cluster.name, finding.pk),
    )
