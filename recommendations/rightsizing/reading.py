"""Stored advice, as pages and endpoints read it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

import msgspec
from django.db.models import Count, Max, Q, QuerySet, Sum, TextField
from django.db.models.functions import Cast

from monitoring.collecting.history import chart_data
from monitoring.kube import wording
from monitoring.kube.resources import CPU, MEMORY
from monitoring.models import Cluster, User
from monitoring.usage.over_time import UsageOverTime
from monitoring.usage.series import Series
from recommendations.models import Recommendation
from recommendations.planners.rightsize.advice import Advice, Option
from recommendations.planners.rightsize.profiles import WINDOW_DAYS
from recommendations.prices.estimates import HOURS_PER_MONTH, Rates
from recommendations.rightsizing import PLANNER

Rows = QuerySet[Recommendation]


def visible_advice(user: User, cluster: Cluster) -> Rows:
    return Recommendation.objects.visible_to(user).filter(cluster=cluster, planner=PLANNER)


def advice_in(rows: Rows) -> Iterator[Advice]:
    """Decodes the JSON text straight into structs, which is several times faster than through dicts."""
    decoder = msgspec.json.Decoder(Advice)
    texts = rows.annotate(text=Cast("payload", TextField())).values_list("text", flat=True)
    return map(decoder.decode, texts.iterator(2000))


def monthly_worth(cluster: Cluster, option: Option) -> float:
    freed = {CPU: option.cpu_freed_m, MEMORY: option.memory_freed_bytes}
    return round(Rates.of(cluster).price(freed) * HOURS_PER_MONTH, 2)


def usage_behind(cluster: Cluster, advice: Advice) -> UsageOverTime:
    return chart_data(cluster, Series.of_container(advice.workload, advice.container), WINDOW_DAYS)


@dataclass(frozen=True)
class Totals:
    """Cuts and raises are of the open advice, and are kept apart so that neither hides the other."""

    open: int
    done: int
    declined: int
    cpu_freed_m: int
    cpu_added_m: int
    memory_freed_bytes: int
    memory_added_bytes: int
    net_worth_usd_per_month: float
    inputs_at: datetime | None

    @property
    def answer(self) -> str:
        judged = self.open + self.done
        if not judged:
            return "No advice yet: it takes a day of usage history, or a Prometheus source to back-fill it."
        if not self.open:
            return f"Nothing to change: every container with enough history ({judged:,}) matches its advice."
        effects = [
            f"{verb} {wording.cpu(cpu)} and {wording.memory(memory)}"
            for verb, cpu, memory in (
                ("Cuts free", self.cpu_freed_m, self.memory_freed_bytes),
                ("Raises take", self.cpu_added_m, self.memory_added_bytes),
            )
            if cpu or memory
        ]
        return (
            ". ".join([f"{self.open:,} of {wording.count(judged, 'container')} should be resized", *effects])
            + "."
        )


def totals_of(rows: Rows) -> Totals:
    def signed(field: str, sign: str) -> Sum:
        return Sum(field, filter=Q(**{f"{field}__{sign}": 0}), default=0)

    sums = rows.aggregate(
        **{status: Count("pk", filter=Q(status=status)) for status in Recommendation.Status.values},
        cpu_cut=signed("cpu_freed_m", "gt"),
        cpu_raise=signed("cpu_freed_m", "lt"),
        memory_cut=signed("memory_freed_bytes", "gt"),
        memory_raise=signed("memory_freed_bytes", "lt"),
        worth=Sum("worth_usd_per_month", default=0),
        newest=Max("inputs_at"),
    )
    return Totals(
        sums["open"],
        sums["done"],
        sums["declined"],
        int(sums["cpu_cut"]),
        -int(sums["cpu_raise"]),
        int(sums["memory_cut"]),
        -int(sums["memory_raise"]),
        round(sums["worth"], 2),
        sums["newest"],
    )
