"""What goes into a generated quota, and what comes out."""

from typing import Literal

import msgspec

from monitoring.kube.policies import LimitRange, Quota
from monitoring.kube.resources import CPU, GIB, MEMORY, MIB, Resources
from recommendations.changes.change import Change

# Small, since a large default could leave pods that set no request without a node.
DEFAULT_REQUESTS = {CPU: 100, MEMORY: 128 * MIB}


class Preset(msgspec.Struct, frozen=True):
    hard: Resources
    default_memory_limit: int


PRESETS = {
    "small": Preset({CPU: 4_000, MEMORY: 16 * GIB}, 2 * GIB),
    "medium": Preset({CPU: 16_000, MEMORY: 64 * GIB}, 4 * GIB),
    "large": Preset({CPU: 64_000, MEMORY: 256 * GIB}, 8 * GIB),
}


class Needs(msgspec.Struct, frozen=True):
    """A namespace's requests, in millicores, bytes and GPUs, and the rules that it has already."""

    namespace: str
    exists: bool
    is_empty: bool  # nothing runs, is declared or has run here
    days: float  # of history
    now: Resources
    peak: Resources  # the most at once in its history
    declared: Resources  # with every workload at full size and every CronJob running
    surge: Resources  # what rolling out everything at once adds
    most: Resources  # the least that a quota must allow
    default_requests: Resources  # those that its limit ranges lack
    quotas: list[Quota]
    shared_bounds: Resources  # from quotas over several namespaces
    limit_ranges: list[LimitRange]
    obstacle: str = ""  # why no quota can be generated


class QuotaPlan(msgspec.Struct, frozen=True):
    needs: Needs
    status: Literal["open", "done", "declined"]
    summary: str
    present: Resources  # what its quotas allow today
    advised: Resources = {}  # the figures that change
    changes: list[Change] = []  # in the order to make them

    @property
    def used_share(self) -> float | None:
        """Of the fullest quota entry."""
        return max(
            (
                quota.used[key] / hard
                for quota in self.needs.quotas
                for key, hard in quota.hard.items()
                if hard and key in quota.used
            ),
            default=None,
        )
