"""A ResourceQuota and a LimitRange for one namespace, from its history or from a preset."""

from collections.abc import Collection, Iterator
from itertools import count

from monitoring.checks.phrases import holding
from monitoring.kube.policies import Quota
from monitoring.kube.quantities import divide_up, format_quantity
from monitoring.kube.resources import CPU, GIB, MEMORY, MIB, Resources
from recommendations.changes.change import Change, Edit, Target
from recommendations.planners.quotas.bounds import bounds_of, request_key
from recommendations.planners.quotas.checks import NEAR_PERCENT
from recommendations.planners.quotas.plan import Needs, Preset, QuotaPlan

HEADROOM_PERCENT = 20
DAYS_NEEDED = 7  # any less may not have seen the weekly jobs
_OVERSIZED = 2  # times the advised figure
_STEPS = {CPU: (500, 1000), MEMORY: (512 * MIB, GIB)}  # the second from four times its size


def plan_quota(needs: Needs, preset: Preset | None = None) -> QuotaPlan:
    """No figure is ever below what the namespace needs, whatever the preset says."""
    present = bounds_of(needs.quotas)
    if needs.obstacle:
        return QuotaPlan(needs, "declined", needs.obstacle, present)
    sized = {resource: _with_headroom(resource, most) for resource, most in needs.most.items()}
    if preset:
        advised = {r: max(size, preset.hard.get(r, 0)) for r, size in sized.items() if size}
    else:
        advised = dict(_from_history(needs, sized, present))
    changes = list(_quota_changes(needs, advised))
    if not changes:
        if {CPU, MEMORY} <= (present | needs.shared_bounds).keys():
            return QuotaPlan(needs, "done", "Its quota fits what it runs.", present)
        return QuotaPlan(needs, "declined", _why_not(needs), present)
    if preset or any(r in advised and r not in present for r in (CPU, MEMORY)):
        # First the defaults: under a quota, a pod that sets no requests is refused.
        changes = [*_namespace(needs), *_limit_range(needs, preset), *changes]
    return QuotaPlan(needs, "open", _summary(advised, present), present, advised, changes)


def _with_headroom(resource: str, most: int) -> int:
    wanted = divide_up(most * (100 + HEADROOM_PERCENT), 100)
    if resource not in _STEPS:
        return wanted
    fine, coarse = _STEPS[resource]
    step = coarse if wanted > 4 * coarse else fine
    return max(1, divide_up(wanted, step)) * step


def _from_history(needs: Needs, sized: Resources, present: Resources) -> Iterator[tuple[str, int]]:
    """Raising is always safe. Bounding or lowering takes enough history."""
    is_known = needs.days >= DAYS_NEEDED and not needs.is_empty
    for resource, size in sized.items():
        hards = [q.hard[key] for q in _plain(needs) if (key := request_key(resource)) in q.hard]
        if not hards:
            wanted = is_known and size > 0 and resource not in present | needs.shared_bounds
        else:  # a quota of 0 is a ban, which is not ours to lift
            is_tight = min(hards) > 0 and 100 * needs.most[resource] >= NEAR_PERCENT * min(hards)
            wanted = is_tight or (is_known and min(hards) > _OVERSIZED * size > 0)
        if wanted:
            yield resource, size


def _why_not(needs: Needs) -> str:
    if needs.is_empty:
        return "Nothing has run here yet, so choose a preset."
    return f"It takes {DAYS_NEEDED} days of history, and there are {needs.days:g}. Choose a preset, or wait."


def _summary(advised: Resources, present: Resources) -> str:
    by_verb: dict[str, Resources] = {}
    for resource, size in advised.items():
        if size != present.get(resource):
            verb = "set" if resource not in present else "raise" if size > present[resource] else "lower"
            by_verb.setdefault(verb, {})[resource] = size
    steps = "; ".join(f"{verb} the quota to {holding(sizes)}" for verb, sizes in by_verb.items())
    return f"{steps[:1].upper()}{steps[1:]}."


def _plain(needs: Needs) -> list[Quota]:
    return [quota for quota in needs.quotas if not quota.scopes]


def _quota_changes(needs: Needs, advised: Resources) -> Iterator[Change]:
    quotas, new = _plain(needs), {}
    edits: dict[str, list[Edit]] = {}
    for resource, size in advised.items():
        key, written = request_key(resource), format_quantity(resource, size)
        holders = sorted((quota for quota in quotas if key in quota.hard), key=lambda quota: quota.hard[key])
        if not holders:
            new[key] = written
        # The tightest quota is the one that counts; the others matter only where they would block.
        for quota in holders:
            if quota.hard[key] < size or (quota is holders[0] and quota.hard[key] > size):
                before = format_quantity(resource, quota.hard[key])
                edits.setdefault(quota.name, []).append(Edit(("spec", "hard", key), before, written))
                if resource in (CPU, MEMORY):  # the quota may spell it `cpu`, which would go on binding
                    edits[quota.name].append(Edit(("spec", "hard", resource), None, None))
    for name, own in edits.items():
        yield Change(Target("v1", "ResourceQuota", name, needs.namespace), tuple(own))
    if new:
        name = _free_name("compute", {quota.name for quota in needs.quotas})
        yield Change.creating(Target("v1", "ResourceQuota", name, needs.namespace), {"spec": {"hard": new}})


def _namespace(needs: Needs) -> Iterator[Change]:
    if not needs.exists:
        yield Change.creating(Target("v1", "Namespace", needs.namespace), {})


def _limit_range(needs: Needs, preset: Preset | None) -> Iterator[Change]:
    """No minimum or maximum, and a default limit only where nothing runs that it could refuse or kill."""
    if not needs.default_requests:
        return
    requests = {
        resource: format_quantity(resource, size) for resource, size in needs.default_requests.items()
    }
    entry: dict[str, object] = {"type": "Container", "defaultRequest": requests}
    if preset and needs.is_empty and not needs.limit_ranges:
        entry["default"] = {MEMORY: format_quantity(MEMORY, preset.default_memory_limit)}
    name = _free_name("defaults", {existing.name for existing in needs.limit_ranges})
    yield Change.creating(Target("v1", "LimitRange", name, needs.namespace), {"spec": {"limits": [entry]}})


def _free_name(stem: str, taken: Collection[str]) -> str:
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in names if name not in taken)
