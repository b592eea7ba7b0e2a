"""The jobs that run the simulator on a cluster's latest snapshot."""

from collections.abc import Callable
from typing import TypeVar, get_args

import msgspec
from django.db import transaction
from django.utils import timezone

from monitoring.collecting import snapshots
from monitoring.jobs.running import Run
from monitoring.kube.snapshot import Snapshot
from monitoring.models import Cluster
from recommendations.models import Recommendation
from recommendations.planners.fit.answer import FitAnswer
from recommendations.planners.fit.planner import will_it_fit
from recommendations.planners.fit.question import Size
from recommendations.planners.loss.planner import assess_losses
from recommendations.planners.loss.report import LossReport
from recommendations.planners.placing.afresh import compare_policies
from recommendations.planners.placing.pending import diagnose_pending, diagnose_pod
from recommendations.planners.placing.reports import Comparison, Diagnosis, PendingReport
from recommendations.planners.rebalance.plan import Basis, RebalanceOptions, RebalancePlan
from recommendations.planners.rebalance.planner import plan_rebalance
from recommendations.scheduler.policies import Policies
from recommendations.scheduling.answers import Dated, fit_question
from recommendations.scheduling.settings import policies_of, rebalance_options_of

T = TypeVar("T")


def _answer(run: Run, planner: Callable[[Snapshot, Policies], T]) -> Dated[T]:
    run.progress(0.1, "Opening the snapshot")
    snapshot = snapshots.latest(run.cluster)
    run.progress(0.4, "Simulating the scheduler")
    return Dated(planner(snapshot, policies_of(run.cluster)), snapshot.at)


def rebalance(run: Run) -> None:
    options = rebalance_options_of(run.cluster)
    variants = [msgspec.structs.replace(options, by=basis) for basis in get_args(Basis)]
    plans = _answer(run, lambda snapshot, policies: [plan_rebalance(snapshot, o, policies) for o in variants])
    with transaction.atomic():
        run.confirm()
        for plan in plans.answer:
            Recommendation.objects.update_or_create(
                cluster=run.cluster,
                planner="rebalance",
                aspect=plan.options.by,
                defaults={
                    "status": _status(plan),
                    "summary": plan.summary,
                    "payload": msgspec.to_builtins(plan),
                    "inputs_at": plans.inputs_at,
                    "updated_at": timezone.now(),
                },
            )


def _status(plan: RebalancePlan) -> Recommendation.Status:
    if plan.moves:
        return Recommendation.Status.OPEN
    return Recommendation.Status.DECLINED if plan.declined or plan.unfixed else Recommendation.Status.DONE


def rebalance_once(run: Run) -> Dated[RebalancePlan]:
    options = msgspec.convert(run.arguments, RebalanceOptions)
    return _answer(run, lambda snapshot, policies: plan_rebalance(snapshot, options, policies))


def fit(run: Run) -> Dated[FitAnswer]:
    size = msgspec.convert(run.arguments["size"], Size)
    question = fit_question(run.attachment.decode(), size, run.arguments["namespace"])
    return _answer(run, lambda snapshot, policies: will_it_fit(snapshot, question, policies))


def loss(run: Run) -> Dated[LossReport]:
    return _answer(run, assess_losses)


def loss_fact(cluster: Cluster, snapshot: Snapshot) -> LossReport:
    return assess_losses(snapshot, policies_of(cluster))


def pending(run: Run) -> Dated[PendingReport]:
    return _answer(run, diagnose_pending)


def explain_pod(run: Run) -> Dated[Diagnosis]:
    namespace, pod = run.arguments["namespace"], run.arguments["pod"]
    return _answer(run, lambda snapshot, policies: diagnose_pod(snapshot, policies, namespace, pod))


def comparison(run: Run) -> Dated[Comparison]:
    return _answer(run, compare_policies)
