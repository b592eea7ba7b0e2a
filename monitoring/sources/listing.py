"""Fetches lists side by side, while the calling thread assembles the pages that have arrived."""

import queue
import threading
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec

from monitoring.errors import InputError, SourceError
from monitoring.kube.assembly import Assembly
from monitoring.kube.kinds import Kind
from monitoring.sources.transport import CONNECTIONS, JSON, ApiError, Transport

PAGE_SIZE = 2000
MAX_RESTARTS = 2

_METADATA_ONLY = f"{JSON};as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,{JSON}"


class Listing(NamedTuple):
    """A kind's objects in one namespace or all of them, or else one object by name."""

    kind: Kind
    namespace: str = ""
    name: str = ""
    metadata_only: bool = False


class _Position(msgspec.Struct, rename={"token": "continue"}):
    token: str = ""


class _Page(msgspec.Struct):
    items: list[msgspec.Raw] | None
    metadata: _Position = msgspec.field(default_factory=_Position)


class _Batch(NamedTuple):
    listing: Listing
    items: list[msgspec.Raw]
    starts_again: bool = False


class _End(NamedTuple):
    listing: Listing
    error: Exception | None = None


def _batches(transport: Transport, listing: Listing) -> Iterator[_Batch]:
    path = listing.kind.path(listing.namespace, listing.name)
    if listing.name:
        reply = transport.request("GET", path)
        if reply.status != 404:
            yield _Batch(listing, [transport.decode(reply, path, msgspec.Raw)])
        return
    accept = _METADATA_ONLY if listing.metadata_only else JSON
    token, restarts = "", 0
    while True:
        try:
            page = transport.get(
                path, _Page, {"limit": PAGE_SIZE} | ({"continue": token} if token else {}), accept
            )
        except ApiError as error:
            if error.status != 410 or restarts == MAX_RESTARTS:
                raise
            # The 410 may offer a token to go on with, but those pages would not fit the earlier ones.
            token, restarts = "", restarts + 1
            yield _Batch(listing, [], starts_again=True)
            continue
        yield _Batch(listing, page.items or [])
        if not (token := page.metadata.token):
            return


def fetch_into(
    assembly: Assembly, transport: Transport, listings: Iterable[Listing]
) -> Iterator[tuple[Listing, SourceError]]:
    """Add every listing's objects, and yield those that fail; what they had added is still there."""
    waiting: queue.SimpleQueue[Listing] = queue.SimpleQueue()
    for listing in listings:
        waiting.put(listing)
    unfinished = waiting.qsize()
    arrived: queue.SimpleQueue[_Batch | _End] = queue.SimpleQueue()
    room = threading.Semaphore(CONNECTIONS)  # bounds the pages held in memory
    abandoned = threading.Event()

    def download() -> None:
        while not abandoned.is_set():
            try:
                listing = waiting.get_nowait()
            except queue.Empty:
                return
            try:
                for batch in _batches(transport, listing):
                    room.acquire()
                    if abandoned.is_set():
                        return
                    arrived.put(batch)
                arrived.put(_End(listing))
            except Exception as error:
                arrived.put(_End(listing, error))

    for _ in range(min(CONNECTIONS, unfinished)):
        threading.Thread(target=download, daemon=True).start()
    try:
        while unfinished:
            message = arrived.get()
            if isinstance(message, _Batch):
                _add(assembly, message)
                room.release()
                continue
            unfinished -= 1
            if isinstance(message.error, SourceError):
                yield message.listing, message.error
            elif message.error:
                raise message.error
    finally:
        abandoned.set()
        room.release(CONNECTIONS)


def _add(assembly: Assembly, batch: _Batch) -> None:
    kind = batch.listing.kind
    if batch.starts_again:
        assembly.forget(kind.name, batch.listing.namespace)
    try:
        for item in batch.items:
            assembly.add(kind.api_version, kind.name, item)
    except InputError as error:
        raise SourceError(f"The cluster sent an object that cannot be read. {error}") from None
