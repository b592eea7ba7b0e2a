"""What to fix first in a cluster and across the fleet. Pages and the API both read these."""

from collections import Counter, defaultdict
from dataclasses import dataclass, fields
from datetime import datetime

from django.db.models import Case, Count, F, When, Window
from django.db.models.functions import RowNumber
from django.utils.module_loading import import_string

from monitoring import registry
from monitoring.accounts.roles import audiences
from monitoring.checks.base import Severity
from monitoring.kube.wording import count
from monitoring.models import CheckRun, Cluster, Finding, User
from monitoring.models.finding import FindingQuerySet
from monitoring.web.load import Load, cluster_loads

EXAMPLES = 3
METRICS_KINDS = {"NodeMetrics", "PodMetrics"}
# Most clusters lack several of the optional kinds, so absence is worth a mention only for these.
EXPECTED_KINDS = {"Node", "Pod", "PodDisruptionBudget"}


@dataclass(frozen=True)
class Counts:
    critical: int = 0
    warning: int = 0
    info: int = 0

    @property
    def total(self) -> int:
        return self.critical + self.warning + self.info

    @property
    def worst(self) -> str:
        return "critical" if self.critical else "warning" if self.warning else "info" if self.info else ""

    def __str__(self) -> str:
        parts = [count(self.critical, "critical finding")] if self.critical else []
        parts += [count(self.warning, "warning")] if self.warning else []
        return " and ".join(parts) or count(self.info, "minor finding")


@dataclass(frozen=True)
class Example:
    id: int
    severity: str
    namespace: str
    kind: str
    name: str
    aspect: str
    message: str
    next_step: str


@dataclass(frozen=True)
class Problem:
    """One check's open findings, so that hundreds of one kind don't bury one of another."""

    check: str
    title: str
    counts: Counts
    worst: list[Example]

    @property
    def more(self) -> int:
        return self.counts.total - len(self.worst)

    @property
    def runners_up(self) -> list[tuple[int, str]]:
        """The ids and names of all examples but the first, told apart where names repeat."""
        names = Counter(example.name for example in self.worst)
        return [
            (
                other.id,
                other.name + (f" ({other.aspect or other.namespace})" if names[other.name] > 1 else ""),
            )
            for other in self.worst[1:]
        ]


@dataclass(frozen=True)
class Unjudged:
    check: str
    title: str
    wholly: bool
    subjects: int | None  # how many, for those who may see the whole cluster
    missing: str


@dataclass(frozen=True)
class Headline:
    page: str
    title: str
    text: str


@dataclass(frozen=True)
class Overview:
    answer: str
    counts: Counts
    snoozed: int
    problems: list[Problem]  # worst first
    advice: list[Headline]
    passed: list[str]  # titles of the checks that judged everything and found nothing
    unjudged: list[Unjudged]
    missing_data: list[str]
    load: Load


@dataclass(frozen=True)
class FleetMember:
    name: str
    origin: str
    version: str
    polled_at: datetime | None
    stale: bool
    failing: bool
    counts: Counts
    worst: Example | None
    load: Load


@dataclass(frozen=True)
class Fleet:
    answer: str
    counts: Counts
    clusters: list[FleetMember]  # worst first, and the demo last


def check_title(name: str) -> str:
    check = registry.checks().get(name)
    return check.title if check else name


def count_by(findings: FindingQuerySet, field: str) -> defaultdict[object, Counts]:
    levels: dict[object, dict[str, int]] = defaultdict(dict)
    for key, level, number in findings.order_by().values_list(field, "severity").annotate(Count("pk")):
        levels[key][str(Severity(level))] = number
    return defaultdict(Counts, {key: Counts(**numbers) for key, numbers in levels.items()})


def add_up(counts: list[Counts]) -> Counts:
    return Counts(**sum((Counter(vars(part)) for part in counts), Counter()))


def order_to_fix() -> tuple[str | Case, ...]:
    """Within a severity the checks' order decides: an overloaded node hurts now, a wide limit only might."""
    checks = registry.checks()
    place = Case(*(When(check_name=name, then=n) for n, name in enumerate(checks)), default=len(checks))
    return "-severity", place, "-harm", "pk"


def _worst_by(findings: FindingQuerySet, field: str, limit: int) -> dict[object, list[Example]]:
    """The worst findings for each value of the field, in the order to fix them."""
    order = order_to_fix()
    ranked = findings.annotate(rank=Window(RowNumber(), partition_by=F(field), order_by=order))
    leaders = Finding.objects.filter(pk__in=ranked.filter(rank__lte=limit).values("pk"))
    rows = leaders.order_by(*order)
    groups = defaultdict(list)
    for key, pk, level, *rest in rows.values_list(field, *(each.name for each in fields(Example))):
        groups[key].append(Example(pk, str(Severity(level)), *rest))
    return groups


