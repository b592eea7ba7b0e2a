"""The guardrail on workloads that have been resized from here."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Annotated, NamedTuple

from msgspec import Meta

from monitoring.checks.base import Check, Finding, Observation, Settings, Severity, Verdict
from monitoring.checks.sizing import subject_of
from monitoring.kube import wording
from monitoring.kube.pods import Ref

LONGEST_WATCH_DAYS = 14


class Resized(NamedTuple):
    """One container since its latest resize. Throttling is the worst hour's share of periods, if known."""

    workload: Ref
    container: str
    action: int
    at: datetime
    oom_kills: int
    throttled_before: float | None
    throttled_since: float | None


@dataclass(frozen=True)
class RecentResizes:
    containers: Sequence[Resized]


class WatchSettings(Settings, frozen=True, kw_only=True):
    watch_days: Annotated[
        int, Meta(ge=1, le=LONGEST_WATCH_DAYS, description="How long a resize is watched.")
    ] = 7
    throttled_percent: Annotated[
        int, Meta(ge=1, le=100, description="Share of an hour's CPU periods that counts as throttling.")
    ] = 25


def run(observation: Observation, settings: WatchSettings) -> Verdict:
    now, recent = observation.now, observation.fact(RecentResizes) or RecentResizes(())
    watched = [r for r in recent.containers if now and now - r.at <= timedelta(days=settings.watch_days)]
    return Verdict([finding for resized in watched if (finding := _finding(resized, settings))])


def _finding(resized: Resized, settings: WatchSettings) -> Finding | None:
    throttled = resized.throttled_since or 0
    if resized.oom_kills:
        severity, harm = Severity.CRITICAL, f"been OOM-killed {wording.count(resized.oom_kills, 'time')}"
    elif 100 * throttled >= settings.throttled_percent and throttled > (resized.throttled_before or 0):
        severity, harm = (
            Severity.WARNING,
            f"been throttled in {wording.percent(throttled)} of an hour's CPU periods",
        )
    else:
        return None
    return Finding(
        subject_of(resized.workload, resized.container),
        severity,
        f"Container {resized.container} has {harm} since it was resized on {resized.at:%F %R} UTC.",
        "Undo the resize, or apply the newer advice, which takes this into account.",
        {
            "action": resized.action,
            "oom_kills": resized.oom_kills,
            "throttled_share": resized.throttled_since,
        },
    )


CHECK = Check(
    name="resize-regression",
    title="Trouble after a resize",
    summary="A container has been OOM-killed or throttled since right-sizing was applied to it from here.",
    settings=WatchSettings,
    run=run,
    needs=(RecentResizes,),
)
