"""Snapshots from files: kubectl output, cluster-info dumps, must-gather, support bundles and manifests."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from monitoring.errors import InputError, naming
from monitoring.kube.assembly import Assembly
from monitoring.kube.documents import MAX_DEPTH, parse_documents, read_documents, text_of
from monitoring.kube.kinds import KINDS, Kind
from monitoring.kube.snapshot import Snapshot
from monitoring.kube.wire.autoscalers import STATUS_CONFIG_MAP
from monitoring.sources.dump_files import DumpFile, files_in
from monitoring.sources.partial_dumps import lacks_namespaces

_LOG_START = re.compile(r"^==== START logs for ", re.MULTILINE)
_LOG_END = re.compile(r"==== END logs for [^\n]*\n?")
_KIND_NAMES = "|".join(name for name in KINDS if name != "ConfigMap")
_OUR_KIND = re.compile(rf"""kind["']?\s*:\s*["']?(?:{_KIND_NAMES})(?:List)?\b""")
# Older support bundles hold bare arrays of objects with no kind, which only the file's place tells.
_BUNDLE_PLACE = re.compile(r"cluster-resources/([a-z]+)(?:/[^/]+)?(?<!-errors)\.json$")
_BUNDLE_KINDS = {kind.plural: kind for kind in KINDS.values() if not kind.name.endswith("Metrics")} | {
    "pvs": KINDS["PersistentVolume"],
    "pvcs": KINDS["PersistentVolumeClaim"],
}
_ARCHIVES = (".gz", ".tgz", ".tar", ".zip")
_GATHERED_PLACE = re.compile(r"(?:^|/)namespaces/([^/]+)/(?:core/pods|pods/[^/]+/[^/]+)\.yaml$")


class Dump(NamedTuple):
    snapshot: Snapshot
    files_read: int
    files_skipped: int


def read_dumps(
    paths: Sequence[str], *, at: datetime | None = None, names: Mapping[str, str] | None = None
) -> Dump:
    """Read files, folders, archives and `-` as one cluster. `names` gives errors an upload's own name."""
    assembly, read, skipped = Assembly(at), 0, 0
    gathered: set[str] = set()
    shown = {"-": "standard input", **(names or {})}
    for path in dict.fromkeys(paths):
        name, read_before, unread = shown.get(path, path), read, ""
        for file in files_in(path, name):
            if _add_file(assembly, file):
                read += 1
                gathered.update(_GATHERED_PLACE.findall(file.name))
            else:
                skipped += 1
                unread = file.name if file.name.endswith(_ARCHIVES) else unread
        if read == read_before:
            hint = f"; unpack {unread}, since archives within are not read" if unread else ""
            raise InputError(f"{name}: holds no Kubernetes objects as JSON or YAML{hint}")
    snapshot = assembly.snapshot(assembly.absent_kinds())
    if lacks_namespaces(snapshot, assembly.ready_pods, gathered):
        held = gathered | {pod.namespace for pod in snapshot.pods}
        snapshot = replace(snapshot, only_namespaces=tuple(sorted(held)))
    return Dump(snapshot, read, skipped)


def read_manifests(text: str, source: str = "manifests") -> Snapshot:
    """The snapshot of pasted YAML or JSON."""
    assembly = Assembly()
    with naming(source):
        for number, document in enumerate(read_documents(text, source), 1):
            if not _add_document(assembly, document):
                raise InputError(f"document {number} has no apiVersion or no kind")
    snapshot = assembly.snapshot(assembly.absent_kinds())
    if not (snapshot.workloads or snapshot.nodes):
        raise InputError(f"{source}: there is no workload, pod or node in this text")
    return snapshot


def _add_file(assembly: Assembly, file: DumpFile) -> bool:
    if not file.data:
        return False
    with naming(file.name):
        try:
            # Anything but one plain JSON document takes the slower way.
            with suppress(msgspec.DecodeError, UnicodeDecodeError):
                if assembly.add_document(_storable(file.data)):
                    return True
            return _add_text(assembly, file, text_of(file.data))
        except RecursionError:
            raise InputError(f"nested more than {MAX_DEPTH} levels deep") from None


def _add_text(assembly: Assembly, file: DumpFile, text: str) -> bool:
    place = _BUNDLE_PLACE.search(file.name)
    kind = _BUNDLE_KINDS.get(place[1]) if place else None
    # A damaged file that holds our kinds is an error: skipping it would give wrong totals.
    is_ours = file.named or kind or _OUR_KIND.search(text)
    if not (is_ours or "containers" in text or STATUS_CONFIG_MAP in text):
        return False
    found, fault = False, ""
    try:
        for number, document in enumerate(parse_documents(_without_logs(text), _encoded), 1):
            if _add_document(assembly, document, kind):
                found = True
            else:
                fault = fault or _fault_in(document, number)
    except InputError:
        if is_ours:
            raise
    if fault:
        raise InputError(fault)
    return found


def _fault_in(document: object, number: int) -> str:
    """Why a document that was meant as an object or a list isn't one."""
    match document:
        case {"apiVersion": str(), "items": list()}:
            return "the list has no kind, which kubectl prints last; is the file cut short?"
        case {"kind": str(kind), "metadata": _} if kind in KINDS:
            return f"document {number}, a {kind}, has no apiVersion"
    return ""


def _add_document(assembly: Assembly, document: object, kind: Kind | None = None) -> bool:
    if isinstance(document, list):
        if kind is None:
            return sum(_add_document(assembly, item) for item in document) > 0
        document = {"apiVersion": kind.api_version, "kind": f"{kind.name}List", "items": document}
    try:
        return assembly.add_document(_storable(msgspec.json.encode(document)))
    except UnicodeEncodeError:
        raise InputError("it holds text that is not valid Unicode") from None


def _encoded(item: object) -> msgspec.Raw:
    return msgspec.Raw(msgspec.json.encode(item))


def _storable(data: bytes) -> bytes:
    """PostgreSQL refuses text with a NUL in it."""
    return data.replace(rb"\u0000", rb"\ufffd")


def _without_logs(text: str) -> str:
    """`kubectl cluster-info dump` prints each container's log between the lists."""
    if "==== START logs for " not in text:
        return text
    first, *logged = _LOG_START.split(text)
    return "".join([first, *(after for part in logged for after in _LOG_END.split(part)[1:][-1:])])
