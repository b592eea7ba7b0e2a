"""What one user's digest says: what to do first, and what has changed since the last one."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Max, Q
from django.template.loader import render_to_string
from django.utils import timezone

from monitoring.alerts.delivery import Message, public_link
from monitoring.checks.base import Severity
from monitoring.kube.wording import count, duration
from monitoring.models import Cluster, DigestMark, Finding, FindingEvent, User
from monitoring.web.overview import Counts, Example, add_up, check_title, cluster_overview

MOST_STEPS = 5
MOST_CHANGES = 8
Change = FindingEvent.Change


@dataclass(frozen=True)
class Item:
    severity: str
    title: str
    subject: str
    message: str
    next_step: str
    link: str
    similar: int = 0  # the check's other open findings
    is_new: bool = False


@dataclass(frozen=True)
class Section:
    cluster: str
    is_demo: bool
    link: str
    counts: Counts
    trouble: str  # why the figures may be out of date
    steps: list[Item]
    other_new: list[Item]
    new: int  # opened or worse, and still open
    resolved: int

    @property
    def unlisted_new(self) -> int:
        return self.new - len(self.other_new) - sum(step.is_new for step in self.steps)


@dataclass(frozen=True)
class Digest:
    sections: list[Section]  # worst first
    last_event_id: int

    @property
    def headline(self) -> str:
        if not self.sections:
            return "Nothing needs your attention"
        total = add_up([section.counts for section in self.sections])
        new = sum(section.new for section in self.sections)
        behind = sum(bool(section.trouble) for section in self.sections)
        parts = [str(total) if total.critical or total.warning else "nothing urgent"]
        parts += [f"{new:,} new or worse"] if new else []
        parts += [f"{count(behind, 'cluster')} without fresh data"] if behind else []
        where = self.sections[0].cluster if len(self.sections) == 1 else count(len(self.sections), "cluster")
        return f"{where}: {', '.join(parts)}"

    def as_message(self) -> Message:
        context = {"digest": self, "settings_link": public_link("digest")}
        text, html = (render_to_string(f"mail/digest.{suffix}", context) for suffix in ("txt", "html"))
        return Message(f"[Guardrails] {self.headline}", text, html)


def compose(user: User) -> Digest:
    """It has no sections when there is nothing to tell."""
    last_event_id = FindingEvent.objects.aggregate(last=Max("pk", default=0))["last"]
    mark = DigestMark.objects.filter(user=user).first()
    unseen = Q(pk__gt=mark.last_event_id) if mark else Q(at__gte=timezone.now() - timedelta(days=1))
    unseen &= Q(pk__lte=last_event_id)
    clusters = list(Cluster.objects.visible_to(user))
    real = [cluster for cluster in clusters if cluster.origin != Cluster.Origin.DEMO]
    sections = [section for cluster in real or clusters if (section := _section(user, cluster, unseen))]
    sections.sort(
        key=lambda section: (not section.trouble, -section.counts.critical, -section.counts.warning)
    )
    return Digest(sections, last_event_id)


def _section(user: User, cluster: Cluster, unseen: Q) -> Section | None:
    findings = Finding.objects.visible_to(user).filter(cluster=cluster, severity__gte=Severity.WARNING)
    events = FindingEvent.objects.filter(unseen)
    worsened = events.filter(change__in=[Change.OPENED, Change.WORSE]).values("finding")
    new = findings.with_status("open").filter(pk__in=worsened).worst_first()
    new_ids = set(new.values_list("pk", flat=True))
    cleared = events.filter(change=Change.RESOLVED).values("finding")
    resolved = findings.with_status("resolved").filter(pk__in=cleared).count()
    overview, trouble = cluster_overview(user, cluster), _trouble(cluster)
    urgent = [problem for problem in overview.problems if problem.counts.worst != "info"][:MOST_STEPS]
    # A dump never changes and the demo is made up, so their standing findings aren't worth a daily mail.
    if not (new_ids or resolved or trouble or (urgent and cluster.origin == Cluster.Origin.LIVE)):
        return None
    others = new.exclude(pk__in=[problem.worst[0].id for problem in urgent])[:MOST_CHANGES]
    return Section(
        cluster=cluster.name,
        is_demo=cluster.origin == Cluster.Origin.DEMO,
        link=public_link("findings", cluster.name),
        counts=overview.counts,
        trouble=trouble,
        steps=[
            _item(
                cluster,
                problem.check,
                problem.worst[0],
                problem.counts.total - 1,
                problem.worst[0].id in new_ids,
            )
            for problem in urgent
        ],
        other_new=[_item(cluster, finding.check_name, finding) for finding in others],
        new=len(new_ids),
        resolved=resolved,
    )


def _item(
    cluster: Cluster, check: str, finding: Finding | Example, similar: int = 0, is_new: bool = False
) -> Item:
    severity = finding.severity if isinstance(finding, Example) else str(Severity(finding.severity))
    subject = "/".join(filter(None, (finding.namespace, finding.name)))
    link = public_link("finding", cluster.name, finding.id)
    return Item(
        severity, check_title(check), subject, finding.message, finding.next_step, link, similar, is_new
    )


def _trouble(cluster: Cluster) -> str:
    # The poll's own error is left to the poll history, which tenants can't read.
    if not (cluster.error or cluster.is_stale):
        return ""
    cause = "Its last poll failed" if cluster.error else "It is not being polled"
    if cluster.polled_at is None:
        return f"{cause}, and it has never been read."
    return f"{cause}, so these findings are {duration(timezone.now() - cluster.polled_at)} old."
