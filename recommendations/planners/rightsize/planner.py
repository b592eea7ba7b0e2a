"""Advice for every container of a cluster."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median

from msgspec.structs import replace

from monitoring.kube import wording
from monitoring.kube.admission import with_defaults
from monitoring.kube.pods import Container, Pod, PodSpec, Ref
from monitoring.kube.snapshot import Snapshot
from monitoring.kube.workloads import Workload
from monitoring.usage.series import OomKill, Series
from recommendations.planners.rightsize.advice import SIZED, Advice, Needs, Note, Option, Sizes, label
from recommendations.planners.rightsize.container import advise
from recommendations.planners.rightsize.demand import Evidence, needs_of
from recommendations.planners.rightsize.patches import change_for, why_no_patch
from recommendations.planners.rightsize.profiles import DEFAULT_PROFILE, PROFILES, ProfileName
from recommendations.planners.rightsize.resizing import resized_spec
from recommendations.planners.rightsize.rules import Situation
from recommendations.planners.rightsize.surroundings import Surroundings

_POD_LEVEL = "The pod is sized as a whole, with pod-level resources."


@dataclass(frozen=True)
class Inputs:
    snapshot: Snapshot
    evidence: Mapping[Series, Evidence]
    max_ratios: Callable[[Ref], Mapping[str, float]]  # the guardrail that applies to a workload
    profiles: Mapping[str, ProfileName] = field(default_factory=dict)  # by namespace
    previous: Mapping[tuple[Series, ProfileName], Needs] = field(default_factory=dict)
    kills: Mapping[Series, Sequence[OomKill]] = field(default_factory=dict)


def rightsize(inputs: Inputs) -> Iterator[Advice]:
    snapshot = inputs.snapshot
    surroundings = Surroundings(snapshot)
    measured = {series.workload for series in (*inputs.evidence, *inputs.kills)}
    sized = []
    for workload in snapshot.workloads:
        pods = snapshot.pods_by_workload[workload.ref]
        runs_again = workload.ref in measured and workload.ref.kind != "Job"
        if (pods or runs_again) and (spec := _spec_of(workload, pods, surroundings)):
            sized.append((workload, spec, _for_workload(inputs, surroundings, workload, spec)))
    # What is being killed or throttled has the first claim on what is left of a quota.
    for workload, spec, advice in sorted(sized, key=lambda entry: not _is_at_risk(entry[2])):
        yield from _completed(surroundings, workload, spec, advice)


def _is_at_risk(advice: list[Advice]) -> bool:
    return any(note.kind == "risk" for item in advice if item.advised for note in item.advised.notes)


def _spec_of(workload: Workload, pods: list[Pod], surroundings: Surroundings) -> PodSpec | None:
    """What its next pod would ask for: the template, with what admission adds to it."""
    newest = max(pods, key=lambda pod: pod.created_at.timestamp() if pod.created_at else 0, default=None)
    if workload.template is None:
        return newest.spec if newest else None
    spec = with_defaults(workload.template.spec, surroundings.limit_ranges(workload.ref.namespace))
    declared = {container.name for container in spec.containers}
    injected = tuple(c for c in newest.spec.containers if c.name not in declared) if newest else ()
    return resized_spec(replace(spec, containers=spec.containers + injected), {}) if injected else spec


def _for_workload(
    inputs: Inputs, surroundings: Surroundings, workload: Workload, spec: PodSpec
) -> list[Advice]:
    ref, name = workload.ref, inputs.profiles.get(workload.ref.namespace, DEFAULT_PROFILE)
    present = {c.name: Sizes.of(c) for c in spec.containers if c.role != "init"}
    if spec.pod_level_requests or spec.pod_level_limits:
        return [
            Advice(ref, container, name, sizes, declined=_POD_LEVEL) for container, sizes in present.items()
        ]
    evidence, needs = {}, {}
    for container in present:
        series = Series.of_container(ref, container)
        if found := inputs.evidence.get(series):
            evidence[container] = found
            needs[container] = needs_of(found.demand, PROFILES[name], inputs.previous.get((series, name)))
    runs = workload.schedule.run_seconds if workload.schedule else ()
    replicas, advice = _replicas(inputs.snapshot, workload, evidence), []
    for container, sizes in present.items():
        at = Situation(
            inputs.max_ratios(ref),
            sizes,
            all(map(_is_guaranteed, spec.containers)),
            surroundings.needs_cpu_limit(ref.namespace, spec),
            surroundings.limit_ranges(ref.namespace),
            surroundings.hpa_floors(ref, container, present, needs),
            median(runs) if runs else None,
            inputs.kills.get(Series.of_container(ref, container), ()),
        )
        item = advise(ref, container, evidence.get(container), needs.get(container), at, name)
        advice.append(replace(item, replicas=replicas, release=workload.release))
    return advice


def _completed(
    surroundings: Surroundings, workload: Workload, spec: PodSpec, advice: list[Advice]
) -> Iterator[Advice]:
    lowered = {}
    if any(item.with_lower_limit for item in advice):
        lowered = _with_effects(surroundings, workload, spec, advice, lower_limit=True)
    advised = _with_effects(surroundings, workload, spec, advice, lower_limit=False)
    for item in advice:
        yield replace(
            item,
            advised=advised.get(item.container, item.advised),
            with_lower_limit=item.with_lower_limit and lowered.get(item.container),
        )


def _is_guaranteed(container: Container) -> bool:
    return all(0 < container.limits.get(name, 0) == container.requests.get(name) for name in SIZED)


def _replicas(snapshot: Snapshot, workload: Workload, evidence: Mapping[str, Evidence]) -> float:
    """A scheduled job holds room only while it runs, so it counts by its mean."""
    if workload.schedule and evidence:
        return round(max(found.demand.mean_replicas for found in evidence.values()), 3)
    return sum(pod.holds_room for pod in snapshot.pods_by_workload[workload.ref])


def _with_effects(
    surroundings: Surroundings, workload: Workload, spec: PodSpec, advice: list[Advice], *, lower_limit: bool
) -> dict[str, Option]:
    """Containers are resized in turn, so that what each frees adds up to what the pod frees."""
    resized, options = spec, {}
    for item in advice:
        option = item.option(lower_limit)
        if option is None or option.sizes == item.present:
            continue
        before, resized = resized, resized_spec(resized, {item.container: option.sizes})
        cpu, memory = (before.requests.get(name, 0) - resized.requests.get(name, 0) for name in SIZED)
        manual = why_no_patch(workload, item.container)
        options[item.container] = Option(
            option.sizes,
            (*option.notes, Note("reason", manual)) if manual else option.notes,
            round(cpu * item.replicas),
            round(memory * item.replicas),
            change_for(surroundings.snapshot, workload, item.container, option.sizes),
        )
    if not options:
        return options
    resize = (workload.ref.namespace, spec, resized, advice[0].replicas)
    refusals = list(surroundings.refusals(*resize))
    if not refusals and not lower_limit:
        surroundings.claim(*resize)
    shared = (*(Note("blocker", text) for text in refusals), *_init_notes(resized), *surroundings.caveats)
    return {name: replace(option, notes=option.notes + shared) for name, option in options.items()}


def _init_notes(spec: PodSpec) -> Iterator[Note]:
    for resource in SIZED:
        running = sum(c.requests.get(resource, 0) for c in spec.containers if c.role != "init")
        for init in spec.containers:
            if init.role == "init" and (asked := init.requests.get(resource, 0)) > running:
                amount = f"{wording.amount(resource, asked)} of {label(resource)}"
                yield Note(
                    "reason", f"Init container {init.name} makes the pod hold {amount} for its whole life."
                )
