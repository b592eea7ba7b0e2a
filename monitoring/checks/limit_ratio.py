"""Containers that may burst far beyond what the scheduler reserved for them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated, Any

from msgspec import Meta

from monitoring.checks.base import Check, Finding, Observation, Settings, Severity, Subject, Verdict
from monitoring.checks.phrases import RESOURCE_NAMES, UNITS
from monitoring.checks.sizing import Ratio, burst_harm, largest_node, ratios, subject_of, verdict_on_workloads
from monitoring.kube import wording
from monitoring.kube.policies import is_system
from monitoring.kube.resources import CPU, MEMORY, MIB


class RatioSettings(Settings, frozen=True, kw_only=True):
    cpu_ratio: Annotated[
        float, Meta(gt=1, le=10_000, description="CPU limit over request that is reported.")
    ] = 10
    memory_ratio: Annotated[
        float, Meta(gt=1, le=10_000, description="Memory limit over request that is reported.")
    ] = 4
    cpu_gap_m: Annotated[
        int, Meta(ge=0, description="A limit less than this many millicores above its request is only info.")
    ] = 1000
    memory_gap_mib: Annotated[
        int, Meta(ge=0, description="A limit less than this many MiB above its request is only info.")
    ] = 1024

    def ratio_for(self, resource: str) -> float:
        return self.cpu_ratio if resource == CPU else self.memory_ratio

    def gap_for(self, resource: str) -> int:
        return self.cpu_gap_m if resource == CPU else self.memory_gap_mib * MIB


def run(observation: Observation, settings: RatioSettings) -> Verdict:
    snapshot = observation.snapshot
    wide: dict[Subject, dict[str, Ratio]] = defaultdict(dict)
    for ratio in ratios(snapshot):
        if ratio.times >= settings.ratio_for(ratio.resource):
            worst = wide[subject_of(ratio.workload, ratio.container)]
            if other := worst.get(ratio.resource):
                widest = max(ratio, other, key=lambda candidate: candidate.gap)
                ratio = widest._replace(replicas=ratio.replicas + other.replicas)
            worst[ratio.resource] = ratio
    largest = largest_node(snapshot)
    findings = [_finding(subject, list(worst.values()), largest, settings) for subject, worst in wide.items()]
    return verdict_on_workloads(observation, findings)


def _finding(
    subject: Subject, wide: Sequence[Ratio], largest: dict[str, int], settings: RatioSettings
) -> Finding:
    first, replicas = wide[0], max(ratio.replicas for ratio in wide)
    numbers: dict[str, Any] = {"container": first.container, "replicas": replicas}
    claims, steps, harm = [], [], 0.0
    for ratio in wide:
        resource, name, unit = ratio.resource, RESOURCE_NAMES[ratio.resource], UNITS[ratio.resource]
        allowed = settings.ratio_for(resource)
        claims.append(
            f"a {name} limit {round(ratio.times, 1):,g}x its request "
            f"({wording.amount(resource, ratio.limit)} against {wording.amount(resource, ratio.request)})"
        )
        steps.append(
            f"the {name} request above {wording.amount(resource, ratio.limit / allowed)} "
            f"or the limit under {wording.amount(resource, ratio.request * allowed)}"
        )
        numbers |= {
            f"{resource}_request_{unit}": ratio.request,
            f"{resource}_limit_{unit}": ratio.limit,
            f"{resource}_ratio": round(ratio.times, 2),
        }
        harm += burst_harm(resource, ratio.gap, largest) * ratio.replicas
    large = any(ratio.gap >= settings.gap_for(ratio.resource) for ratio in wide)
    who = (
        f"{'Init container' if first.is_init else 'Container'} {first.container}"
        if first.container
        else "The pod"
    )
    message = f"{who} has {' and '.join(claims)}{f', in {replicas:,} pods' if replicas > 1 else ''}."
    if large:
        kills = any(ratio.resource == MEMORY for ratio in wide)
        message += f" A burst can {'get pods OOM-killed' if kills else 'slow every pod'} on its node."
    return Finding(
        subject,
        Severity.WARNING if large and not is_system(subject.namespace) else Severity.INFO,
        message,
        f"Set {', and '.join(steps)}. Keep limits above real peaks.",
        numbers,
        harm,
    )


CHECK = Check(
    name="limit-ratio",
    title="Limit far above request",
    summary="A container may burst far beyond what the scheduler reserved for it.",
    settings=RatioSettings,
    run=run,
    fix_page="ratios",
)
