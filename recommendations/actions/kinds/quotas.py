"""Applying generated quotas and limit ranges."""

from collections.abc import Iterator

from monitoring.kube.pods import Ref
from monitoring.kube.snapshot import Snapshot
from recommendations.actions.kinds.draft import Context, Draft
from recommendations.actions.requests import ApplyQuotas
from recommendations.actions.steps import Refusal, Write
from recommendations.actions.values import field_name
from recommendations.changes.change import Change
from recommendations.planners.quotas.plan import PRESETS, QuotaPlan
from recommendations.planners.quotas.planner import plan_quota
from recommendations.tenants import QUOTA_PLANNER

WARNING = "Running pods stay. New pods that would pass a quota are refused."


def draft(request: ApplyQuotas, context: Context) -> Draft:
    rows = context.cluster.recommendations.filter(planner=QUOTA_PLANNER).order_by("namespace")
    steps: list[Write] = []
    for row in rows.filter(namespace=request.namespace) if request.namespace else rows:
        context.require_fresh(row.inputs_at)
        plan = row.read(QuotaPlan)
        steps += _steps(
            context.snapshot, plan_quota(plan.needs, PRESETS[request.preset]) if request.preset else plan
        )
    if not steps:
        raise Refusal("There is no quota to change.")
    return Draft(steps, [WARNING])


def _steps(snapshot: Snapshot, plan: QuotaPlan) -> Iterator[Write]:
    name = plan.needs.namespace
    present = {q.name: q.hard for q in snapshot.quotas if name in q.namespaces and not q.cluster_wide}
    is_stale = present != {quota.name: quota.hard for quota in plan.needs.quotas} or any(
        limit not in snapshot.limit_ranges for limit in plan.needs.limit_ranges
    )
    for number, change in enumerate(plan.changes):
        yield Write(
            subject=Ref(name, "Namespace", name),
            text=_text(change),
            refusal="The plan is stale: the namespace's quotas or limit ranges have changed."
            if is_stale
            else "",
            # Under a quota, a pod without requests is refused unless the limit range gives it some.
            needs_previous=number > 0,
            change=change,
        )


def _text(change: Change) -> str:
    target = f"{change.target.kind} {change.target.name}"
    if not change.creates:
        figures = (f"{field_name(e)} from {e.before} to {e.after}" for e in change.edits if e.after)
        return f"In {target}, change {', '.join(figures)}"
    hard = change.edits[0].after.get("spec", {}).get("hard", {})
    figures = (f"{key} {amount}" for key, amount in hard.items())
    return f"Create {target}" + (f" with {', '.join(figures)}" if hard else "")
