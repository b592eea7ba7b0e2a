"""Scenarios, and reading their cautious plans. Pages and endpoints both come through here."""

from datetime import datetime
from typing import Annotated

import msgspec
from django.db import transaction
from django.http import Http404
from msgspec import Meta

from monitoring.errors import InputError
from monitoring.jobs.queue import enqueue, job_key
from monitoring.models import Cluster, Job, User
from recommendations.models import Recommendation, Scenario
from recommendations.planners.rightscale.options import DEFAULT_OPTIONS, Options
from recommendations.prices.estimates import HOURS_PER_MONTH
from recommendations.pricing.lists import checked_name
from recommendations.rightscaling import DEFAULT, PLANNER
from recommendations.rightscaling.results import Outcome
from recommendations.rightscaling.setups import Setup

MAX_SCENARIOS = 10  # besides the default; each costs a plan an hour
MAX_WINDOW_DAYS = 30  # snapshots are kept no longer
NOT_YET = "There is no plan yet. One is made after every poll."


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    options: Options = DEFAULT_OPTIONS
    window_days: Annotated[int, Meta(ge=1, le=MAX_WINDOW_DAYS)] = 7


class Summary(msgspec.Struct, frozen=True):
    name: str
    options: Options
    window_days: int
    changes: list[str]  # from the defaults, with prices and added workloads
    summary: str


class Point(msgspec.Struct, frozen=True):
    """One hour's plan, for that snapshot alone."""

    hour: datetime
    usd_per_month: float
    current_usd_per_month: float
    saving_usd_per_month: float


def setup_of(scenario: Scenario) -> Setup:
    return msgspec.convert(scenario.setup, Setup)


def visible_scenarios(user: User, cluster: Cluster) -> dict[str, Scenario]:
    """The default comes first, and is there before it is first stored."""
    stored = Scenario.objects.visible_to(user).filter(cluster=cluster)
    return {DEFAULT: Scenario(cluster=cluster, name=DEFAULT)} | {row.name: row for row in stored}


def scenario_named(user: User, cluster: Cluster, name: str | None) -> Scenario:
    if (scenario := visible_scenarios(user, cluster).get(name or DEFAULT)) is None:
        raise Http404("There is no such scenario.")
    return scenario


def summaries(user: User, cluster: Cluster) -> list[Summary]:
    plans = Recommendation.objects.visible_to(user).filter(cluster=cluster, planner=PLANNER)
    said = dict(plans.values_list("aspect", "summary"))
    setups = {name: setup_of(scenario) for name, scenario in visible_scenarios(user, cluster).items()}
    return [
        Summary(name, setup.options, setup.window_days, setup.described(), said.get(name, NOT_YET))
        for name, setup in setups.items()
    ]


def cautious_plan(user: User, scenario: Scenario) -> tuple[Outcome | None, str]:
    """With its summary, or the reason why there is none."""
    plans = Recommendation.objects.visible_to(user).filter(cluster=scenario.cluster_id, planner=PLANNER)
    row = plans.filter(aspect=scenario.name).first()
    return (row.read(Outcome) if row.payload else None, row.summary) if row else (None, NOT_YET)


def history(scenario: Scenario) -> list[Point]:
    rows = scenario.plans.values_list("hour", "hourly_cost", "current_hourly_cost") if scenario.pk else ()
    return [
        Point(hour, cost * HOURS_PER_MONTH, current * HOURS_PER_MONTH, (current - cost) * HOURS_PER_MONTH)
        for hour, cost, current in rows
    ]


def _part(scenario: Scenario) -> str:
    return "" if scenario.name == DEFAULT else scenario.name


def job_of(user: User, scenario: Scenario) -> Job | None:
    return (
        Job.objects.visible_to(user)
        .filter(key=job_key(PLANNER, scenario.cluster_id, _part(scenario)))
        .first()
    )


def replan(scenario: Scenario, by: User | None = None) -> Job:
    return enqueue(PLANNER, scenario.cluster, {"scenario": scenario.name}, part=_part(scenario), by=by)


@transaction.atomic
def create(cluster: Cluster, name: str, setup: Setup, by: User | None) -> Scenario:
    cluster.lock()
    others = cluster.scenarios.exclude(name=DEFAULT)
    if checked_name(name) == DEFAULT or others.filter(name=name).exists():
        raise InputError(f"There already is a scenario called {name}.")
    if others.count() >= MAX_SCENARIOS:
        raise InputError(f"A cluster can have {MAX_SCENARIOS} scenarios. Delete one first.")
    scenario = cluster.scenarios.create(name=name, setup=msgspec.to_builtins(setup))
    replan(scenario, by)
    return scenario


@transaction.atomic
def change(scenario: Scenario, settings: Settings, by: User) -> None:
    setup = msgspec.structs.replace(setup_of(scenario), **msgspec.structs.asdict(settings))
    scenario.cluster.scenarios.update_or_create(
        name=scenario.name, defaults={"setup": msgspec.to_builtins(setup)}
    )
    replan(scenario, by)


@transaction.atomic
def remove(scenario: Scenario) -> None:
    if scenario.name == DEFAULT:
        raise InputError("The default scenario can't be deleted.")
    # Without its row, a running job stops at its next step and publishes nothing.
    Job.objects.filter(key=job_key(PLANNER, scenario.cluster_id, scenario.name)).delete()
    scenario.cluster.recommendations.filter(planner=PLANNER, aspect=scenario.name).delete()
    scenario.delete()


def headline(user: User, cluster: Cluster) -> str:
    plans = Recommendation.objects.visible_to(user).filter(cluster=cluster, planner=PLANNER, aspect=DEFAULT)
    return (
        plans.exclude(status=Recommendation.Status.DECLINED).values_list("summary", flat=True).first() or ""
    )
