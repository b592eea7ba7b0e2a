"""Very large pods that may not last, and that a plan must keep room for all the same."""

from collections.abc import Iterator, Sequence

from monitoring.kube.owners import JOB_GROUP, SPARK_GROUP
from monitoring.kube.pods import Pod
from monitoring.kube.resources import CPU, MEMORY
from monitoring.kube.wording import cpu, memory
from recommendations.planners.rightscale.inventory import Inventory, workload_name
from recommendations.planners.rightscale.plan import Group
from recommendations.planners.rightscale.sections import Section

_ONE_OFF_KINDS = {"Job", "Pod", JOB_GROUP, SPARK_GROUP}
_TIMES_THE_OTHERS = 2
_SHARE_OF_A_NODE = 0.25  # smaller pods find room in the gaps


def outsized(inventory: Inventory, groups: Sequence[Group]) -> dict[str, str]:
    """Their workloads, as namespace/name, each with a description."""
    found = {}
    for section in inventory.sections:
        for pod in _outsized_in(inventory, section, [g for g in groups if g.section == section.key]):
            state = "one-off" if pod.node else "Pending"
            size = f"{cpu(pod.requests.get(CPU, 0))} and {memory(pod.requests.get(MEMORY, 0))}"
            found[workload_name(pod)] = f"{state}, {size} in pool {section.model.pool}"
    return found


def _outsized_in(inventory: Inventory, section: Section, groups: Sequence[Group]) -> Iterator[Pod]:
    if not (groups and section.present):
        return
    # Copies made for growth have no node either, but their workloads run.
    running = {pod.workload for pod in section.pods if pod.node}
    passing: list[Pod] = []
    lasting: list[Pod] = []
    for pod in section.pods:
        waits = pod.workload not in running and bool(pod.uid)
        (passing if waits or pod.workload.kind in _ONE_OFF_KINDS else lasting).append(pod)
    for resource in (CPU, MEMORY) if lasting else ():
        others = max(pod.requests.get(resource, 0) for pod in lasting)
        node = max(group.allocatable.get(resource, 0) for group in groups)
        least = max(_TIMES_THE_OTHERS * others, _SHARE_OF_A_NODE * node)
        yield from (pod for pod in passing if pod.requests.get(resource, 0) >= least)
