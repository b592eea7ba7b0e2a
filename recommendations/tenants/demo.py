"""The demo's tenants: one for each team but the platform's own, whose namespaces are shared cost."""

from monitoring.models import Cluster
from monitoring.sources.demo.cluster import TEAMS


def add_tenants(cluster: Cluster) -> None:
    for team in sorted({team for team, _ in TEAMS.values()}):
        cluster.tenants.create(name=team, contact=f"{team}@example.com", selector=f"team={team}")
