"""A question for the demo's fit page."""

from monitoring.models import Cluster
from recommendations.planners.fit.question import Size
from recommendations.scheduling.answers import ask_fit


def ask_about_more_workers(cluster: Cluster) -> None:
    ask_fit(None, cluster, "", Size(replicas=6, cpu="4", memory="32Gi", pool="analytics"), "warehouse")