def missing_data(cluster: Cluster) -> list[str]:
    notes = []
    if cluster.only_namespaces is not None:
        source = "dump holds" if cluster.origin == "import" else "credentials see"
        notes.append(f"The {source} only some namespaces, so node totals are unavailable.")
    if lacking := METRICS_KINDS & cluster.gaps.keys():
        whose = "Usage" if lacking == METRICS_KINDS else f"{lacking.pop().removesuffix('Metrics')} usage"
        cause = (
            "the dump holds no metrics" if cluster.origin == "import" else "metrics.k8s.io gave no readings"
        )
        notes.append(f"{whose} is unknown: {cause}. Checks of requests and limits don't need it.")
    kinds = defaultdict(list)
    for kind, gap in sorted(cluster.gaps.items()):
        if kind not in METRICS_KINDS and (gap["cause"] != "absent" or kind in EXPECTED_KINDS):
            kinds[gap["cause"]].append(kind)
    causes = {"forbidden": "The credentials may not list", "failed": "Could not read", "absent": "No data on"}
    return notes + [f"{causes[cause]}: {', '.join(names)}." for cause, names in kinds.items()]


def _advice(user: User, cluster: Cluster) -> list[Headline]:
    titles = {item.url_name: item.title for area in registry.areas() for item in area.menu}
    sources = (entry for area in registry.areas() for entry in area.headlines.items())
    texts = ((page, import_string(path)(user, cluster)) for page, path in sources)
    return [Headline(page, titles[page], text) for page, text in texts if text]


def _answer(cluster: Cluster, counts: Counts, problems: list[Problem], unjudged: list[Unjudged]) -> str:
    if cluster.polled_at is None:
        return "This cluster has not been read yet."
    if counts.critical or counts.warning:
        first = problems[0]
        return f"{counts}. Start with {first.worst[0].name} ({first.title[0].lower()}{first.title[1:]})."
    calm = f"Nothing urgent: {counts}" if counts.info else "No open findings"
    return f"{calm}, but {count(len(unjudged), 'check')} lacked data." if unjudged else f"{calm}."


def cluster_overview(user: User, cluster: Cluster) -> Overview:
    visible = Finding.objects.visible_to(user).filter(cluster=cluster)
    findings = visible.with_status("open")
    counts = count_by(findings, "check_name")
    problems = [
        Problem(str(name), check_title(str(name)), counts[name], examples)
        for name, examples in _worst_by(findings, "check_name", EXAMPLES).items()
    ]
    checks = registry.checks()
    runs = CheckRun.objects.filter(cluster=cluster, check_name__in=checks).order_by("check_name")
    runs_on = [run for run in runs if cluster.settings_of(checks[run.check_name]).enabled]
    whole = "cluster" in audiences(user, cluster)
    unjudged = [
        Unjudged(
            run.check_name,
            check_title(run.check_name),
            not run.judged,
            run.unknown if whole else None,
            run.missing,
        )
        for run in runs_on
        if not run.judged or run.unknown
    ]
    snoozed = count_by(visible.with_status("snoozed"), "check_name")
    troubled = {*counts, *snoozed, *(entry.check for entry in unjudged)}
    # A tenant doesn't see every finding, so for them a check's silence proves nothing.
    passed = [check_title(run.check_name) for run in runs_on if whole and run.check_name not in troubled]
    total = add_up(list(counts.values()))
    return Overview(
        answer=_answer(cluster, total, problems, unjudged),
        counts=total,
        snoozed=add_up(list(snoozed.values())).total,
        problems=problems,
        advice=_advice(user, cluster),
        passed=passed,
        unjudged=unjudged,
        missing_data=missing_data(cluster),
        load=cluster_loads(user, [cluster])[cluster.pk],
    )


def _fleet_answer(members: list[FleetMember], total: Counts) -> str:
    if not members:
        return "No clusters yet."
    troubled = [member for member in members if member.counts.critical or member.counts.warning]
    if not troubled:
        answer = "No critical findings or warnings."
    elif len(members) == 1:
        answer = f"{members[0].name} has {total}."
    else:
        answer = f"{total} in {len(troubled)} of {len(members)} clusters. Start with {troubled[0].name}."
    behind = sum(member.stale or member.failing or member.polled_at is None for member in members)
    return f"{answer} Fresh data is lacking for {count(behind, 'cluster')}." if behind else answer


def that_count(members: list[FleetMember]) -> list[FleetMember]:
    """Once there is a real cluster, the demo's made-up troubles must not outrank its own."""
    return [member for member in members if member.origin != "demo"] or members


def fleet_overview(user: User) -> Fleet:
    clusters = list(Cluster.objects.visible_to(user))
    findings = Finding.objects.visible_to(user).with_status("open")
    counts, worst = count_by(findings, "cluster"), _worst_by(findings, "cluster", 1)
    loads = cluster_loads(user, clusters)
    members = [
        FleetMember(
            name=cluster.name,
            origin=cluster.origin,
            version=cluster.version,
            polled_at=cluster.polled_at,
            stale=cluster.is_stale,
            failing=bool(cluster.error),
            counts=counts[cluster.pk],
            worst=worst[cluster.pk][0] if cluster.pk in worst else None,
            load=loads[cluster.pk],
        )
        for cluster in clusters
    ]
    members.sort(key=lambda each: (each.origin == "demo", -each.counts.critical, -each.counts.warning))
    counted = that_count(members)
    total = add_up([member.counts for member in counted])
    return Fleet(_fleet_answer(counted, total), total, members)
