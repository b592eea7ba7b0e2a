"""Stored price lists, and which cluster uses which."""

import zlib
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import msgspec
from django.db import models
from django.db.models import Exists, Q

from monitoring.encryption import SealedField, decrypt
from monitoring.models import Cluster
from monitoring.models.visibility import ClusterWideQuerySet, M
from recommendations.prices.catalog import Catalog

if TYPE_CHECKING:
    from monitoring.models import User


class PlanningInputQuerySet(ClusterWideQuerySet[M]):
    """Rows of the whole site, for everyone who may plan for some cluster."""

    def granted(self, user: "User") -> Q:
        return Q(Exists(user.grants.filter(tenant=None)))


class PriceList(models.Model):
    name = models.CharField(max_length=63, unique=True)
    sealed_url = SealedField(default=b"")  # a URL may hold a token; empty for an upload
    refresh_hours = models.PositiveIntegerField(default=0)  # 0 for never

    packed = models.BinaryField(default=b"")  # empty until the first download succeeds
    digest = models.CharField(max_length=64, default="")
    types = models.IntegerField(null=True)
    regions = models.JSONField(default=list)
    read_at = models.DateTimeField(null=True)
    tried_at = models.DateTimeField(null=True)
    error = models.TextField(default="")  # of the last download

    objects = PlanningInputQuerySet.as_manager()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def url(self) -> str:
        return decrypt(self.sealed_url).decode() if self.sealed_url else ""

    @property
    def source(self) -> str:
        """The URL without its query, which is where a signed one keeps its secret."""
        return urlsplit(self.url)._replace(query="", fragment="").geturl()

    def open(self) -> Catalog | None:
        return msgspec.msgpack.decode(zlib.decompress(self.packed), type=Catalog) if self.packed else None


class ClusterPrices(models.Model):
    """A cluster without a row is priced at its per-resource rates."""

    cluster = models.OneToOneField(Cluster, models.CASCADE, related_name="prices")
    price_list = models.ForeignKey(PriceList, models.CASCADE, related_name="uses")

    def __str__(self) -> str:
        return f"prices of cluster {self.cluster_id}"
