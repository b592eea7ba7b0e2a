"""Downloads the lists for which an admin gave a URL."""

import time
from datetime import timedelta

import urllib3
from django.db import transaction
from django.utils import timezone
from urllib3 import exceptions

from monitoring.errors import ExplainedError, SourceError
from monitoring.jobs.running import Run
from monitoring.kube.resources import MIB
from monitoring.sources.network import cause_of, pool_for
from recommendations.models import PriceList
from recommendations.prices.reading import MAX_BYTES, read_catalog
from recommendations.pricing import lists

TIMEOUT = timedelta(minutes=5)
RETRY_AFTER = timedelta(hours=1)
_ONLY_REDIRECTS = urllib3.Retry(total=None, connect=0, read=0, other=0, status=0, redirect=5)


def refresh_due(run: Run) -> None:
    now = timezone.now()
    for price_list in PriceList.objects.defer("packed").filter(refresh_hours__gt=0):
        wait = RETRY_AFTER if price_list.error else timedelta(hours=price_list.refresh_hours)
        if price_list.tried_at is None or price_list.tried_at + wait <= now:
            lists.refresh(price_list)


def download(run: Run) -> None:
    """A failure leaves the last prices in use."""
    row = PriceList.objects.defer("packed").filter(pk=run.arguments["list"])
    if (price_list := row.first()) is None or not price_list.url:
        return
    # An admin may give the list another origin meanwhile, and then this download no longer counts.
    row = row.filter(sealed_url=price_list.sealed_url)
    try:
        run.progress(0.1, "Downloading")
        content = _fetch(price_list.url)
        run.progress(0.7, "Reading the list")
        catalog = read_catalog(content, price_list.name)
    except ExplainedError as error:
        row.update(error=str(error), tried_at=timezone.now())
        raise
    with transaction.atomic():
        run.confirm()
        if current := row.select_for_update().first():
            lists.keep(current, catalog)


def _fetch(url: str) -> bytes:
    """Stops just past the limit, so that the reader refuses what is too large."""
    deadline, content = time.monotonic() + TIMEOUT.total_seconds(), bytearray()
    try:
        with pool_for(url, {"timeout": urllib3.Timeout(connect=10, read=60)}) as pool:
            headers = {"Accept-Encoding": "gzip", "User-Agent": "cluster-guardrails"}
            reply = pool.request("GET", url, headers=headers, retries=_ONLY_REDIRECTS, preload_content=False)
            if reply.status != 200:
                raise SourceError(f"The server answered {reply.status}.")
            while len(content) <= MAX_BYTES and (chunk := reply.read1(MIB, decode_content=True)):
                content += chunk
                if time.monotonic() > deadline:
                    raise SourceError("The download took too long.")
    except (exceptions.HTTPError, ValueError) as error:
        raise SourceError(f"The download failed: {_cause(error)}.") from None
    return bytes(content)


def _cause(error: Exception) -> str:
    if isinstance(error, exceptions.MaxRetryError) and error.reason:
        return _cause(error.reason)
    if isinstance(error, exceptions.ResponseError):
        return "the server redirects too often, or asks to come back later"
    if isinstance(error, exceptions.ProtocolError | exceptions.DecodeError):
        return "the reply was cut short or damaged"
    return cause_of(error)
