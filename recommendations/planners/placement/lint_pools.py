"""Faults in the pools themselves: their names, labels and taints."""

import re
from collections.abc import Iterator, Sequence

from monitoring.checks.phrases import listing
from monitoring.kube.documents import reads_as_text
from monitoring.kube.nodes import Node
from monitoring.kube.pools import SAS_CLASS_LABEL
from recommendations.planners.placement.marks import is_own
from recommendations.planners.placement.plan import Plan, PlannedPool, Provider, wildcards
from recommendations.planners.placement.report import Level, Problem

_SAS_PREFIX = "workload.sas.com/"
_SAS_CLASSES = (
    "cas",
    "cascontroller",
    "casworker",
    "compute",
    "connect",
    "singlestore",
    "stateful",
    "stateless",
)
_POOL_NAMES = {
    "aks": (r"[a-z][a-z0-9]{0,11}", "at most 12 lower-case letters or digits, the first a letter"),
    "eks": (r"[A-Za-z0-9][-\w]{0,62}", "at most 63 letters, digits, hyphens and underscores"),
    "gke": (r"[a-z]([-a-z0-9]{0,38}[a-z0-9])?", "at most 40 lower-case letters, digits and inner hyphens"),
}
Fault = tuple[str, Level, str, str]  # a `Problem`, but for what it is about


def lint_pools(plan: Plan, provider: Provider, nodes: Sequence[Node]) -> Iterator[Problem]:
    for pool in plan.pools:
        faults = (
            *_name(pool, provider),
            *_taints(pool),
            *_values(pool),
            *_selection(pool, plan),
            *_claims(pool, plan, nodes),
        )
        for lint, level, message, fix in faults:
            yield Problem(lint, level, f"pool {pool.name}", message, fix)


def stacking_advice(key: str, values: Sequence[str]) -> str:
    prefix = key.rpartition("/")[2].lower().replace("_", "-")
    return f"Use a key for each value, such as {listing([f'`{prefix}/{value}`' for value in values])}."


def _name(pool: PlannedPool, provider: Provider) -> Iterator[Fault]:
    if provider and not re.fullmatch(_POOL_NAMES[provider][0], pool.name, re.ASCII):
        plain = re.sub(r"^\d+", "", re.sub(r"[^a-z0-9]", "", pool.name.lower()))[:12] or "pool"
        message = f"{provider.upper()} refuses this name: it takes {_POOL_NAMES[provider][1]}."
        yield "pool-name", "error", message, f"Call it `{plain}`, for example."


def _taints(pool: PlannedPool) -> Iterator[Fault]:
    repelling = [taint for taint in pool.taints if taint.repels]
    if pool.is_dedicated and not repelling:
        message = "It is dedicated but has no NoSchedule taint, so any pod can land on it."
        fix = f"Add a taint such as `workload/class={pool.name}:NoSchedule`, or set `dedicated: false`."
        yield "untainted-pool", "warning", message, fix
    if len(own := [str(taint) for taint in repelling if is_own(taint)]) > 1:
        message = f"It has {len(own)} taints ({listing(own)}). Every pod and agent must tolerate them all."
        yield "extra-taints", "warning", message, "Keep one taint, and tell pools apart by labels."


def _values(pool: PlannedPool) -> Iterator[Fault]:
    for key, values in pool.label_values.items():
        if len(distinct := list(dict.fromkeys(values))) > 1:
            message = f"A node has one value for a label, and {key} would need {listing(distinct)}."
            yield "unstackable-labels", "error", message, stacking_advice(key, distinct)
    for key, value in dict.fromkeys([*pool.labels.items(), *((t.key, t.value) for t in pool.taints)]):
        if value and not reads_as_text(value):
            message = f"In {key}={value}, YAML reads {value} as a boolean or number unless it is quoted."
            fix = "Quote it in every manifest and values file, or use a word such as `enabled`."
            yield "yaml-typed-value", "warning", message, fix
        if key.startswith(_SAS_PREFIX) and not (key == SAS_CLASS_LABEL and value in _SAS_CLASSES):
            message = f"{key}={value} is not one of SAS's classes, and a later release may give it a meaning."
            fix = f"Use a prefix of your own, such as `workload/{key.removeprefix(_SAS_PREFIX)}={value}`."
            yield "vendor-prefix", "warning", message, fix


def _selection(pool: PlannedPool, plan: Plan) -> Iterator[Fault]:
    if not any(plan.pool_of(rule) is pool for rule in plan.rules):
        return
    if not pool.labels:
        message = "Rules name it, but it has no label by which a pod could ask for it."
        yield "unlabelled-pool", "error", message, f"Add a label such as `pool/{pool.name}: enabled`."
    elif twins := [
        other.name
        for other in plan.pools
        if other is not pool
        and pool.labels.items() <= other.labels.items()
        and {taint for taint in other.taints if taint.repels} <= set(pool.taints)
    ]:
        message = f"Its labels are also on {listing(twins)}, so its workloads can land there."
        yield "ambiguous-pool", "error", message, "Give it a label that the others lack."


def _claims(pool: PlannedPool, plan: Plan, nodes: Sequence[Node]) -> Iterator[Fault]:
    if not pool.nodes:
        return
    claimed = [node.name for node in nodes if wildcards(pool.nodes).match(node.name)]
    for earlier in plan.pools[: plan.pools.index(pool)]:
        if shared := list(filter(wildcards(earlier.nodes).match, claimed)):
            message = f"{earlier.name} also lists {listing(shared)}, and a node is in one pool."
            fix = "Make them one pool that has both sets of labels."
            if key := next((k for k, v in pool.labels.items() if earlier.labels.get(k, v) != v), None):
                fix += " " + stacking_advice(key, [earlier.labels[key], pool.labels[key]])
            yield "unstackable-labels", "error", message, fix
