"""Scaling, quiescing and resuming a service."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from monitoring.kube.pods import Ref
from monitoring.kube.snapshot import Snapshot
from monitoring.kube.wire.meta import is_custom
from monitoring.kube.workloads import Workload
from recommendations.actions import values
from recommendations.actions.consequences import budgets_of, pods_that, undone_by_hpa, undone_by_release
from recommendations.actions.kinds.draft import Context, Draft
from recommendations.actions.kinds.undo import restoring
from recommendations.actions.requests import Quiesce, Resume, Scale
from recommendations.actions.steps import AnyStep, Note, Refusal, Write
from recommendations.changes.change import Change, Edit, Target
from recommendations.models import ActionStep, Service
from recommendations.services.definition import SCALABLE, default_replicas, replicas_for

REPLICAS = ("spec", "replicas")
_UNTOUCHED = (
    "Only workloads with a replica count, and CronJobs, belong to a service's size. It is left as it is."
)


def _service(context: Context, name: str) -> Service:
    if (service := context.cluster.services.filter(name=name).first()) is None:
        raise Refusal(f"The service {name} no longer exists.")
    return service


def _members(service: Service, snapshot: Snapshot) -> list[Workload]:
    for kind in ("Deployment", "StatefulSet", "CronJob"):
        if (gap := snapshot.gaps.get(kind)) and gap.cause != "absent":
            raise Refusal(f"The service's workloads are not all known: {kind}s could not be read.")
    spec = service.spec
    # A wildcard also matches people's notebooks, which are no part of a service.
    members = [w for w in snapshot.workloads if spec.covers(w.ref) and _resource_kind(w) != "Notebook"]
    if not members:
        raise Refusal(f"No workload matches the service {service.name}.")
    return members


def _resource(workload: Workload) -> Target | None:
    """The custom resource whose operator decides its size."""
    if owner := workload.operator:
        return Target(owner.api_version, owner.kind, owner.name, workload.ref.namespace, owner.uid)
    is_own = is_custom(workload.api_version) and workload.ref.kind not in SCALABLE
    return Target.of(workload) if is_own else None


def _resource_kind(workload: Workload) -> str:
    return resource.kind if (resource := _resource(workload)) else ""


def _through_operators(
    snapshot: Snapshot,
    members: list[Workload],
    setting: str,
    field: str,
    value_for: Callable[[Workload], Any],
) -> Iterator[Write]:
    owned: dict[Target, list[Workload]] = {}
    for workload in members:
        if resource := _resource(workload):
            owned.setdefault(resource, []).append(workload)
    for target, workloads in owned.items():
        if not field:
            raise Refusal(
                f"A change to {workloads[0].ref.name} will be undone by the operator of {target.kind} "
                f"{target.name}. Give the service the field of that resource to patch, as `{setting}`."
            )
        value = next((value for w in workloads if (value := value_for(w)) is not None), None)
        if value is not None:
            pods = sum(len(snapshot.pods_by_workload[workload.ref]) for workload in workloads)
            yield Write(
                subject=Ref(target.namespace, target.kind, target.name),
                text=f"Set {field} to {json.dumps(value)}",
                warnings=(
                    *pods_that("be in its operator's hands", pods),
                    *undone_by_release(workloads[0].release),
                ),
                change=Change(target, (Edit(tuple(field.split(".")), None, value),)),
                prior="unknown",
            )


def _resize(snapshot: Snapshot, workload: Workload, replicas: int) -> Write:
    present = workload.replicas or 0
    warnings = (
        *pods_that("stop", present - replicas),
        *undone_by_hpa(snapshot, workload, replicas),
        *undone_by_release(workload.release),
    )
    change = Change(Target.of(workload), (Edit(REPLICAS, present, replicas),))
    return Write(
        subject=workload.ref, text=f"Scale from {present} to {replicas}", warnings=warnings, change=change
    )


def _is_scalable(workload: Workload) -> bool:
    return workload.ref.kind in SCALABLE and workload.replicas is not None and not _resource(workload)


def scale(request: Scale, context: Context) -> Draft:
    service, snapshot = _service(context, request.service), context.snapshot
    if service.saved_steps().exists():
        raise Refusal(f"{service.name} is quiesced. Resume it first.")
    spec, members = service.spec, _members(service, snapshot)
    counts = request.replicas if request.size == "custom" else spec.sizes.get(request.size, {})

    def operator_value(workload: Workload) -> Any:
        if request.size == "custom":
            return replicas_for(counts, workload.ref)
        return spec.operator_sizes.get(request.size, request.size)

    field = spec.operator_size_field
    steps: list[AnyStep] = [
        *_through_operators(snapshot, members, "operator_size_field", field, operator_value)
    ]
    original = _original_replicas(service)
    for workload in filter(_is_scalable, members):
        replicas = replicas_for(counts, workload.ref)
        if replicas is None and request.size != "custom" and workload.replicas:
            if workload.ref.kind == "StatefulSet":
                why = f"It may hold data or a quorum. Give it a count under the size {request.size}."
                steps.append(Note(subject=workload.ref, text="Keep its replicas", refusal=why))
                continue
            replicas = default_replicas(request.size, original.get(workload.ref, workload.replicas))
        if replicas not in (None, workload.replicas):
            steps.append(_within_budgets(snapshot, workload, replicas or 0))
    if not steps:
        raise Refusal(f"{service.name} has that size already, or none of its workloads is named.")
    unread = "Disruption budgets could not be read, so it is unknown whether this size breaks one."
    return Draft(steps, [] if snapshot.knows("PodDisruptionBudget") else [unread], is_indivisible=True)


def _original_replicas(service: Service) -> dict[Ref, int]:
    """Each workload's count before this service was first scaled."""
    states = (*ActionStep.WRITTEN, ActionStep.State.UNDONE)
    rows = ActionStep.objects.filter(action__service=service, action__kind="scale", state__in=states)
    writes = [step for row in rows.order_by("-pk") if isinstance(step := row.step, Write)]
    return {w.subject: edit.before for w in writes for edit in w.change.edits if edit.path == REPLICAS}


