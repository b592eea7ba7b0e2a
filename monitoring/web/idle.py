"""What idle runtimes hold. The page and the API both read this."""

from dataclasses import dataclass

from django.db.models import Count, F, Q, Sum

from monitoring.kube.wording import count
from monitoring.models import Cluster, Runtime, User
from monitoring.web.answers import size

# A pause of a few minutes is not worth anyone's attention.
LONG_IDLE = Q(idle_seconds__gte=F("warning_seconds"))
PAST_LIMIT = Q(idle_seconds__gte=F("limit_seconds"))


@dataclass(frozen=True)
class IdleSummary:
    answer: str
    running: int
    long_idle: int  # idle for long enough to be reported
    past_limit: int
    unknown: int
    idle_cpu_m: int  # this and the rest are what the long idle ones hold
    idle_memory_bytes: int
    idle_gpus: int


def _answer(tally: dict[str, int], knows_pods: bool) -> str:
    if not tally["running"]:
        return (
            "No notebooks, RStudio sessions or Spark applications are running."
            if knows_pods
            else "Pods are unknown."
        )
    among = count(tally["running"], "runtime")
    if idle := tally["long_idle"]:
        held = size(tally["idle_cpu_m"], tally["idle_memory_bytes"])
        gpus = f", plus {count(tally['idle_gpus'], 'GPU')}" if tally["idle_gpus"] else ""
        answer = f"{idle:,} of {among} {'has' if idle == 1 else 'have'} long been idle, holding {held}{gpus}."
    else:
        answer = f"Of {among}, none is known to have been idle for long."
    return f"{answer} Activity is unknown for {tally['unknown']:,}." if tally["unknown"] else answer


def idle_summary(user: User, cluster: Cluster) -> IdleSummary:
    runtimes = Runtime.objects.visible_to(user).filter(cluster=cluster)
    tally = runtimes.aggregate(
        running=Count("pk"),
        long_idle=Count("pk", filter=LONG_IDLE),
        past_limit=Count("pk", filter=PAST_LIMIT),
        unknown=Count("pk", filter=Q(state=Runtime.State.UNKNOWN)),
        idle_cpu_m=Sum("cpu_requested_m", filter=LONG_IDLE, default=0),
        idle_memory_bytes=Sum("memory_requested_bytes", filter=LONG_IDLE, default=0),
        idle_gpus=Sum("gpus", filter=LONG_IDLE, default=0),
    )
    return IdleSummary(_answer(tally, cluster.polled_at is not None and "Pod" not in cluster.gaps), **tally)
