"""The way into a cluster for pages and endpoints."""

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404

from monitoring.accounts.roles import Audience, audiences
from monitoring.models import Cluster, User

_REFUSALS: dict[Audience, str] = {
    "cluster": "This shows every tenant's workloads, so it needs access to the whole cluster.",
    "admin": "Only an admin of this cluster can do this.",
}


def user_of(request: HttpRequest) -> User:
    if not isinstance(request.user, User):
        raise PermissionDenied
    return request.user


def require(request: HttpRequest, cluster: Cluster, audience: Audience) -> None:
    if audience not in audiences(user_of(request), cluster):
        raise PermissionDenied(_REFUSALS.get(audience, ""))


def cluster_for(request: HttpRequest, name: str, audience: Audience = "tenant") -> Cluster:
    """404 with no grant, so as not to reveal that the cluster exists; 403 with too small a grant."""
    if "\0" in request.path:  # PostgreSQL refuses to compare such a name
        raise Http404
    cluster = get_object_or_404(Cluster.objects.visible_to(user_of(request)), name=name)
    if audience != "tenant":
        require(request, cluster, audience)
    return cluster


def site_admin(request: HttpRequest) -> User:
    user = user_of(request)
    if not user.is_superuser:
        raise PermissionDenied("Only a site admin can do this.")
    return user
