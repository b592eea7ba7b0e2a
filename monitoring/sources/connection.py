"""How to reach a cluster, and as whom."""

import base64
import os
import re
import ssl
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import msgspec

from monitoring.errors import InputError
from monitoring.kube.documents import read_document
from monitoring.kube.resources import MIB

MAX_KUBECONFIG_BYTES = 4 * MIB
MAX_NAMESPACES = 200

_NAMESPACE = re.compile(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?")
_TOKEN = re.compile(r"[!-~]+")
_UPLOADABLE_FIELDS = {
    "server",
    "certificate-authority-data",
    "tls-server-name",
    "token",
    "client-certificate-data",
    "client-key-data",
    # These two change nothing.
    "extensions",
    "disable-compression",
}
_USE_A_TOKEN = (
    "Use a service account's token, or register the file with `guardrails cluster add --kubeconfig`."
)


class Connection(msgspec.Struct, frozen=True, omit_defaults=True):
    """Inline credentials, a kubeconfig on this machine, or the service account of our own pod."""

    server: str = ""
    ca: str = ""  # PEM, like the certificate and key; empty for the system's authorities
    tls_server_name: str = ""
    token: str = ""
    certificate: str = ""
    key: str = ""
    kubeconfig: str = (
        ""  # a path, or several as in $KUBECONFIG; it may run commands, so only operators set it
    )
    context: str = ""
    in_cluster: bool = False
    namespaces: tuple[str, ...] = ()  # set for credentials that may read only these

    def __repr__(self) -> str:
        return f"<Connection to {self.describe()}>"

    def __rich_repr__(self) -> list[Any]:
        return [self.describe()]

    def describe(self) -> str:
        if self.in_cluster:
            return "the cluster that this runs in"
        return f"context {self.context} of {self.kubeconfig}" if self.kubeconfig else self.server

    def limited_to(self, namespaces: Iterable[str]) -> "Connection":
        names = sorted({name.strip() for name in namespaces} - {""})
        if len(names) > MAX_NAMESPACES:
            raise InputError(f"At most {MAX_NAMESPACES} namespaces can be named.")
        for name in names:
            if not _NAMESPACE.fullmatch(name):
                raise InputError(f"{name[:80]!r} is not the name of a namespace.")
        return msgspec.structs.replace(self, namespaces=tuple(names))


def in_cluster() -> Connection:
    return Connection(in_cluster=True)


def from_token(server: str, token: str, ca: str = "") -> Connection:
    """`ca` is PEM, or PEM in base64 as a kubeconfig or a Secret holds it."""
    return Connection(_server(server), _authority(ca), token=_token(token))


def from_uploaded_kubeconfig(data: bytes, context: str = "") -> Connection:
    """Take only inline credentials: the other fields run commands or read files on this machine."""
    config = _Kubeconfig([read_document(data, "kubeconfig", max_bytes=MAX_KUBECONFIG_BYTES)], "kubeconfig")
    chosen = config.entry("context", config.context_name(context))
    fields = config.entry("cluster", chosen.get("cluster")) | config.entry("user", chosen.get("user"))
    if refused := sorted(name for name, value in fields.items() if value and name not in _UPLOADABLE_FIELDS):
        raise InputError(f"An uploaded kubeconfig may not use {', '.join(refused)[:200]}. {_USE_A_TOKEN}")
    text = {name: str(fields.get(name) or "") for name in _UPLOADABLE_FIELDS}
    certificate = _pem(text["client-certificate-data"], "client certificate")
    key = _pem(text["client-key-data"], "client key")
    if bool(certificate) != bool(key) or not (key or text["token"]):
        raise InputError(
            f"The kubeconfig has no token, and no client certificate with its key. {_USE_A_TOKEN}"
        )
    return Connection(
        _server(text["server"]),
        _authority(text["certificate-authority-data"]),
        text["tls-server-name"],
        _token(text["token"]) if text["token"] else "",
        certificate,
        key,
    )


def from_kubeconfig_file(path: str | Path | None, context: str = "") -> Connection:
    """The file is read again on every use. The context is fixed now, so `use-context` can't redirect it."""
    names = [path] if path else (os.environ.get("KUBECONFIG") or "~/.kube/config").split(os.pathsep)
    files = [file for name in names if name and (file := Path(name).expanduser().absolute()).is_file()]
    if not files:
        raise InputError(f"{names[0]}: no such kubeconfig file")
    try:
        documents = [read_document(f.read_bytes(), str(f), max_bytes=MAX_KUBECONFIG_BYTES) for f in files]
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None
    paths = os.pathsep.join(map(str, files))
    config = _Kubeconfig(documents, paths)
    name = config.context_name(context)
    cluster = config.entry("cluster", config.entry("context", name).get("cluster"))
    return Connection(str(cluster.get("server", "")), kubeconfig=paths, context=name)


class _Kubeconfig:
    """Several files merge as in kubectl: the first to give a name wins."""

    def __init__(self, documents: list[Any], source: str) -> None:
        if not all(isinstance(document, dict) for document in documents):
            raise InputError(f"{source}: not a kubeconfig")
        self._documents, self._source = documents, source

    def _entries(self, section: str) -> dict[str, dict[str, Any]]:
        entries: dict[str, dict[str, Any]] = {}
        for document in self._documents:
            listed = document.get(f"{section}s")
            for entry in listed if isinstance(listed, list) else []:
                if isinstance(entry, dict) and isinstance(entry.get(section), dict):
                    entries.setdefault(str(entry.get("name")), entry[section])
        return entries

    def entry(self, section: str, name: object) -> dict[str, Any]:
        entries = self._entries(section)
        if str(name) not in entries:
            known = ", ".join(entries)[:300] or "none"
            raise InputError(f"{self._source}: no {section} is named {str(name)[:80]!r}; it has {known}")
        return entries[str(name)]

    def context_name(self, wanted: str) -> str:
        contexts = list(self._entries("context"))
        if not contexts:
            raise InputError(f"{self._source}: not a kubeconfig, as it has no contexts")
        current = next(filter(None, (document.get("current-context") for document in self._documents)), "")
        if not (wanted or current or len(contexts) == 1):
            raise InputError(f"{self._source}: choose a context from {', '.join(contexts)[:300]}")
        return wanted or str(current) or contexts[0]


def _server(text: str) -> str:
    address = text.strip() if "://" in text else f"https://{text.strip()}"
    try:
        url = urlsplit(address)
        is_valid = url.scheme == "https" and url.hostname and url.port != 0 and _TOKEN.fullmatch(address)
    except ValueError:
        is_valid = False
    if not is_valid or "@" in url.netloc or url.query or url.fragment:
        raise InputError("The server must be an https address, such as https://api.example.com:6443.")
    return url.geturl().rstrip("/")


def _token(text: str) -> str:
    token = text.strip().removeprefix("Bearer ").strip()
    if not _TOKEN.fullmatch(token):
        raise InputError("The token must be one line with no spaces." if token else "The token is empty.")
    return token


def _pem(text: str, what: str) -> str:
    try:
        pem = text if "-----BEGIN" in text else base64.b64decode(text).decode()
    except ValueError:
        pem = ""
    if text.strip() and "-----BEGIN" not in pem:
        raise InputError(f"The {what} is neither PEM nor PEM in base64.")
    return "".join(f"{line.strip()}\n" for line in pem.splitlines() if line.strip())


def _authority(text: str) -> str:
    pem = _pem(text, "CA certificate")
    if pem:
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=pem)
        except (ssl.SSLError, TypeError):
            raise InputError("The CA certificate is damaged or cut short.") from None
    return pem
