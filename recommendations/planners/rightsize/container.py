"""Advice for one container. The server and the command line both come through here."""

from monitoring.kube.pods import Ref
from monitoring.kube.resources import MEMORY
from recommendations.planners.rightsize.advice import Advice, Needs, Option
from recommendations.planners.rightsize.backtest import back_test
from recommendations.planners.rightsize.demand import Evidence, limit_after, round_up
from recommendations.planners.rightsize.profiles import PROFILES, ProfileName
from recommendations.planners.rightsize.rules import Situation, may_lower_limit, rescue, size

_NO_HISTORY = "No CPU and memory usage has been recorded for it."


def advise(
    workload: Ref,
    container: str,
    evidence: Evidence | None,
    needs: Needs | None,
    at: Situation,
    name: ProfileName,
) -> Advice:
    if evidence is None or needs is None:
        # One that is killed as it starts is never sampled.
        lowest = limit_after(at.kills)
        sizing = rescue(at, _NO_HISTORY, at.kills, lowest, round_up(MEMORY, lowest))
        if sizing.sizes is None:
            return Advice(workload, container, name, at.present, declined=_NO_HISTORY)
        return Advice(
            workload, container, name, at.present, advised=Option(sizing.sizes, tuple(sizing.notes))
        )
    demand, profile = evidence.demand, PROFILES[name]
    sizing = size(demand, needs, at, profile)
    if sizing.sizes is None:
        reason = sizing.notes[0].text
        return Advice(workload, container, name, at.present, declined=reason, observed=demand.observed)
    lowered = None
    if may_lower_limit(demand, needs, at, profile):
        lowered = size(demand, needs, at, profile, lower_limit=True)
    return Advice(
        workload,
        container,
        name,
        at.present,
        advised=Option(sizing.sizes, tuple(sizing.notes)),
        with_lower_limit=Option(lowered.sizes, tuple(lowered.notes)) if lowered and lowered.sizes else None,
        observed=demand.observed,
        needs=needs,
        back_test=back_test(evidence, at, profile, lower_limit=lowered is not None),
    )
