"""Reading and changing price lists. Pages, endpoints and jobs all come through here."""

import hashlib
import re
import zlib
from collections.abc import Iterable
from typing import Annotated, Literal
from urllib.parse import urlsplit

import msgspec
from django.core.files import File
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from msgspec import Meta

from monitoring.encryption import encrypt
from monitoring.errors import InputError
from monitoring.jobs.queue import enqueue, job_key
from monitoring.models import Cluster, Job, User
from monitoring.registry import job_kinds
from recommendations.models import ClusterPrices, PriceList
from recommendations.prices.catalog import Catalog

DOWNLOAD = "download-prices"
PRESET_URL = "https://raw.githubusercontent.com/skypilot-org/skypilot-catalog/master/catalogs/v8/{}/vms.csv"
ONE_ORIGIN = "Give one of a preset, a URL or a file."
Preset = Literal["aws", "azure", "gcp"]
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,62}")


class Origin(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    preset: Annotated[Preset | None, Meta(description="SkyPilot's public catalogue for this cloud.")] = None
    url: Annotated[str, Meta(title="Or a URL", max_length=2000, description="Of a CSV file.")] = ""
    refresh_hours: Annotated[
        int, Meta(title="Hours between downloads", ge=0, le=8760, description="0 downloads it only once.")
    ] = 24

    def address(self) -> str:
        url = self.url.strip()
        if bool(self.preset) == bool(url):
            raise InputError(ONE_ORIGIN)
        if url and not _is_web_address(url):
            raise InputError("The URL must start with https:// or http://, and hold no user name or spaces.")
        return url or PRESET_URL.format(self.preset)


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        reachable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return reachable and "@" not in parts.netloc and url.isprintable() and " " not in url


def checked_name(name: str) -> str:
    """Of a price list, a scenario or a preset, all of which appear in URLs."""
    if not _NAME.fullmatch(name):
        raise InputError(
            "A name has up to 63 letters, digits, '.', '_' and '-', and starts with a letter or digit."
        )
    return name


def visible_lists(user: User) -> QuerySet[PriceList]:
    return PriceList.objects.visible_to(user).defer("packed").prefetch_related("uses__cluster")


def downloads(user: User) -> QuerySet[Job]:
    return Job.objects.visible_to(user).filter(kind=DOWNLOAD)


def named_list(name: str) -> PriceList:
    if (found := PriceList.objects.defer("packed").filter(name=name).first()) is None:
        raise InputError(f"There is no price list called {name[:63]}.")
    return found


def list_of(cluster: Cluster) -> PriceList | None:
    return PriceList.objects.defer("packed").filter(uses__cluster=cluster).first()


def catalog_of(cluster: Cluster) -> Catalog | None:
    chosen = list_of(cluster)
    return chosen.open() if chosen else None


def upload(name: str, file: "File[bytes]", filename: str) -> PriceList:
    """Replaces a list of that name, unless the file is bad."""
    from recommendations.prices.reading import MAX_BYTES, read_catalog

    name, catalog = checked_name(name), read_catalog(file.read(MAX_BYTES + 1), filename)
    with transaction.atomic():
        fields = {"sealed_url": b"", "refresh_hours": 0}
        price_list, _ = PriceList.objects.update_or_create(name=name, defaults=fields)
        keep(price_list, catalog)
    return price_list


@transaction.atomic
def subscribe(name: str, origin: Origin, by: User) -> Job:
    """A list of that name keeps its prices until the download succeeds."""
    fields = {"sealed_url": encrypt(origin.address().encode()), "refresh_hours": origin.refresh_hours}
    price_list, _ = PriceList.objects.update_or_create(name=checked_name(name), defaults=fields)
    return refresh(price_list, by)


def refresh(price_list: PriceList, by: User | None = None) -> Job:
    if not price_list.sealed_url:
        raise InputError(f"{price_list.name} was uploaded. Upload a newer file under the same name.")
    return enqueue(DOWNLOAD, None, {"list": price_list.pk}, part=str(price_list.pk), by=by)


def keep(price_list: PriceList, catalog: Catalog) -> None:
    encoded = msgspec.msgpack.encode(catalog)
    before, price_list.digest = price_list.digest, hashlib.sha256(encoded).hexdigest()
    price_list.packed, price_list.regions = zlib.compress(encoded), catalog.regions
    price_list.types = len({instance.name for instance in catalog.types})
    price_list.read_at = price_list.tried_at = timezone.now()
    price_list.error = ""
    price_list.save()
    if price_list.digest != before:
        _reprice(Cluster.objects.filter(prices__price_list=price_list))


@transaction.atomic
def choose(cluster: Cluster, price_list: PriceList | None) -> None:
    if price_list == list_of(cluster):
        return
    ClusterPrices.objects.filter(cluster=cluster).delete()
    if price_list:
        ClusterPrices.objects.create(cluster=cluster, price_list=price_list)
    _reprice([cluster])


@transaction.atomic
def remove(price_list: PriceList) -> None:
    _reprice(Cluster.objects.filter(prices__price_list=price_list))
    Job.objects.filter(key=job_key(DOWNLOAD, None, str(price_list.pk))).delete()
    price_list.delete()


def _reprice(clusters: Iterable[Cluster]) -> None:
    kinds = [kind.name for kind in job_kinds().values() if kind.after_poll and kind.queue == "plan"]
    for cluster in clusters:
        for kind in kinds if cluster.polled_at else ():
            enqueue(kind, cluster)
