"""How a cluster's schedulers order nodes, and what its hourly rebalance plans aim for."""

from django.db import models

from monitoring.models import Cluster


class SchedulingSettings(models.Model):
    """A cluster without a row has the defaults."""

    cluster = models.OneToOneField(Cluster, models.CASCADE, related_name="scheduling_settings")
    policies = models.JSONField(default=dict)  # `scheduler.policies.Choices`
    rebalance = models.JSONField(default=dict)  # `RebalanceOptions`

    def __str__(self) -> str:
        return f"scheduling settings of cluster {self.cluster_id}"
