"""Turns what a container needs into values that respect its present ones and its cluster's rules."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from monitoring.kube import wording
from monitoring.kube.policies import LimitRange
from monitoring.kube.resources import CPU, MEMORY, MIB
from monitoring.usage.series import OomKill
from recommendations.planners.rightsize.advice import SIZED, UNSET, Needs, Note, Size, Sizes, label
from recommendations.planners.rightsize.demand import STEADY_WITHIN, Demand, killed_at, round_up, steady
from recommendations.planners.rightsize.profiles import Profile

_UNIT = {CPU: 1, MEMORY: MIB}
_SMALLEST_CUT, _SMALLEST_CUT_SHARE = {CPU: 50, MEMORY: 64 * MIB}, 0.2
_AMPLE_HEADROOM = 1.5  # a memory limit this far above the peak is not worth raising
_SHORTEST_RUN_MINUTES = 5
_FEWEST_HOURS_READ = 2


@dataclass(frozen=True, slots=True)
class Situation:
    """What bears on a container's size besides its usage."""

    max_ratios: Mapping[str, float]  # the guardrail fires from these; empty where it is off
    present: Sizes = UNSET
    guaranteed: bool = False
    needs_cpu_limit: bool = False
    limit_ranges: Sequence[LimitRange] = ()
    hpa_floors: Mapping[str, float] = field(default_factory=dict)
    run_seconds: float | None = None  # of a scheduled job's usual run
    kills: Sequence[OomKill] = ()
    is_deployed: bool = True  # a file of usage has no present values to protect


@dataclass(frozen=True, slots=True)
class Sizing:
    sizes: Sizes | None  # None when declined, and the first note says why
    notes: list[Note]


def size(
    demand: Demand, needs: Needs, at: Situation, profile: Profile, *, lower_limit: bool = False
) -> Sizing:
    if reason := _too_thin(demand, at):
        return rescue(at, reason, demand.kills, demand.lowest_memory_limit, needs.memory_limit_bytes)
    notes: list[Note] = []
    may_cut = allows_cuts(demand, profile)
    # A first memory limit is the deepest cut of all.
    stays_unbounded = not may_cut and at.is_deployed and at.present.memory.limit is None
    if not may_cut and at.is_deployed:
        held_back = "Nothing is cut, and no memory limit is set," if stays_unbounded else "Nothing is cut"
        notes.append(Note("reason", f"{held_back} on less than {profile.days_before_cuts} days of history."))
    limits = {
        CPU: _cpu_limit(demand, needs, at, notes),
        MEMORY: _memory_limit(demand, needs, at.present.memory.limit, lower_limit, notes),
    }
    if stays_unbounded:
        limits[MEMORY] = None
    sized = []
    for resource in SIZED:
        held = not may_cut or _is_starved(resource, demand, at.present[resource])
        request = _request(resource, needs, at, held, notes)
        if at.guaranteed:
            sized.append(_guaranteed(resource, request, limits[resource], needs, at, held))
        else:
            sized.append(_burstable(resource, request, limits[resource], needs, at, held, notes))
    if at.guaranteed:
        notes.append(Note("reason", "Requests stay equal to limits, so that the pod stays Guaranteed."))
    return Sizing(Sizes(*sized), notes)


def may_lower_limit(demand: Demand, needs: Needs, at: Situation, profile: Profile) -> bool:
    limit = at.present.memory.limit
    is_loose = limit is not None and limit > needs.memory_limit_bytes * (1 + STEADY_WITHIN)
    return is_loose and demand.observed.true_peaks and not demand.kills and allows_cuts(demand, profile)


def allows_cuts(demand: Demand, profile: Profile) -> bool:
    return demand.observed.span_hours >= 24 * profile.days_before_cuts


def _too_thin(demand: Demand, at: Situation) -> str:
    observed = demand.observed
    if observed.span_hours < 24:
        read = wording.duration(timedelta(hours=observed.covered_hours, seconds=30))
        return f"Only {read} of history; advice needs a day."
    run_minutes = demand.minutes_per_active_hour if at.run_seconds is None else at.run_seconds / 60
    if run_minutes < _SHORTEST_RUN_MINUTES:
        return f"It runs for under {_SHORTEST_RUN_MINUTES} minutes at a time, so samples miss its peaks."
    if observed.covered_hours < _FEWEST_HOURS_READ:
        return f"It was seen running for under {_FEWEST_HOURS_READ} hours in all."
    return ""


def rescue(at: Situation, reason: str, kills: Sequence[OomKill], lowest: float, needed: int) -> Sizing:
    """However thin the history, a memory limit that has been reached is too low."""
    notes, memory = [Note("reason", reason)], at.present.memory
    if memory.limit is None or memory.limit >= lowest:
        return Sizing(None, notes)
    request = needed if at.guaranteed else max(memory.request or 0, _least_request(MEMORY, needed, at))
    return Sizing(Sizes(at.present.cpu, Size(request, needed)), notes + _kill_notes(kills))


