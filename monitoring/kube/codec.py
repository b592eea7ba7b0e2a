"""Snapshots as compressed, versioned bytes."""

import zlib
from collections.abc import Callable, Iterator
from sys import intern
from typing import TypeVar

import msgspec
from msgspec.structs import asdict, replace

from monitoring.errors import InputError
from monitoring.kube.pods import Owner, Pod, PodSpec, Ref
from monitoring.kube.record import Labels, Record
from monitoring.kube.resources import Resources
from monitoring.kube.snapshot import Snapshot

_HEADER = b"CGS\x01"  # the last byte is the version
_NO_SPEC = PodSpec()

_Part = TypeVar("_Part")


class _Stored(Record, frozen=True):
    """What replicas share is taken out of the pods and kept once, in tables."""

    snapshot: Snapshot
    specs: list[PodSpec]
    labels: list[Labels]
    amounts: list[Resources]
    refs: list[Ref]
    pod_parts: list[tuple[int, int, int, int, int]]  # spec, labels, requests, limits, workload
    template_specs: list[int | None]


class _Unjoined(Snapshot, frozen=True):
    # Decoded one at a time: all of them at once, each with blanks of its own, would double the memory.
    pods: tuple[msgspec.Raw, ...] = ()  # type: ignore[assignment]


class _Opened(_Stored, frozen=True):
    snapshot: _Unjoined


def _indexer(table: list[_Part]) -> Callable[[_Part], int]:
    """Gives each part its place in `table`, adding it unless an equal one is there."""
    by_identity: dict[int, int] = {}
    by_content: dict[bytes, int] = {}

    def index(part: _Part) -> int:
        place = by_identity.get(id(part))
        if place is None:
            place = by_identity[id(part)] = by_content.setdefault(msgspec.msgpack.encode(part), len(table))
            if place == len(table):
                table.append(part)
        return place

    return index


def pack(snapshot: Snapshot) -> bytes:
    nobody = Ref("", "", "")
    pods = tuple(
        replace(pod, spec=_NO_SPEC, workload=nobody, labels={}, requests={}, limits={})
        for pod in snapshot.pods
    )
    workloads = tuple(
        replace(workload, template=replace(workload.template, spec=_NO_SPEC))
        if workload.template
        else workload
        for workload in snapshot.workloads
    )
    stored = _Stored(replace(snapshot, pods=pods, workloads=workloads), [], [], [], [], [], [])
    spec, labels = _indexer(stored.specs), _indexer(stored.labels)
    amount, ref = _indexer(stored.amounts), _indexer(stored.refs)
    stored.pod_parts.extend(
        (spec(pod.spec), labels(pod.labels), amount(pod.requests), amount(pod.limits), ref(pod.workload))
        for pod in snapshot.pods
    )
    stored.template_specs.extend(spec(w.template.spec) if w.template else None for w in snapshot.workloads)
    try:
        return _HEADER + zlib.compress(msgspec.msgpack.encode(stored), level=1)
    except OverflowError as error:  # as a time in the year 1, east of Greenwich
        raise InputError(f"the snapshot holds a time or number that can't be stored: {error}") from None


def unpack(data: bytes) -> Snapshot:
    if data[: len(_HEADER)] != _HEADER:
        raise InputError("this is not a snapshot that this version can read")
    try:
        return _joined(msgspec.msgpack.decode(zlib.decompress(data[len(_HEADER) :]), type=_Opened))
    except (zlib.error, msgspec.DecodeError, ValueError, IndexError) as error:
        raise InputError(f"the stored snapshot is damaged: {error}") from None


def _pods(stored: _Opened) -> Iterator[Pod]:
    decode, no_annotations = msgspec.msgpack.Decoder(Pod).decode, Labels()
    owners: dict[Owner | None, Owner | None] = {}
    for raw, (spec, labels, requests, limits, ref) in zip(
        stored.snapshot.pods, stored.pod_parts, strict=True
    ):
        pod = decode(raw)
        yield replace(
            pod,
            spec=stored.specs[spec],
            labels=stored.labels[labels],
            requests=stored.amounts[requests],
            limits=stored.amounts[limits],
            workload=stored.refs[ref],
            namespace=intern(pod.namespace),
            node=intern(pod.node),
            phase=intern(pod.phase),
            controller=owners.setdefault(pod.controller, pod.controller),
            annotations=pod.annotations or no_annotations,
        )


def _joined(stored: _Opened) -> Snapshot:
    workloads = tuple(
        replace(workload, template=replace(workload.template, spec=stored.specs[spec]))
        if workload.template and spec is not None
        else workload
        for workload, spec in zip(stored.snapshot.workloads, stored.template_specs, strict=True)
    )
    return replace(Snapshot(**asdict(stored.snapshot)), pods=tuple(_pods(stored)), workloads=workloads)
