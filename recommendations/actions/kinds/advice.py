"""Applying the changes that planners have stored."""

from collections import defaultdict
from urllib.parse import urlencode

from django.db.models import Min
from django.http import QueryDict

from monitoring.kube.pods import Ref
from monitoring.kube.snapshot import Snapshot
from recommendations import rightsizing, schedules
from recommendations.actions.consequences import pods_that, undone_by_release
from recommendations.actions.kinds.draft import Context, Draft
from recommendations.actions.requests import Rightsize, Stagger
from recommendations.actions.steps import AnyStep, Note, Refusal, Write
from recommendations.changes.change import combine
from recommendations.filters import narrowed
from recommendations.planners.rightsize.advice import Advice, Option
from recommendations.planners.rightsize.patches import change_for, why_no_patch
from recommendations.planners.stagger.plan import CATCH_UP_WARNING, StaggerPlan
from recommendations.rightsizing.reading import advice_in

CHANGED = "The advice is stale: the workload has changed since it was planned."


def rightsize(request: Rightsize, context: Context) -> Draft:
    filters = {field: getattr(request, field) or "" for field in ("id", "q", "namespace", "kind", "name")}
    stored = context.cluster.recommendations.filter(planner=rightsizing.PLANNER, status="open")
    rows = narrowed(stored, QueryDict(urlencode(filters))).order_by("-worth_usd_per_month", "pk")
    if not rows.exists():
        raise Refusal("There is no open advice to apply.")
    context.require_fresh(rows.aggregate(oldest=Min("inputs_at"))["oldest"])
    by_workload: dict[Ref, list[tuple[Advice, Option]]] = defaultdict(list)
    left_out: list[AnyStep] = []
    for advice in advice_in(rows):
        if (option := advice.option(request.lower_limits)) is None:
            continue
        if obstacle := _obstacle(context.snapshot, advice, option):
            left_out.append(Note(subject=advice.workload, text=_text(advice, option), refusal=obstacle))
        else:
            by_workload[advice.workload].append((advice, option))
    return Draft([*(_resize(context.snapshot, ref, pairs) for ref, pairs in by_workload.items()), *left_out])


def _text(advice: Advice, option: Option) -> str:
    return f"{advice.container}: {advice.summary_of(option)}"


def _obstacle(snapshot: Snapshot, advice: Advice, option: Option) -> str:
    if (workload := snapshot.workload_by_ref.get(advice.workload)) is None:
        return "The workload no longer exists."
    blockers = " ".join(note.text for note in option.notes if note.kind == "blocker")
    if reason := blockers or why_no_patch(workload, advice.container):
        return reason
    is_current = option.change and option.change == change_for(
        snapshot, workload, advice.container, option.sizes
    )
    return "" if is_current else CHANGED


def _resize(snapshot: Snapshot, ref: Ref, pairs: list[tuple[Advice, Option]]) -> Write:
    """One write for all of a workload's containers, so that it rolls out once."""
    (change,) = combine(option.change for _, option in pairs if option.change)
    pods = 0 if ref.kind == "CronJob" else len(snapshot.pods_by_workload[ref])
    hpas = [hpa.name for hpa in snapshot.hpas if hpa.target == ref and hpa.utilisation]
    warnings = (
        *pods_that("be replaced, as its update strategy allows", pods),
        *undone_by_release(snapshot.workload_by_ref[ref].release),
        *(f"HPA {name} measures use against requests, so it may change the replica count." for name in hpas),
        *(note.text for _, option in pairs for note in option.notes if note.kind == "conflict"),
    )
    return Write(subject=ref, text=" ".join(_text(*pair) for pair in pairs), warnings=warnings, change=change)


def stagger(request: Stagger, context: Context) -> Draft:
    if (row := context.cluster.recommendations.filter(planner=schedules.PLANNER).first()) is None:
        raise Refusal("There is no plan yet. One is made after every poll.")
    context.require_fresh(row.inputs_at)
    steps = []
    for job in row.read(StaggerPlan).jobs:
        if job.change is None or not request.covers(job.workload):
            continue
        workload = context.snapshot.workload_by_ref.get(job.workload)
        text = f"Change the schedule from {job.schedule} to {job.new_schedule}"
        warnings = undone_by_release(workload.release) if workload else ()
        step = Write(subject=job.workload, text=text, warnings=warnings, change=job.change)
        if not (
            workload and workload.schedule and workload.schedule.cron in (job.schedule, job.new_schedule)
        ):
            step = step.refused(CHANGED)
        elif owner := workload.operator:
            step = step.refused(
                f"This will be undone by the operator of {owner.kind} {owner.name}; set it there."
            )
        steps.append(step)
    return Draft(steps, [CATCH_UP_WARNING])
