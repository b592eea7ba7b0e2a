"""How advice would have done on days that it had not seen."""

import math
from bisect import bisect_right

from recommendations.planners.rightsize.advice import BackTest, Score, Sizes
from recommendations.planners.rightsize.demand import Evidence, Holdout, needs_of
from recommendations.planners.rightsize.profiles import Profile
from recommendations.planners.rightsize.rules import Situation, allows_cuts, size


def back_test(evidence: Evidence, at: Situation, profile: Profile, *, lower_limit: bool) -> BackTest | None:
    if (holdout := evidence.holdout) is None:
        return None
    if allows_cuts(evidence.demand, profile):
        # The earlier days may be too few for a cut, but it is the cut that has to be tested.
        profile = profile._replace(days_before_cuts=0)
    earlier = holdout.earlier
    needs = needs_of(earlier, profile)
    if (advised := size(earlier, needs, at, profile).sizes) is None:
        return None
    lowered = size(earlier, needs, at, profile, lower_limit=True).sizes if lower_limit else None
    return BackTest(
        math.ceil(earlier.observed.span_hours / 24),
        holdout.days,
        _score(advised, holdout),
        _score(at.present, holdout),
        _score(lowered, holdout) if lowered else None,
    )


def _score(sizes: Sizes, holdout: Holdout) -> Score:
    peaks = holdout.hourly_memory_peaks

    def hours_over(level: int | None) -> int | None:
        return None if level is None else len(peaks) - bisect_right(peaks, level)

    return Score(
        sizes,
        *_cpu_over(sizes.cpu.request, holdout),
        hours_over(sizes.memory.request),
        hours_over(sizes.memory.limit),
    )


def _cpu_over(request: int | None, holdout: Holdout) -> tuple[float | None, float | None]:
    """The shares of the time and of the demand that were beyond the request."""
    if request is None:
        return None, None
    share, excess = holdout.cpu.above(request)
    return round(share, 4), round(excess / holdout.cpu_mean_m, 4) if share else 0.0
