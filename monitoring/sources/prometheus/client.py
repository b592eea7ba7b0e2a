"""Prometheus's HTTP query API."""

from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar
from urllib.parse import urlencode

import msgspec
import urllib3

from monitoring.errors import SourceError
from monitoring.kube.resources import MIB
from monitoring.sources.network import cause_of, pool_for, trusting
from monitoring.sources.prometheus.config import Prometheus

K = TypeVar("K")

MAX_QUERIES_AT_ONCE = 3
MAX_REPLY_BYTES = 256 * MIB

_HEADERS = {"Content-Type": "application/x-www-form-urlencoded", "Accept-Encoding": "gzip"}
_TOO_MUCH = ("too many samples", "exceeded the maximum", "exceeded maximum", "limit", "timed out")
_REFUSALS = {
    401: "Prometheus did not accept the credentials (401).",
    403: "Prometheus refused the query (403). On OpenShift, it takes the role cluster-monitoring-view.",
    404: "There is no Prometheus query API at this URL (404). For Mimir, it ends in /prometheus.",
}


class TooMuchData(SourceError):
    """The same query over a shorter time may succeed."""


class Result(msgspec.Struct, gc=False):
    metric: dict[str, str]
    value: tuple[float, float] = (0, 0)
    values: list[tuple[float, float]] = []

    def labels(self, *names: str) -> tuple[str, ...]:
        return tuple(self.metric.get(name, "") for name in names)


class _Data(msgspec.Struct):
    result: list[Result] | None = None


class _Reply(msgspec.Struct):
    status: str
    data: _Data | None = None
    error: str = ""


class Query(NamedTuple):
    """Evaluated at `end` alone, or with a `step`, at every step from `start` to `end`."""

    text: str
    end: int
    start: int = 0
    step: int = 0


class Client:
    def __init__(self, config: Prometheus, timeout: float = 120, retries: int = 2) -> None:
        self.config = config
        retry = urllib3.Retry(
            retries,
            read=False,
            other=0,
            allowed_methods=None,
            status_forcelist=(429, 502),
            backoff_factor=0.5,
            retry_after_max=30,
            raise_on_status=False,
        )
        self._timeout = urllib3.Timeout(connect=min(timeout, 10), read=timeout)
        self._retry = retry
        self._pool = pool_for(
            config.url, {"ssl_context": trusting(config.ca), "maxsize": MAX_QUERIES_AT_ONCE}
        )

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.clear()

    def selector(self, *matchers: str) -> str:
        """Every query's series are chosen through this, so that none reaches another cluster's."""
        config = self.config
        own = [f"{config.cluster_label}={quoted(config.cluster_value)}"] if config.cluster_label else []
        return "{" + ",".join([*own, *matchers]) + "}"

    def run_all(self, queries: Mapping[K, Query]) -> dict[K, list[Result]]:
        with ThreadPoolExecutor(MAX_QUERIES_AT_ONCE) as threads:
            return dict(zip(queries, threads.map(self.run, queries.values()), strict=True))

    def run(self, query: Query) -> list[Result]:
        times = (
            {"start": query.start, "end": query.end, "step": query.step}
            if query.step
            else {"time": query.end}
        )
        # Thanos would otherwise answer from the stores that are up, as if that were everything.
        fields = {"query": query.text, "partial_response": "false"} | {k: str(v) for k, v in times.items()}
        status, body = self._post("query_range" if query.step else "query", fields)
        if status in _REFUSALS:
            raise SourceError(_REFUSALS[status])
        try:
            reply = msgspec.json.decode(body, type=_Reply, strict=False)
        except msgspec.DecodeError:
            kind = TooMuchData if status == 504 else SourceError
            raise kind(f"The reply (HTTP {status}) is not that of a Prometheus query API.") from None
        if reply.status != "success" or reply.data is None:
            kind = TooMuchData if any(sign in reply.error for sign in _TOO_MUCH) else SourceError
            raise kind(f"Prometheus answered HTTP {status}: {reply.error[:300]}")
        return reply.data.result or []

    def _post(self, endpoint: str, fields: dict[str, str]) -> tuple[int, bytes]:
        try:
            response = self._pool.urlopen(
                "POST",
                f"{self.config.url}/api/v1/{endpoint}",
                body=urlencode(fields),
                headers=self.config.all_headers | _HEADERS,
                redirect=False,  # it would take the credentials elsewhere
                preload_content=False,
                timeout=self._timeout,
                retries=self._retry,
            )
            with response:
                body = response.read(MAX_REPLY_BYTES + 1)
        except urllib3.exceptions.ReadTimeoutError:
            raise TooMuchData("Prometheus took too long to answer.") from None
        except urllib3.exceptions.HTTPError as error:
            raise SourceError(
                f"Prometheus could not be reached: {cause_of(getattr(error, 'reason', error))}."
            ) from None
        if len(body) > MAX_REPLY_BYTES:
            raise TooMuchData(f"Prometheus's reply is larger than {MAX_REPLY_BYTES // MIB} MiB.")
        return response.status, body


def quoted(text: str) -> str:
    return msgspec.json.encode(text).decode()


def one_of(label: str, values: Iterable[str]) -> str:
    escaped = ("".join(f"\\{c}" if c in r"\.+*?()|[]{}^$" else c for c in value) for value in values)
    return f"{label}=~{quoted('|'.join(escaped))}"
