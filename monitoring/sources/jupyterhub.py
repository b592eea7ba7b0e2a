"""Reads from JupyterHub's REST API when each server was last used."""

import re
from datetime import datetime, timedelta
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta

from monitoring.errors import InputError, SourceError
from monitoring.sources.connection import Connection, parse_authority, parse_token
from monitoring.sources.transport import Transport

TIMEOUT = timedelta(seconds=20)
PAGE_SIZE = 200
_ADDRESS = re.compile(
    r"(?P<scheme>https?://)?(?P<base>(?:[\w.-]+|\[[\da-f:]+\])(?::(?P<port>\d{1,5}))?(?:/[\w.~-]+)*?)"
    r"(?:/hub(?:/.*)?|/)?",  # what follows /hub was copied from the browser
    re.ASCII | re.IGNORECASE,
)
_PAGINATED = "application/jupyterhub-pagination+json"
_SCOPES = "The token needs the scopes list:users and read:servers."


class Hub(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    url: Annotated[str, Meta(max_length=2000, description="Such as https://jupyter.example.com.")]
    token: Annotated[str, Meta(max_length=2000, description="With the scopes list:users and read:servers.")]
    ca: Annotated[str, Meta(description="PEM; empty for the system's authorities.")] = ""
    namespace: Annotated[
        str, Meta(max_length=63, description="Where its servers run; needed if the cluster has several hubs.")
    ] = ""

    def __post_init__(self) -> None:
        self.connection()

    def __repr__(self) -> str:
        return f"<Hub at {self.url}>"

    def connection(self) -> Connection:
        """The hub as the transport sees it. One inside the cluster is usually plain HTTP."""
        match = _ADDRESS.fullmatch(self.url.strip())
        if not match or not 0 < int(match["port"] or 1) < 2**16:
            raise InputError("The hub's URL must be an address such as https://jupyter.example.com.")
        server = (match["scheme"] or "https://") + match["base"]
        return Connection(server, parse_authority(self.ca), token=parse_token(self.token))


class Server(NamedTuple):
    user: str
    name: str  # empty for the user's default server


class _Server(msgspec.Struct):
    last_activity: Annotated[datetime, Meta(tz=True)] | None = None


class _User(msgspec.Struct):
    name: str
    servers: dict[str, _Server] | None = None  # left out when the token may not read them


class _Next(msgspec.Struct):
    offset: int


class _Pagination(msgspec.Struct):
    next: _Next | None = None


class _Page(msgspec.Struct):
    items: list[_User]
    pagination: _Pagination = msgspec.field(name="_pagination")


def read_activity(hub: Hub) -> dict[Server, datetime]:
    users: list[_User] = []
    with Transport(hub.connection(), TIMEOUT) as transport:
        offset = 0
        while True:
            page = _read_page(transport, offset)
            users += page.items
            following = page.pagination.next
            if following is None or following.offset <= offset:
                break
            offset = following.offset
    if users and all(user.servers is None for user in users):
        raise SourceError(f"JupyterHub does not show its users' servers. {_SCOPES}")
    return {
        Server(user.name, name): server.last_activity
        for user in users
        for name, server in (user.servers or {}).items()
        if server.last_activity
    }


def _read_page(transport: Transport, offset: int) -> _Page:
    query = {"state": "active", "offset": offset, "limit": PAGE_SIZE}
    reply = transport.request("GET", "/hub/api/users", query=query, accept=_PAGINATED)
    if not reply.ok:
        hint = f" {_SCOPES}" if reply.status == 403 else ""
        raise SourceError(f"JupyterHub at {transport.server} answered {reply.status}.{hint}")
    try:
        return msgspec.json.decode(reply.body, type=_Page)
    except (ValueError, RecursionError):
        raise SourceError(f"{transport.server} does not answer as JupyterHub 2 or later does.") from None
