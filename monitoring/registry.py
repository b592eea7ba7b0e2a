"""How the site tells the lower layers which checks, jobs and pages exist."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Literal

from django.conf import settings
from django.utils.module_loading import import_string

from monitoring.checks.base import Check

if TYPE_CHECKING:
    from monitoring.models import Cluster

Queue = Literal["sample", "collect", "plan", "act", "notify"]


@dataclass(frozen=True)
class JobKind:
    name: str
    title: str
    function: str  # dotted path of `(Run) -> JSON result or None`, imported only when it runs
    queue: Queue
    deadline: timedelta = timedelta(minutes=10)
    every: timedelta | None = None  # recurs for the whole site
    # Recurs for each cluster to which this gives an interval.
    every_for: "Callable[[Cluster], timedelta | None] | None" = None
    by_the_clock: bool = False  # once in each interval of the clock, so that one late turn delays no other
    at_once: int | None = None  # how many may run on the whole site
    after_poll: bool = False  # queued for a cluster whenever a snapshot is published


@dataclass(frozen=True)
class MenuItem:
    title: str
    url_name: str
    section: Literal["Observe", "Advise", "Plan", "Manage", "Site"]  # all but Site take a cluster's name
    # Who sees it: any grant, a grant on the whole cluster, or an admin (of the site, under Site).
    audience: Literal["tenant", "cluster", "admin"] = "tenant"


@dataclass(frozen=True)
class Area:
    """One part of the product. Code is named by dotted path, so that a command imports only what it runs."""

    checks: Sequence[Check[Any]] = ()
    jobs: Sequence[JobKind] = ()
    facts: Mapping[type, str] = field(default_factory=dict)  # `(Cluster, Snapshot) -> fact or None`
    menu: Sequence[MenuItem] = ()
    # By a menu item's URL name: `(User, Cluster) -> str`, its advice in a sentence for the cluster overview.
    headlines: Mapping[str, str] = field(default_factory=dict)
    pages: Sequence[str] = ()  # modules with `urlpatterns`, served from the root
    api: Sequence[str] = ()  # modules with `urlpatterns`, served under /api/v1/
    demo: Sequence[str] = ()  # `(Cluster) -> None`, run before the demo's first snapshot is published


def areas() -> Sequence[Area]:
    listed: Sequence[Area] = import_string(settings.GUARDRAILS_AREAS)
    return listed


def checks() -> dict[str, Check[Any]]:
    return {check.name: check for area in areas() for check in area.checks}


def job_kinds() -> dict[str, JobKind]:
    return {kind.name: kind for area in areas() for kind in area.jobs}


def fact_loaders() -> dict[type, str]:
    return {kind: path for area in areas() for kind, path in area.facts.items()}
