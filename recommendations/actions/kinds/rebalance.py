"""Running a stored rebalance plan."""

import msgspec

from recommendations.actions.kinds.draft import Context, Draft
from recommendations.actions.requests import Rebalance
from recommendations.actions.steps import Refusal, Relocate
from recommendations.planners.rebalance.plan import Move, RebalancePlan
from recommendations.planners.rebalance.recheck import Recheck
from recommendations.scheduling.answers import Dated
from recommendations.scheduling.settings import policies_of


def draft(request: Rebalance, context: Context) -> Draft:
    dated = _plan(request, context)
    plan, snapshot = dated.answer, context.snapshot
    if not plan.moves:
        raise Refusal(plan.summary)
    context.require_fresh(dated.inputs_at)
    recheck = Recheck(snapshot, plan.options, policies_of(context.cluster))
    steps = []
    for move in plan.moves:
        pod = snapshot.pod_by_name.get((move.namespace, move.pod))
        if pod is None or pod.uid != move.uid:
            raise Refusal(f"The plan is stale: pod {move.pod} has gone or been recreated. Poll again.")
        step = Relocate(
            subject=move.workload,
            text=f"Evict {move.pod} from {move.source}; it will likely land on {move.destination}",
            warnings=_warnings(move, pod.spec.has_local_data),
            move=move,
            options=plan.options,
        )
        if recheck.is_needless(move):
            step = step.refused(f"{move.source} is no longer over the ceiling.")
        elif objection := recheck.objection(move):
            step = step.refused(f"The move is no longer safe: {objection}.")
        steps.append(step)
    return Draft(steps, plan.notes)


def _plan(request: Rebalance, context: Context) -> Dated[RebalancePlan]:
    cluster = context.cluster
    if request.job:
        if (job := cluster.jobs.filter(pk=request.job, kind="rebalance-once").first()) and job.result:
            return msgspec.convert(job.result, Dated[RebalancePlan])
    elif row := cluster.recommendations.filter(planner="rebalance", aspect=request.by).first():
        return Dated(row.read(RebalancePlan), row.inputs_at)
    raise Refusal("There is no such plan. One is made after every poll.")


def _warnings(move: Move, has_local_data: bool) -> tuple[str, ...]:
    cordon = f"{move.source} is cordoned until the replacement has a node."
    loss = "Its emptyDir data is lost, and its hostPath data stays behind."
    return (*([cordon] if move.cordon else ()), *([loss] if has_local_data else ()))
