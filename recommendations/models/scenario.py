"""What right-scaling plans for each hour, the plans it made, and the sizes that the calculator offers."""

from django.db import models

from monitoring.models import Cluster
from monitoring.models.visibility import ClusterWideQuerySet
from recommendations.models.price_list import PlanningInputQuerySet


class Scenario(models.Model):
    """The one named `default` is the cluster's own. Its cautious plan is a `Recommendation`."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="scenarios", db_index=False)
    name = models.CharField(max_length=63)
    setup = models.JSONField(default=dict)  # `rightscaling.setups.Setup`

    objects = ClusterWideQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["cluster", "name"], name="scenario_name")]

    def __str__(self) -> str:
        return self.name


class HourlyPlan(models.Model):
    """A scenario's plan for one snapshot alone. Costs are dollars an hour."""

    scenario = models.ForeignKey(Scenario, models.CASCADE, related_name="plans", db_index=False)
    hour = models.DateTimeField()
    taken_at = models.DateTimeField()  # of the snapshot
    # Digests of what it was made from.
    terms = models.CharField(max_length=64)  # options, policies, rates and the choice of price list
    prices = models.CharField(max_length=64)
    inputs = models.CharField(max_length=64)  # what the planner reads of the snapshot, and the prices
    fixed_nodes = models.CharField(max_length=64)  # of the pools that no autoscaler changes

    hourly_cost = models.FloatField()
    current_hourly_cost = models.FloatField()
    payload = models.JSONField()  # `Rightscaling`
    # The plan after right-sizing, once this hour has been the one shown.
    rightsized_inputs = models.CharField(max_length=64, default="")
    rightsized = models.JSONField(null=True)  # `Rightscaling`

    class Meta:
        ordering = ["hour"]
        constraints = [models.UniqueConstraint(fields=["scenario", "hour"], name="hourly_plan_hour")]

    def __str__(self) -> str:
        return f"plan of scenario {self.scenario_id} at {self.hour}"


class CheckedWindow(models.Model):
    """The snapshots that a scenario's shown plan is known to hold."""

    scenario = models.ForeignKey(Scenario, models.CASCADE, related_name="windows", db_index=False)
    variant = models.CharField(max_length=16)
    inputs = models.CharField(max_length=64)  # a digest of the plan's groups, terms and prices
    packed = models.BinaryField()  # `Checked`

    class Meta:
        constraints = [models.UniqueConstraint(fields=["scenario", "variant"], name="checked_window_variant")]

    def __str__(self) -> str:
        return f"{self.variant} window of scenario {self.scenario_id}"


class SizePreset(models.Model):
    service = models.CharField(max_length=63, unique=True)
    sizes = models.JSONField()  # `rightscaling.presets.Sizes`

    objects = PlanningInputQuerySet.as_manager()

    class Meta:
        ordering = ["service"]

    def __str__(self) -> str:
        return self.service
