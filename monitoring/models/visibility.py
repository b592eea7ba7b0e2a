"""`visible_to(user)`, through which pages, charts, CSV, the API and mail all read."""

from typing import TYPE_CHECKING, Self, TypeVar

from django.apps import apps
from django.db import models
from django.db.models import Func, Q, Subquery

if TYPE_CHECKING:
    from monitoring.models.accounts import User

M = TypeVar("M", bound=models.Model)


class _In(Func):
    """Django's own `in` takes only one column."""

    template = "(%(expressions)s)"
    arg_joiner = " IN "
    output_field = models.BooleanField()


class ClusterWideQuerySet(models.QuerySet[M]):
    """Rows that may name any tenant's workloads, and so need a grant on the whole cluster."""

    def visible_to(self, user: "User") -> Self:
        return self.all() if user.is_superuser else self.filter(self.granted(user))

    def granted(self, user: "User") -> Q:
        return Q(cluster__in=user.grants.filter(tenant=None).values("cluster"))


class NamespacedQuerySet(ClusterWideQuerySet[M]):
    """Rows with a `namespace`. Its tenant's users see them too; an empty one has no tenant."""

    namespace_field = "namespace"

    def granted(self, user: "User") -> Q:
        owned = apps.get_model("monitoring", "Namespace").objects.filter(tenant__grants__user=user)
        # The database works out these pairs once, where EXISTS would ask again for each row.
        pair = Func("cluster", self.namespace_field, function="", output_field=models.Field())
        return super().granted(user) | Q(_In(pair, Subquery(owned.values("cluster", "name"), models.Field())))


class AdministeredQuerySet(ClusterWideQuerySet[M]):
    """Settings, which only the admins of their cluster see."""

    def granted(self, user: "User") -> Q:
        return Q(cluster__in=user.grants.filter(tenant=None, role="admin").values("cluster"))
