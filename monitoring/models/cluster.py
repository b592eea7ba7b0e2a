"""Clusters, and the optional sources beside their API."""

from datetime import datetime, timedelta
from typing import TYPE_CHECKING, TypeVar

import msgspec
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.db.models import Q
from django.utils import timezone

from monitoring.checks.base import Check, S
from monitoring.encryption import SealedField, decrypt, encrypt
from monitoring.errors import InputError
from monitoring.models.visibility import ClusterWideQuerySet
from monitoring.sources.connection import Connection

if TYPE_CHECKING:
    from monitoring.models.accounts import User

Config = TypeVar("Config")

_RATE_LIMITS = [MinValueValidator(0), MaxValueValidator(10_000)]
_NAME = RegexValidator(
    r"\A[A-Za-z0-9][A-Za-z0-9._-]*\Z",
    "Use letters, digits, '.', '_' and '-', starting with a letter or digit.",
)


class ClusterQuerySet(ClusterWideQuerySet["Cluster"]):
    def granted(self, user: "User") -> Q:
        return Q(pk__in=user.grants.values("cluster"))


class Cluster(models.Model):
    """Polls write to this row too, so always save with `update_fields`."""

    class Origin(models.TextChoices):
        LIVE = "live"
        IMPORT = "import"
        DEMO = "demo"

    name = models.CharField(max_length=63, unique=True, validators=[_NAME])
    origin = models.CharField(max_length=8, choices=Origin, default=Origin.LIVE, editable=False)
    credentials = SealedField(default=b"")
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    poll_minutes = models.PositiveIntegerField(
        "minutes between polls", default=60, validators=[MinValueValidator(1), MaxValueValidator(24 * 60)]
    )
    check_settings = models.JSONField(default=dict, editable=False)
    # The defaults are OpenCost's.
    usd_per_core_hour = models.FloatField("$ per core-hour", default=0.031611, validators=_RATE_LIMITS)
    usd_per_gib_hour = models.FloatField("$ per GiB-hour", default=0.004237, validators=_RATE_LIMITS)
    usd_per_gpu_hour = models.FloatField("$ per GPU-hour", default=0.95, validators=_RATE_LIMITS)

    polled_at = models.DateTimeField(null=True, editable=False)  # when the published snapshot was read
    observed_at = models.DateTimeField(null=True, editable=False)  # the moment that it shows
    sampled_at = models.DateTimeField(null=True, editable=False)  # of the nodes' usage
    version = models.TextField(default="", editable=False)
    gaps = models.JSONField(default=dict, editable=False)  # Snapshot.gaps
    only_namespaces = models.JSONField(null=True, editable=False)
    error = models.TextField(default="", editable=False)  # of the last poll

    objects = ClusterQuerySet.as_manager()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def connection(self) -> Connection:
        return msgspec.json.decode(decrypt(self.credentials), type=Connection)

    @connection.setter
    def connection(self, connection: Connection) -> None:
        self.credentials = encrypt(msgspec.json.encode(connection))

    @property
    def poll_interval(self) -> timedelta | None:
        return None if self.origin == self.Origin.IMPORT else timedelta(minutes=self.poll_minutes)

    @property
    def now(self) -> datetime | None:
        """The time to measure ages from. An imported cluster never ages."""
        return self.observed_at if self.origin == self.Origin.IMPORT else timezone.now()

    @property
    def is_stale(self) -> bool:
        interval = self.poll_interval
        if interval is None or self.polled_at is None:
            return False
        return timezone.now() - self.polled_at > 2 * interval + timedelta(minutes=5)

    def require_pollable(self) -> None:
        if self.origin == self.Origin.IMPORT:
            raise InputError(
                f"{self.name} was imported from a dump, so it can't be polled. Import a newer dump."
            )

    def settings_of(self, check: Check[S]) -> S:
        return msgspec.convert(self.check_settings.get(check.name, {}), check.settings)

    def lock(self) -> None:
        """Inside a transaction, makes other writers of this cluster's results wait, and rereads the row."""
        Cluster.objects.filter(pk=self.pk).update(origin=models.F("origin"))
        self.refresh_from_db()


class Source(models.Model):
    """Prometheus or JupyterHub. The whole configuration is encrypted, since it holds credentials."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="sources")
    kind = models.CharField(max_length=16)
    sealed = SealedField(default=b"")
    read_at = models.DateTimeField(null=True)
    error = models.TextField(default="")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["cluster", "kind"], name="source_kind")]

    def __str__(self) -> str:
        return f"{self.kind} of {self.cluster}"

    def config(self, shape: type[Config]) -> Config:
        return msgspec.json.decode(decrypt(self.sealed), type=shape)

    @classmethod
    def configure(cls, cluster: Cluster, kind: str, config: msgspec.Struct) -> "Source":
        fresh = {"sealed": encrypt(msgspec.json.encode(config)), "read_at": None, "error": ""}
        return cls.objects.update_or_create(cluster=cluster, kind=kind, defaults=fresh)[0]
