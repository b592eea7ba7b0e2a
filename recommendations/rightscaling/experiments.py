"""One-shot plans. Each is a job, and is deleted with it. Pages and endpoints both come through here."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import msgspec
from django.db.models import Q, QuerySet
from django.http import Http404

from monitoring.errors import InputError
from monitoring.jobs.queue import ask
from monitoring.models import Cluster, Job, User
from monitoring.models.job import State
from recommendations.models import HourlyPlan, Scenario
from recommendations.planners.rightscale.plan import Rightscaling
from recommendations.rightscaling import DEFAULT, EXPERIMENT, scenarios
from recommendations.rightscaling.results import Outcome, Result
from recommendations.rightscaling.setups import Question, Setup

MAX_PENDING = 10  # for one person
MAX_COMPARED = 6
LISTED = 100
_FIGURES = ("summary", "nodes", "usd_per_month", "saving_usd_per_month")


class Entry(msgspec.Struct, frozen=True):
    """An experiment without its plan. The figures are None until it is done."""

    id: int  # also that of its job
    name: str
    changes: list[str]
    state: State
    progress: float
    error: str
    finished_at: datetime | None
    summary: str | None
    nodes: int | None
    usd_per_month: float | None
    saving_usd_per_month: float | None


class Experiment(Entry, frozen=True):
    outcome: Outcome | None


class Column(msgspec.Struct, frozen=True):
    """One side of a comparison."""

    id: int | None  # None for the default scenario
    name: str
    changes: list[str]
    result: Result


def start(user: User, cluster: Cluster | None, question: Question) -> Job:
    """With no cluster, for one that doesn't exist yet."""
    setup = question.setup(user)
    if cluster is None and not setup.additions:
        raise InputError("Pick a service, or give runtimes or manifests.")
    pending = Job.objects.filter(~Q(lease=None, due_at=None), kind=EXPERIMENT, requested_by=user)
    if pending.count() >= MAX_PENDING:
        raise InputError(f"You have {MAX_PENDING} experiments under way. Wait for one, or cancel one.")
    return queue(cluster, question.name.strip(), setup, user)


def queue(cluster: Cluster | None, name: str, setup: Setup, by: User | None) -> Job:
    return ask(EXPERIMENT, cluster, {"name": name, "setup": msgspec.to_builtins(setup)}, by=by)


def _visible(user: User, cluster: Cluster | None) -> QuerySet[Job]:
    return Job.objects.visible_to(user).filter(kind=EXPERIMENT, cluster=cluster)


def job_of(user: User, cluster: Cluster | None, pk: int) -> Job:
    if (job := _visible(user, cluster).filter(pk=pk).first()) is None:
        raise Http404("There is no such experiment. They are kept for a week.")
    return job


def setup_of(job: Job) -> Setup:
    return msgspec.convert(job.arguments["setup"], Setup)


def _fields(job: Job) -> tuple[int, str, list[str], State, float, str, datetime | None]:
    name = job.arguments["name"] or f"Experiment {job.pk}"
    return job.pk, name, setup_of(job).described(), job.state, job.progress, job.error, job.finished_at


def entries(user: User, cluster: Cluster | None) -> list[Entry]:
    """The latest first."""
    jobs = _visible(user, cluster).order_by("-pk")[:LISTED]
    paths = (f"result__results__requests__{figure}" for figure in _FIGURES)
    figures = {pk: rest for pk, *rest in jobs.values_list("pk", *paths)}
    return [Entry(*_fields(job), *figures[job.pk]) for job in jobs.defer("result") if job.pk in figures]


def read(job: Job) -> Experiment:
    outcome = msgspec.convert(job.result, Outcome) if job.result else None
    figures: dict[str, Any] = {name: getattr(outcome.main, name) if outcome else None for name in _FIGURES}
    return Experiment(*_fields(job), outcome=outcome, **figures)


def compare(user: User, cluster: Cluster | None, ids: Sequence[int]) -> list[Column]:
    """Led by the default scenario's last plan, which like theirs is for one snapshot."""
    if len(ids := list(dict.fromkeys(ids))) > MAX_COMPARED:
        raise InputError(f"Compare at most {MAX_COMPARED} experiments.")
    chosen = (read(job_of(user, cluster, pk)) for pk in ids)
    columns = [Column(one.id, one.name, one.changes, one.outcome.main) for one in chosen if one.outcome]
    default = Scenario.objects.visible_to(user).filter(cluster=cluster, name=DEFAULT)
    if last := HourlyPlan.objects.filter(scenario__in=default).select_related("scenario").last():
        result = Result.of(msgspec.convert(last.payload, Rightscaling).plan)
        columns.insert(0, Column(None, "Default plan", scenarios.setup_of(last.scenario).described(), result))
    return columns