def _kill_notes(kills: Sequence[OomKill]) -> list[Note]:
    limit = f" at {wording.memory(hit)}" if (hit := killed_at(kills)) else ""
    return [Note("risk", f"It was OOM-killed{limit}, so no memory is cut.")] if kills else []


def _is_starved(resource: str, demand: Demand, present: Size) -> bool:
    """Whether readings understate demand, so that nothing may be cut on them."""
    if resource == CPU:
        return present.limit is not None and present.limit <= demand.throttled_at_m * (1 + STEADY_WITHIN)
    return bool(demand.kills)


def _cpu_limit(demand: Demand, needs: Needs, at: Situation, notes: list[Note]) -> int | None:
    present = at.present.cpu.limit
    if present is None:
        if not at.needs_cpu_limit:
            return None
        notes.append(Note("reason", "A quota or limit range requires a CPU limit."))
        return needs.cpu_limit_m
    if _is_starved(CPU, demand, at.present.cpu):
        notes.append(Note("risk", f"It is throttled at its CPU limit of {wording.cpu(present)}."))
    elif present >= needs.cpu_request_m:
        return present
    return max(present, needs.cpu_limit_m)


def _memory_limit(demand: Demand, needs: Needs, present: int | None, lower: bool, notes: list[Note]) -> int:
    needed = needs.memory_limit_bytes
    notes += _kill_notes(demand.kills)
    if present is None or present < demand.lowest_memory_limit or lower:
        return needed
    if present > needed * (1 + STEADY_WITHIN) and not demand.observed.true_peaks:
        text = "The memory limit stays: samples miss spikes, so lowering it takes true peaks from Prometheus."
        notes.append(Note("reason", text))
    if present >= _AMPLE_HEADROOM * demand.observed.memory_peak_bytes and not demand.kills:
        return present
    return max(present, steady(present, needed))


def _request(resource: str, needs: Needs, at: Situation, held: bool, notes: list[Note]) -> int:
    present, request = at.present[resource].request, needs.request(resource)
    floor = min(round_up(resource, at.hpa_floors[resource]), present or 0) if resource in at.hpa_floors else 0
    if floor > request:
        text = f"A lower {label(resource)} request would make its HPA add replicas."
        notes.append(Note("reason", text))
    request = steady(present, max(request, floor))
    if present and present > request and (held or not _is_worth_cutting(resource, present, request)):
        request = present
    return max([request, *(entry.min.get(resource, 0) for entry in at.limit_ranges)])


def _is_worth_cutting(resource: str, present: int, request: int) -> bool:
    """A change restarts every pod, and a long list of slivers hides the advice that matters."""
    return present - request >= max(_SMALLEST_CUT[resource], _SMALLEST_CUT_SHARE * present)


def _guaranteed(
    resource: str, request: int, limit: int | None, needs: Needs, at: Situation, held: bool
) -> Size:
    present = at.present[resource].limit or 0
    if resource == CPU and not held and limit == present:
        limit = min(present, steady(present, needs.cpu_limit_m))
    both = max(request, limit or 0)
    if resource == CPU and present % 1000 == 0:
        both = math.ceil(both / 1000) * 1000  # the kubelet may pin whole cores, and only whole ones
    return Size(both, both)


def _burstable(
    resource: str, request: int, limit: int | None, needs: Needs, at: Situation, held: bool, notes: list[Note]
) -> Size:
    if limit is None:
        return Size(request, None)
    limit = max(limit, request)
    present, ratio = at.present[resource], at.max_ratios.get(resource, math.inf)
    if resource == CPU and not held and limit >= ratio * request:
        widest = math.ceil(ratio * request) - 1
        limit = min(limit, max(widest - widest % 50, needs.cpu_limit_m, request))
    request = max(request, _least_request(resource, limit, at))
    if limit < ratio * request:
        return Size(request, limit)
    enough = min(round_up(resource, limit / ratio + _UNIT[resource]), limit)
    if (present.request or 0) > request:
        kept = present.request or 0
        request = enough if _is_worth_cutting(resource, kept, enough) else kept
        text = f"A lower {label(resource)} request would put the limit {ratio:g} times above it, or more."
        notes.append(Note("reason", text))
    if limit >= ratio * request:
        notes.append(_ratio_conflict(resource, Size(request, limit), ratio, enough))
    return Size(request, limit)


def _least_request(resource: str, limit: int, at: Situation) -> int:
    ratios = [entry.max_ratio[resource] for entry in at.limit_ranges if entry.max_ratio.get(resource)]
    return min(round_up(resource, limit / min(ratios)), limit) if ratios else 0


def _ratio_conflict(resource: str, advised: Size, ratio: float, enough: int) -> Note:
    times = (advised.limit or 0) / (advised.request or 1)
    return Note(
        "conflict",
        f"The {label(resource)} limit is {times:.1f} times the request, and the guardrail is {ratio:g}. "
        f"The history does not show that a lower limit is safe; a request of "
        f"{wording.amount(resource, enough)} would meet the guardrail.",
    )
