"""Usage history. These rows have no `visible_to`: they are reached through the object that they describe."""

from django.db import models

from monitoring.models.cluster import Cluster


class UsageSample(models.Model):
    """One minute's reading of a cluster, kept until shortly after its hour is folded."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="usage_samples", db_index=False)
    minute = models.BigIntegerField()  # since 1970
    read_at = models.DateTimeField(null=True)  # the metrics' own timestamp
    folded = models.BooleanField(default=False)
    nodes = (
        models.BinaryField()
    )  # the nodes' readings again, so that the overload check needn't open the rest
    packed = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["cluster", "minute"], name="usage_sample_minute")]

    def __str__(self) -> str:
        return f"sample of {self.cluster} in minute {self.minute}"


class UsageSeries(models.Model):
    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="usage_series", db_index=False)
    level = models.TextField()
    namespace = models.TextField()
    kind = models.TextField()
    name = models.TextField()
    container = models.TextField()
    added_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["cluster", "level", "namespace", "kind", "name", "container"], name="usage_series_key"
            )
        ]

    def __str__(self) -> str:
        return "/".join(filter(None, (self.level, self.namespace, self.kind, self.name, self.container)))


class UsageDay(models.Model):
    series = models.ForeignKey(UsageSeries, models.CASCADE, related_name="days", db_index=False)
    day = models.IntegerField()  # since 1970, in UTC
    packed = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["series", "day"], name="usage_day_key")]

    def __str__(self) -> str:
        return f"day {self.day} of {self.series}"


class OpenHour(models.Model):
    """The rollups of the hour in progress, in one value: rewriting each series' row would cost more."""

    cluster = models.OneToOneField(Cluster, models.CASCADE, related_name="+")
    hour = models.IntegerField()  # since 1970
    last_sample = models.BigIntegerField()  # the highest id that it includes
    packed = models.BinaryField()

    def __str__(self) -> str:
        return f"open hour of {self.cluster}"


class StoredInterim(models.Model):
    """What the samples have learnt since one poll."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="interims", db_index=False)
    after = models.DateTimeField()  # the polled snapshot's time
    packed = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["cluster", "after"], name="interim_key")]

    def __str__(self) -> str:
        return f"interim of {self.cluster} after {self.after}"


class StoredOomKill(models.Model):
    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="oom_kills", db_index=False)
    namespace = models.TextField()
    kind = models.TextField()
    name = models.TextField()
    container = models.TextField()
    at = models.DateTimeField()
    limit_bytes = models.BigIntegerField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["cluster", "namespace", "kind", "name", "container", "at"], name="oom_kill_key"
            )
        ]

    def __str__(self) -> str:
        return f"OOM kill of {self.namespace}/{self.name}/{self.container} at {self.at}"


class StoredTrends(models.Model):
    cluster = models.OneToOneField(Cluster, models.CASCADE, related_name="+")
    packed = models.BinaryField()

    def __str__(self) -> str:
        return f"trends of {self.cluster}"
