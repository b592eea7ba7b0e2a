"""The change that gives a container its advised sizes."""

from functools import lru_cache

from monitoring.kube.quantities import format_quantity
from monitoring.kube.resources import Resources
from monitoring.kube.snapshot import Snapshot
from monitoring.kube.workloads import Workload
from recommendations.changes.change import Change, Edit, Item, Target
from recommendations.planners.rightsize.advice import SIZED, Sizes

_quantity = lru_cache(maxsize=4096)(format_quantity)


def why_no_patch(workload: Workload, container: str) -> str:
    if workload.operator:
        owner = workload.operator
        return f"Set the values in {owner.kind} {owner.name}, whose operator would undo a patch."
    if workload.template is None or workload.ref.kind == "Job":
        return "There is no template to patch; set the values in whatever creates these pods."
    if all(known.name != container for known in workload.template.spec.containers):
        return "This container is added when pods are created; set the values in whatever injects it."
    return ""


def change_for(snapshot: Snapshot, workload: Workload, container: str, sizes: Sizes) -> Change | None:
    if workload.template is None or why_no_patch(workload, container):
        return None
    target, containers = _holder(snapshot, workload), workload.template.spec.containers
    before = next(known for known in containers if known.name == container)
    after, is_app = sizes.applied_to(before), before.role == "app"
    index = [known.name for known in containers if (known.role == "app") == is_app].index(container)
    path = (
        *workload.template.path.split("/")[1:],
        "spec",
        "containers" if is_app else "initContainers",
        Item(container, index),
        "resources",
    )

    def written(amounts: Resources) -> dict[str, str] | None:
        # A custom resource's map is replaced whole, so it must repeat GPUs and storage.
        kept = {name: value for name, value in amounts.items() if target.is_custom or name in SIZED}
        return {name: _quantity(name, value) for name, value in sorted(kept.items())} or None

    requests = Edit((*path, "requests"), written(before.requests), written(after.requests))
    limits = Edit((*path, "limits"), written(before.limits), written(after.limits))
    if target.is_custom and not before.requests:
        return Change(target, (Edit(path, None, {"requests": requests.after, "limits": limits.after}),))
    if target.is_custom:
        return Change(target, (requests, limits) if limits.after else (requests,))
    # Edits of single values, so that an undo leaves the container's other resources alone.
    # Requests are always written, since one that is left out follows the limit.
    edits = [
        Edit((*edit.path, name), (edit.before or {}).get(name), value)
        for edit in (requests, limits)
        for name, value in (edit.after or {}).items()
    ]
    return Change(target, tuple(e for e in edits if e.before != e.after or e.path[-2] == "requests"))


def _holder(snapshot: Snapshot, workload: Workload) -> Target:
    ref = workload.template_owner
    if ref is None:
        return Target.of(workload)
    owner = snapshot.workload_by_ref.get(ref)
    return Target.of(owner) if owner else Target("apps/v1", ref.kind, ref.name, ref.namespace)
