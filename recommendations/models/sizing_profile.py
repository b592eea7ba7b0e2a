"""The right-sizing profile that an admin chose for a namespace."""

from django.db import models

from monitoring.models import Cluster
from monitoring.models.visibility import NamespacedQuerySet
from recommendations.planners.rightsize.profiles import PROFILES


class SizingProfile(models.Model):
    """A namespace without a row has the default profile."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="sizing_profiles", db_index=False)
    namespace = models.TextField()
    profile = models.CharField(max_length=16, choices=[(name, name) for name in PROFILES])

    objects = NamespacedQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["cluster", "namespace"], name="sizing_profile_namespace")
        ]

    def __str__(self) -> str:
        return f"{self.namespace}: {self.profile}"
