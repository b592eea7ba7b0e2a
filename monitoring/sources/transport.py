"""Requests to one cluster's API server, all within one deadline."""

import threading
import time
import zlib
from collections.abc import Mapping
from datetime import timedelta
from typing import Any, NamedTuple, Self, TypeVar
from urllib.parse import quote, urlencode, urlsplit

import msgspec
import urllib3
from urllib3 import exceptions

from monitoring.errors import SourceError
from monitoring.kube.resources import MIB
from monitoring.sources.connection import Connection
from monitoring.sources.credentials import Credentials, load_credentials
from monitoring.sources.network import broke_off, cause_of, pool_for

JSON = "application/json"
CONNECTIONS = 6
MAX_REPLY_BYTES = 512 * MIB

_CONNECT_SECONDS = 10
_REPLY_SECONDS = 65  # the API server gives up after 60
_VERSION_SECONDS = 15  # a poll's first request is no work, so a silent server soon frees the worker
_MAX_ATTEMPTS = 10

_Decoded = TypeVar("_Decoded")


class ApiError(SourceError):
    """The server answered, with an error."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class _BrokeOffError(SourceError):
    """No whole answer came, and a new connection may bring one."""


class _Status(msgspec.Struct):
    kind: str
    message: str


class Reply(NamedTuple):
    status: int
    body: bytes
    retry_after: float | None = None  # in seconds

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def message(self) -> str:
        """The API server's explanation. Any other body is someone else's page, and is not shown."""
        try:
            return " ".join(msgspec.json.decode(self.body, type=_Status).message.split())
        except (ValueError, RecursionError):
            return ""


class Transport:
    """Safe to share between threads. Only reads are ever repeated after the server has taken them."""

    def __init__(self, connection: Connection, timeout: timedelta) -> None:
        self._connection = connection
        self._timeout = timeout
        self._deadline = time.monotonic() + timeout.total_seconds()
        self._closed = threading.Event()
        self._renewing = threading.Lock()
        self._session = self._sign_in()
        self.server = self._session[0].server

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._session[1].clear()

    def get(
        self, path: str, into: type[_Decoded], query: Mapping[str, Any] | None = None, accept: str = JSON
    ) -> _Decoded:
        return self.decode(self.request("GET", path, query=query, accept=accept), path, into)

    def decode(self, reply: Reply, path: str, into: type[_Decoded]) -> _Decoded:
        """The body of a successful reply; any other raises ApiError."""
        if not reply.ok:
            token = self._session[0].token
            message = reply.message.replace(token, "...") if token else reply.message
            cause = f": {message[:400]}" if message else "."
            raise ApiError(f"{self.server} answered {reply.status} to {path}{cause}", reply.status)
        try:
            return msgspec.json.decode(reply.body, type=into)
        except (ValueError, RecursionError):
            raise SourceError(
                f"{self.server} does not answer {path} as a Kubernetes API server does."
            ) from None

    def request(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, Any] | None = None,
        body: object = None,
        content_type: str = JSON,
        accept: str = JSON,
    ) -> Reply:
        """Any answer but a refusal of the credentials is returned. SourceError means that none came."""
        target = quote(path, safe="/:") + (f"?{urlencode(query)}" if query else "")
        headers = {"Accept": accept, "Accept-Encoding": "gzip", "User-Agent": "cluster-guardrails"}
        payload = None if body is None else msgspec.json.encode(body)
        if payload:
            headers["Content-Type"] = content_type
        for attempt in range(1, _MAX_ATTEMPTS + 1):
            try:
                reply = self._send_signed_in(method, target, headers, payload)
            except _BrokeOffError:
                if method != "GET" or attempt > 2:
                    raise
                continue
            if method != "GET" or reply.retry_after is None or attempt == _MAX_ATTEMPTS:
                break
            if reply.retry_after >= self._seconds_left():
                raise SourceError(
                    f"{self.server} is throttling requests ({reply.status}) past the time limit."
                )
            self._closed.wait(reply.retry_after)
        return reply

    def _send_signed_in(self, method: str, target: str, headers: dict[str, str], body: bytes | None) -> Reply:
        session = self._session
        reply = self._send(session, method, target, headers, body)
        if reply.status == 401:
            with self._renewing:
                if self._session is session:
                    self._session = self._sign_in()
            reply = self._send(self._session, method, target, headers, body)
        if reply.status == 401:
            raise ApiError(f"{self.server} refused the credentials (401); they may have expired.", 401)
        return reply

    def _send(
        self,
        session: tuple[Credentials, urllib3.PoolManager],
        method: str,
        target: str,
        headers: dict[str, str],
        body: bytes | None,
    ) -> Reply:
        credentials, pool = session
        if credentials.token:
            headers = headers | {"Authorization": f"Bearer {credentials.token}"}
        left = self._seconds_left()
        patience = _VERSION_SECONDS if target == "/version" else _REPLY_SECONDS
        timeout = urllib3.Timeout(connect=min(left, _CONNECT_SECONDS), read=min(left, patience))
        try:
            response = pool.request(
                method,
                credentials.server + target,
                body=body,
                headers=headers,
                timeout=timeout,
                retries=False,
                redirect=False,
                preload_content=False,
            )
            return Reply(response.status, self._read(response), _retry_after(response))
        except (exceptions.HTTPError, ValueError, zlib.error) as error:
            kind = _BrokeOffError if broke_off(error) else SourceError
            raise kind(f"Cannot reach {credentials.server}: {cause_of(error)}.") from None

    def _read(self, response: urllib3.BaseHTTPResponse) -> bytes:
        chunks, size = [], 0
        # Inflated in one step at the end, since each call must wait to regain the interpreter lock.
        while chunk := response.read1(MIB, decode_content=False):
            chunks.append(chunk)
            size += len(chunk)
            self._seconds_left()
            if size > MAX_REPLY_BYTES:
                break
        body = b"".join(chunks)
        if response.headers.get("Content-Encoding") == "gzip":
            body = zlib.decompressobj(wbits=31).decompress(body, MAX_REPLY_BYTES + 1)
        if max(size, len(body)) > MAX_REPLY_BYTES:
            raise SourceError(f"{self.server} sent a reply of over {MAX_REPLY_BYTES // MIB:,} MiB.")
        return body

    def _seconds_left(self) -> float:
        left = self._deadline - time.monotonic()
        if left <= 0 or self._closed.is_set():
            limit = f"{self._timeout.total_seconds():g} s"
            raise SourceError(f"Reading {self._connection.describe()} took longer than {limit}.")
        return left

    def _sign_in(self) -> tuple[Credentials, urllib3.PoolManager]:
        credentials = load_credentials(self._connection, self._seconds_left())
        try:
            return credentials, _cluster_pool(credentials)
        except ValueError:
            raise SourceError("The server or proxy address is not a valid http or https URL.") from None


def _cluster_pool(credentials: Credentials) -> urllib3.PoolManager:
    options: dict[str, Any] = {"maxsize": CONNECTIONS}
    if urlsplit(credentials.server).scheme == "https":
        options |= {"ssl_context": credentials.tls, "cert_reqs": credentials.tls.verify_mode}
        options |= {"server_hostname": credentials.tls_server_name or None}
    return pool_for(credentials.server, options, credentials.proxy)


def _retry_after(response: urllib3.BaseHTTPResponse) -> float | None:
    header = response.headers.get("Retry-After", "")
    if response.status != 429 and not (response.status >= 500 and header):
        return None
    return float(header) if header.isdecimal() else 1.0
