"""One sentence from each planner for the cluster overview, or none if it has nothing to advise."""

from monitoring.models import Cluster, User
from recommendations import schedules
from recommendations.models import Recommendation
from recommendations.rightsizing.reading import totals_of, visible_advice


def _of_plan(user: User, cluster: Cluster, planner: str) -> str:
    plans = Recommendation.objects.visible_to(user).filter(cluster=cluster, planner=planner, status="open")
    # Of the two rebalance plans, the one by usage comes first: it answers the overloaded nodes beside it.
    return plans.order_by("-aspect").values_list("summary", flat=True).first() or ""


def rightsizing(user: User, cluster: Cluster) -> str:
    totals = totals_of(visible_advice(user, cluster))
    return totals.answer if totals.open else ""


def rebalance(user: User, cluster: Cluster) -> str:
    return _of_plan(user, cluster, "rebalance")


def staggering(user: User, cluster: Cluster) -> str:
    return _of_plan(user, cluster, schedules.PLANNER)
