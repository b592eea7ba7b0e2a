"""Reads kubeconfig files as data. Nothing here runs a command or opens a file that they name."""

import base64
import os
from pathlib import Path
from typing import Any, Self

from monitoring.errors import InputError
from monitoring.kube.documents import MAX_SETTINGS_BYTES, read_document

MAX_KUBECONFIG_BYTES = MAX_SETTINGS_BYTES

_PATH_FIELDS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")


class Kubeconfig:
    """Several files merge as in kubectl: the first to give a name wins."""

    def __init__(self, files: dict[Path, bytes]) -> None:
        self._source = os.pathsep.join(map(str, files))
        self._current = ""
        self._entries: dict[str, dict[str, dict[str, Any]]] = {"context": {}, "cluster": {}, "user": {}}
        for path, data in files.items():
            self._merge(read_document(data, str(path)), path.parent)
        if not self._entries["context"]:
            raise InputError(f"{self._source}: not a kubeconfig, as it has no contexts")

    @classmethod
    def from_upload(cls, data: bytes) -> Self:
        return cls({Path("kubeconfig"): data})

    @classmethod
    def from_files(cls, paths: str) -> Self:
        try:
            return cls({path: _start_of(path) for path in map(Path, paths.split(os.pathsep))})
        except OSError as error:
            raise InputError(f"{error.filename}: {error.strerror}") from None

    def context_name(self, wanted: str) -> str:
        contexts = list(self._entries["context"])
        if not (wanted or self._current or len(contexts) == 1):
            raise InputError(f"{self._source}: choose a context from {', '.join(contexts)[:300]}")
        return wanted or self._current or contexts[0]

    def settings(self, context: str) -> dict[str, Any]:
        """The fields of the context's cluster and user, together."""
        chosen = self._entry("context", context)
        user = self._entry("user", chosen["user"]) if chosen.get("user") else {}
        return user | self._entry("cluster", chosen.get("cluster"))

    def _merge(self, document: Any, folder: Path) -> None:
        if not isinstance(document, dict):
            return
        self._current = self._current or str(document.get("current-context") or "")
        for section, entries in self._entries.items():
            listed = document.get(f"{section}s")
            for entry in listed if isinstance(listed, list) else []:
                if isinstance(entry, dict) and isinstance(fields := entry.get(section), dict):
                    paths = {name: folder / str(fields[name]) for name in _PATH_FIELDS if fields.get(name)}
                    entries.setdefault(str(entry.get("name")), fields | paths)

    def _entry(self, section: str, name: object) -> dict[str, Any]:
        entries = self._entries[section]
        if str(name) not in entries:
            known = ", ".join(entries)[:300] or "none"
            raise InputError(f"{self._source}: no {section} is named {str(name)[:80]!r}; it has {known}")
        return entries[str(name)]


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(MAX_KUBECONFIG_BYTES + 1)


def pem_of(text: str, what: str) -> str:
    try:
        pem = text if "-----BEGIN" in text else base64.b64decode(text).decode()
    except ValueError:
        pem = ""
    if text.strip() and "-----BEGIN" not in pem:
        raise InputError(f"The {what} is neither PEM nor PEM in base64.")
    return "".join(f"{line.strip()}\n" for line in pem.splitlines() if line.strip())
