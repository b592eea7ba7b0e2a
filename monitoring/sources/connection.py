"""How to reach a cluster, and as whom."""

import os
import re
import ssl
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import urlsplit

import msgspec

from monitoring.errors import InputError
from monitoring.sources.kubeconfig import Kubeconfig, pem_of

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
    return Connection(_server(server), parse_authority(ca), token=parse_token(token))


def from_uploaded_kubeconfig(data: bytes, context: str = "") -> Connection:
    """Take only inline credentials: the other fields run commands or read files on this machine."""
    config = Kubeconfig.from_upload(data)
    fields = config.settings(config.context_name(context))
    if refused := sorted(name for name, value in fields.items() if value and name not in _UPLOADABLE_FIELDS):
        raise InputError(f"An uploaded kubeconfig may not use {', '.join(refused)[:200]}. {_USE_A_TOKEN}")
    text = {name: str(fields.get(name) or "") for name in _UPLOADABLE_FIELDS}
    certificate = pem_of(text["client-certificate-data"], "client certificate")
    key = pem_of(text["client-key-data"], "client key")
    if bool(certificate) != bool(key) or not (key or text["token"]):
        raise InputError(
            f"The kubeconfig has no token, and no client certificate with its key. {_USE_A_TOKEN}"
        )
    return Connection(
        _server(text["server"]),
        parse_authority(text["certificate-authority-data"]),
        text["tls-server-name"],
        parse_token(text["token"]) if text["token"] else "",
        certificate,
        key,
    )


def from_kubeconfig_file(path: str | Path | None, context: str = "") -> Connection:
    """The file is read again on every use. The context is fixed now, so `use-context` can't redirect it."""
    names = [path] if path else (os.environ.get("KUBECONFIG") or "~/.kube/config").split(os.pathsep)
    files = [file for name in names if name and (file := Path(name).expanduser().absolute()).is_file()]
    if not files:
        raise InputError(f"{names[0]}: no such kubeconfig file")
    paths = os.pathsep.join(map(str, files))
    config = Kubeconfig.from_files(paths)
    name = config.context_name(context)
    return Connection(str(config.settings(name).get("server", "")), kubeconfig=paths, context=name)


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


def parse_token(text: str) -> str:
    token = text.strip().removeprefix("Bearer ").strip()
    if not _TOKEN.fullmatch(token):
        raise InputError("The token must be one line with no spaces." if token else "The token is empty.")
    return token


def parse_authority(text: str) -> str:
    pem = pem_of(text, "CA certificate")
    if pem:
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=pem)
        except (ssl.SSLError, TypeError):
            raise InputError("The CA certificate is damaged or cut short.") from None
    return pem
