"""What a kind of action works from, and what it yields."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils import timezone

from monitoring.kube import wording
from monitoring.kube.snapshot import Snapshot
from monitoring.models import Cluster
from recommendations.actions.steps import AnyStep, Refusal


@dataclass(frozen=True)
class Context:
    cluster: Cluster
    snapshot: Snapshot
    is_live: bool  # the snapshot was read just now, and the steps may be carried out

    def require_fresh(self, inputs_at: datetime | None) -> None:
        """Advice that has missed two polls rests on usage that may be long out of date."""
        longest = 2 * timedelta(minutes=self.cluster.poll_minutes) + timedelta(minutes=5)
        age = timezone.now() - inputs_at if inputs_at else None
        if self.is_live and (age is None or age > longest):
            raise Refusal(f"The plan is stale: the age of its data is {wording.duration(age)}. Poll again.")


@dataclass(frozen=True)
class Draft:
    steps: Sequence[AnyStep]
    warnings: Sequence[str] = ()
    phrase: str = ""  # to be typed as confirmation
    is_indivisible: bool = False  # refused, not cut short, if it is over the cap
