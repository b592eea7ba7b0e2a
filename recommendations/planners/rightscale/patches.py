"""The changes to workloads that a plan with dedicated groups needs."""

from msgspec.structs import replace

from monitoring.kube.constraints import Taint, Toleration
from monitoring.kube.pods import PodSpec, Ref
from monitoring.kube.snapshot import Snapshot
from monitoring.kube.workloads import Template, Workload
from recommendations.changes.change import Change, Edit, Target
from recommendations.planners.placement.kustomize import toleration_fields
from recommendations.planners.rightscale.plan import DEDICATED_KEY, Plan

ANY_DEDICATED = Toleration(DEDICATED_KEY, "Exists", effect="NoSchedule")


def dedicated_taint(name: str) -> Taint:
    return Taint(DEDICATED_KEY, "NoSchedule", name)


def dedicated_spec(spec: PodSpec, name: str) -> PodSpec:
    """The spec once its workload is patched."""
    return replace(
        spec,
        node_selector=spec.node_selector | {DEDICATED_KEY: name},
        tolerations=(*spec.tolerations, Toleration(DEDICATED_KEY, value=name, effect="NoSchedule")),
    )


def can_patch(workload: Workload | None) -> bool:
    """A Job's template can't be changed, and an operator would put its own back."""
    return bool(workload and workload.template and not workload.operator and workload.ref.kind != "Job")


def workload_patches(plan: Plan, snapshot: Snapshot) -> list[Change]:
    """A selector and a toleration for each dedicated workload, and a toleration for DaemonSets."""
    homes: dict[Ref, str] = {ref: name for name, refs in plan.dedicated.items() for ref in refs}
    changes = []
    for workload in snapshot.workloads:
        template = workload.template
        if template is None:
            continue
        if workload.ref in homes:
            edits = _edits(template, dedicated_spec(template.spec, homes[workload.ref]))
        elif workload.ref.kind == "DaemonSet" and _is_shut_out(template.spec, plan):
            edits = _edits(
                template, replace(template.spec, tolerations=(*template.spec.tolerations, ANY_DEDICATED))
            )
        else:
            continue
        holder = snapshot.workload_by_ref.get(workload.template_owner or workload.ref, workload)
        changes.append(Change(Target.of(holder), edits))
    return changes


def _is_shut_out(spec: PodSpec, plan: Plan) -> bool:
    """Whether the dedicated taint alone keeps a DaemonSet off some group."""
    return any(
        [taint for taint in group.taints if taint.repels and not spec.tolerates(taint)]
        == [dedicated_taint(group.dedicated)]
        for group in plan.groups
    )


def _edits(template: Template, after: PodSpec) -> tuple[Edit, ...]:
    before = template.spec
    path = (*template.path.strip("/").split("/"), "spec")
    tolerations = [
        [toleration_fields(toleration) for toleration in spec.tolerations] or None for spec in (before, after)
    ]
    edits = [Edit((*path, "tolerations"), *tolerations)]
    if after.node_selector != before.node_selector:
        values = (spec.node_selector.get(DEDICATED_KEY) for spec in (before, after))
        edits.append(Edit((*path, "nodeSelector", DEDICATED_KEY), *values))
    return tuple(edits)
