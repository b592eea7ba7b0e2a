"""Where a cluster's Prometheus is, and how to be let in."""

import base64
import re
from collections.abc import Mapping
from urllib.parse import urlsplit

import msgspec

from monitoring.errors import InputError
from monitoring.sources.connection import parse_authority, parse_token

KIND = "prometheus"
MAX_HEADERS = 20

_LABEL = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_HEADER_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]*")
_PRINTABLE = re.compile(r"[ -~]*")
_OUR_HEADERS = {"content-type", "content-length", "transfer-encoding", "accept-encoding"}


class Prometheus(msgspec.Struct, frozen=True, omit_defaults=True):
    url: str
    token: str = ""
    username: str = ""
    password: str = ""
    ca: str = ""
    headers: dict[str, str] = {}
    cluster_label: str = ""  # on a store that holds several clusters
    cluster_value: str = ""

    def __repr__(self) -> str:
        return f"<Prometheus at {self.url}>"

    @property
    def all_headers(self) -> dict[str, str]:
        if self.username:
            credentials = base64.b64encode(f"{self.username}:{self.password}".encode()).decode()
            return self.headers | {"Authorization": f"Basic {credentials}"}
        return self.headers | ({"Authorization": f"Bearer {self.token}"} if self.token else {})


def checked(
    url: str,
    token: str = "",
    username: str = "",
    password: str = "",
    ca: str = "",
    headers: Mapping[str, str] | None = None,
    cluster_label: str = "",
    cluster_value: str = "",
) -> Prometheus:
    """From what a person typed."""
    if token and username:
        raise InputError("Give a bearer token or a user name and password, not both.")
    if password and not username:
        raise InputError("The password needs a user name.")
    if bool(cluster_label) != bool(cluster_value):
        raise InputError("Give both the cluster label's name and its value, or neither.")
    if cluster_label and not _LABEL.fullmatch(cluster_label):
        raise InputError(f"{cluster_label[:80]!r} is not the name of a Prometheus label.")
    token = parse_token(token) if token else ""
    return Prometheus(
        _url(url),
        token,
        username,
        password,
        parse_authority(ca),
        _headers(headers or {}),
        cluster_label,
        cluster_value,
    )


def parse_headers(text: str) -> dict[str, str]:
    """From lines of `Name: value`."""
    lines = [line.partition(":") for line in text.splitlines() if line.strip()]
    if not all(colon for _, colon, _ in lines):
        raise InputError("Write each header on its own line, as Name: value.")
    return {name.strip(): value.strip() for name, _, value in lines}


def _url(text: str) -> str:
    try:
        url = urlsplit(text.strip())
        is_valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or not re.fullmatch(r"[!-~]+", text.strip()):
        raise InputError("The URL must be an http or https address, such as https://prometheus.example.com.")
    if "@" in url.netloc:
        raise InputError("Give the user name and password in their own fields, not in the URL.")
    # People paste the address of the page that they have open.
    path = re.sub(r"(/graph|/query|/api/v1(/query(_range)?)?)?/*$", "", url.path)
    return f"{url.scheme}://{url.netloc}{path}"


def _headers(headers: Mapping[str, str]) -> dict[str, str]:
    if len(headers) > MAX_HEADERS:
        raise InputError(f"At most {MAX_HEADERS} headers can be added.")
    for name, value in headers.items():
        if not _HEADER_NAME.fullmatch(name) or name.lower() in _OUR_HEADERS:
            raise InputError(f"{name[:40]!r} can't be the name of an extra header.")
        if not _PRINTABLE.fullmatch(value):
            raise InputError(f"The value of the header {name} must be one line of ASCII.")
    return dict(headers)
