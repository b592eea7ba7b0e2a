"""Who may stop which runtime."""

from monitoring.accounts.owners import users_of
from monitoring.accounts.roles import audiences
from monitoring.models import Cluster, Grant, Namespace, Runtime, User


class StopRights:
    """An editor stops their own runtimes, and an admin any, wherever the grant reaches."""

    def __init__(self, user: User, cluster: Cluster) -> None:
        self._is_admin = "admin" in audiences(user, cluster)
        if self._is_admin:
            return
        self._is_editor = user.grants.filter(cluster=cluster, tenant=None, role=Grant.Role.EDITOR).exists()
        granted = Namespace.objects.filter(cluster=cluster, tenant__grants__user=user)
        self._roles = set(granted.values_list("name", "tenant__grants__role"))
        self._user = user
        self._owners = users_of(cluster.runtimes.values_list("owner", flat=True))

    def cover(self, runtime: Runtime) -> bool:
        if self._is_admin or (runtime.namespace, Grant.Role.ADMIN) in self._roles:
            return True
        is_editor = self._is_editor or (runtime.namespace, Grant.Role.EDITOR) in self._roles
        return is_editor and self._owners.get(runtime.owner) == self._user
