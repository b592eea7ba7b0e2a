"""Where a role or an alert rule applies: the whole site, one cluster, or one of its tenants."""

from collections import defaultdict
from typing import Any

from django import forms
from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import QuerySet

from monitoring.models import Cluster, Grant, Tenant, User


def administered_by(user: User | None) -> QuerySet[Cluster]:
    """With no user, it is the operator at the command line."""
    if user is None or user.is_superuser:
        return Cluster.objects.all()
    return Cluster.objects.filter(pk__in=Grant.objects.visible_to(user).values("cluster"))


def require_some_cluster(user: User) -> None:
    if not (user.is_superuser or administered_by(user).exists()):
        raise PermissionDenied("Only an admin of the site or of a cluster can do this.")


def resolve(cluster: str | None, tenant: str | None, by: User | None) -> tuple[Cluster | None, Tenant | None]:
    if not cluster:
        if tenant or (by and not by.is_superuser):
            raise ValidationError({"cluster": "Name a cluster."})
        return None, None
    found = {each.name: each for each in administered_by(by)}.get(cluster)
    if found is None:
        raise ValidationError({"cluster": f"You administer no cluster named {cluster[:80]}."})
    tenants = {each.name: each for each in found.tenants.all()}
    if tenant and tenant not in tenants:
        raise ValidationError({"tenant": f"{cluster} has no tenant named {tenant[:80]}."})
    return found, tenants.get(tenant or "")


class ScopedForm(forms.Form):
    """Asks for a cluster and a tenant in one list, as `CLUSTER/TENANT`."""

    scope = forms.ChoiceField(label="Where")

    def offer(self, clusters: QuerySet[Cluster], everywhere: str = "") -> None:
        choices = []
        tenants = defaultdict(list)
        for cluster, tenant in Tenant.objects.filter(cluster__in=clusters).values_list(
            "cluster__name", "name"
        ):
            tenants[cluster].append(tenant)
        for cluster in clusters.values_list("name", flat=True):
            choices.append((f"{cluster}/", f"{cluster}: the whole cluster"))
            choices += [(f"{cluster}/{each}", f"{cluster}: tenant {each}") for each in tenants[cluster]]
        choices += [("/", everywhere)] if everywhere else []  # last, so that nobody gives it by default
        self.fields["scope"] = forms.ChoiceField(label="Where", choices=choices)

    @property
    def entries(self) -> dict[str, Any]:
        entered = dict(self.cleaned_data)
        cluster, _, tenant = entered.pop("scope").partition("/")
        return entered | {"cluster": cluster, "tenant": tenant}
