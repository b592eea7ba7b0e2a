"""The hourly plans, and experiments."""

from datetime import timedelta

import msgspec
from django.db import transaction
from django.utils import timezone

from monitoring.collecting import snapshots
from monitoring.errors import ExplainedError
from monitoring.jobs.running import Run
from recommendations.models import Recommendation, Scenario
from recommendations.rightscaling import DEFAULT, PLANNER, scenarios
from recommendations.rightscaling.cautious import CautiousPlanner
from recommendations.rightscaling.planning import Planning, stage, variants_of
from recommendations.rightscaling.results import Outcome
from recommendations.rightscaling.setups import Setup

SHORTEST_GAP = timedelta(minutes=55)  # between the plans of a cluster that is polled more often than hourly


def hourly(run: Run) -> None:
    """A poll queues the default scenario, and that queues the others."""
    name, stored = run.arguments.get("scenario", DEFAULT), run.cluster.scenarios
    scenario = stored.get_or_create(name=name)[0] if name == DEFAULT else stored.filter(name=name).first()
    try:
        if scenario:
            _plan(run, scenario)
    finally:
        for other in stored.exclude(name=DEFAULT) if name == DEFAULT else ():
            scenarios.replan(other)


def _plan(run: Run, scenario: Scenario) -> None:
    try:
        planning = Planning(run.cluster, scenarios.setup_of(scenario))
        if not _is_recent(run, scenario, planning):
            _publish(run, scenario, _advice(CautiousPlanner(run, scenario, planning).outcome(), scenario))
    except ExplainedError as error:
        summary = f"No plan: {str(error).rstrip('.')}."
        declined = {"status": Recommendation.Status.DECLINED, "summary": summary, "payload": {}}
        _publish(
            run, scenario, declined | {"saving_usd_per_month": None, "inputs_at": run.cluster.observed_at}
        )


def _is_recent(run: Run, scenario: Scenario, planning: Planning) -> bool:
    if run.job.awaited or (run.cluster.poll_interval or SHORTEST_GAP) >= SHORTEST_GAP:
        return False
    made = scenario.plans.filter(terms=planning.terms, prices=planning.prices)
    return made.filter(taken_at__gt=timezone.now() - SHORTEST_GAP).exists()


def _advice(outcome: Outcome, scenario: Scenario) -> dict[str, object]:
    keep = outcome.main.plan.verdict == "keep"
    # Scenarios are alternatives to the default plan, so their savings must not be added to its own.
    counted = scenario.name == DEFAULT and not keep and outcome.main.plan.saving > 0
    return {
        "status": Recommendation.Status.DONE if keep else Recommendation.Status.OPEN,
        "summary": outcome.summary,
        "payload": msgspec.to_builtins(outcome),
        "saving_usd_per_month": outcome.main.saving_usd_per_month if counted else None,
        "inputs_at": outcome.inputs_at,
    }


@transaction.atomic
def _publish(run: Run, scenario: Scenario, fields: dict[str, object]) -> None:
    run.confirm()
    run.cluster.recommendations.update_or_create(
        planner=PLANNER, aspect=scenario.name, defaults=fields | {"updated_at": timezone.now()}
    )


def experiment(run: Run) -> Outcome:
    cluster = run.job.cluster
    planning = Planning(cluster, msgspec.convert(run.arguments["setup"], Setup))
    snapshot = snapshots.latest(cluster) if cluster else None
    made = planning.plan(snapshot, stage(run, 0, 1))
    run.confirm()
    return planning.outcome(variants_of(made), snapshot)
