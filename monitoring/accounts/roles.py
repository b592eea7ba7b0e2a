"""What a user may do in a cluster. What they may see is `visible_to` on each model."""

from typing import Literal

from monitoring.models import Cluster, Grant, User

# From widest to narrowest: any grant, a grant on the whole cluster, an admin of the whole cluster.
Audience = Literal["tenant", "cluster", "admin"]


def audiences(user: User, cluster: Cluster) -> set[Audience]:
    if user.is_superuser:
        return {"tenant", "cluster", "admin"}
    found: set[Audience] = set()
    for role, tenant_id in Grant.objects.filter(user=user, cluster=cluster).values_list("role", "tenant_id"):
        found.add("tenant")
        if tenant_id is None:
            found.add("cluster")
            if role == Grant.Role.ADMIN:
                found.add("admin")
    return found