def _within_budgets(snapshot: Snapshot, workload: Workload, replicas: int) -> Write:
    """Kubernetes does not hold scaling to disruption budgets, so that is done here."""
    step = _resize(snapshot, workload, replicas)
    for budget in budgets_of(snapshot, workload) if replicas < (workload.replicas or 0) else ():
        if budget.min_available.isdecimal() and replicas < int(budget.min_available):
            return step.refused(f"Disruption budget {budget.name} asks for {budget.min_available} replicas.")
    return step


def quiesce(request: Quiesce, context: Context) -> Draft:
    service, snapshot = _service(context, request.service), context.snapshot
    spec, members = service.spec, _members(service, snapshot)
    field, value = spec.operator_quiesce_field, spec.quiesce_value
    steps: list[AnyStep] = [
        *_through_operators(snapshot, members, "operator_quiesce_field", field, lambda _: value)
    ]
    own = [workload for workload in members if not _resource(workload)]
    # What starts work stops first, and what holds data last. Resuming goes the other way.
    for workload in sorted(own, key=lambda w: (w.ref.kind != "CronJob", w.ref.kind == "StatefulSet")):
        if workload.ref.kind == "CronJob":
            steps += [] if workload.suspended else [_suspend(workload)]
        elif _is_scalable(workload):
            steps += [_resize(snapshot, workload, 0)] if workload.replicas else []
        elif snapshot.pods_by_workload[workload.ref]:
            steps.append(Note(subject=workload.ref, text="Keep it running", refusal=_UNTOUCHED))
    budgets = sorted({budget.name for workload in own for budget in budgets_of(snapshot, workload)})
    warnings = [f"Quiescing stops every replica, whatever disruption budget {name} asks." for name in budgets]
    return Draft(steps, warnings, is_indivisible=True)


def _suspend(workload: Workload) -> Write:
    return Write(
        subject=workload.ref,
        text="Suspend it; a run in progress goes on to its end",
        warnings=undone_by_release(workload.release),
        change=Change(Target.of(workload), (Edit(("spec", "suspend"), False, True),)),
    )


def resume(request: Resume, context: Context) -> Draft:
    service = _service(context, request.service)
    saved: dict[Ref, list[ActionStep]] = {}
    for row in service.saved_steps().order_by("-pk"):
        saved.setdefault(Ref(row.namespace, row.kind, row.name), []).append(row)
    if not saved:
        raise Refusal(f"{service.name} was not quiesced from here, so there is nothing to restore.")
    return Draft([_restore(context.snapshot, ref, rows) for ref, rows in saved.items()])


def _restore(snapshot: Snapshot, ref: Ref, rows: list[ActionStep]) -> Write:
    """To what the first quiesce found, whatever has been done to the object since, or to its namesake."""
    first = rows[-1].step
    assert isinstance(first, Write)
    change, workload = values.with_uid(first.change.undo(), ""), snapshot.workload_by_ref.get(ref)
    warnings = (
        (f"It has been scaled to {workload.replicas} meanwhile.",) if workload and workload.replicas else ()
    )
    if ref.kind == "CronJob":
        warnings = ("Unless it sets startingDeadlineSeconds, it makes up for its latest missed run at once.",)
    reverts = tuple(row.pk for row in rows)
    return Write(subject=ref, text=restoring(change), warnings=warnings, change=change, reverts=reverts)
