import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from monitoring.errors import InputError, SourceError
from monitoring.sources.prometheus import usage
from monitoring.sources.prometheus.client import MAX_QUERIES_AT_ONCE, Client, Query
from monitoring.sources.prometheus.config import checked, parse_headers
from monitoring.sources.prometheus.queries import MEMORY
from monitoring.usage.history import History
from monitoring.usage.series import HOUR
from tests.builders import NOW, snapshot
from tests.services.processes import LOOPBACK, free_port
from tests.services.prometheus import Metrics, run_prometheus

START = int(NOW.timestamp())
EMPTY = json.dumps({"status": "success", "data": {"result": []}})


class WatchedClient(Client):
    def __init__(self, url):
        super().__init__(checked(url))
        self.replies, self.turns = [], threading.BoundedSemaphore(MAX_QUERIES_AT_ONCE)

    def run(self, query):
        assert self.turns.acquire(blocking=False), "too many queries at once"
        try:
            results = super().run(query)
        finally:
            self.turns.release()
        self.replies.append(results)
        return results


def containers(windows):
    return [
        (s, History.of(days))
        for w in windows
        for s, days in w.ledger.rollups().items()
        if s.level == "container"
    ]


def test_250_000_series_are_aggregated_by_prometheus_in_pieces():
    metrics = Metrics()
    for number in range(250_000):
        labels = {"namespace": f"n{number % 50}", "pod": f"p{number // 50 % 50}", "container": "c"}
        metrics.add(MEMORY, [(START + 10, 1 + number // 2500)], id=str(number // 2500), **labels)
    with run_prometheus(metrics) as (url, _), WatchedClient(url) as client:
        windows = list(usage.read_usage(client, snapshot(), START, START + HOUR))

    assert max(map(len, client.replies)) <= 8 * 50, "a few namespaces' containers, not their 40,000 series"
    assert [history.peak("memory") for _, history in containers(windows)] == [100] * 2500


@pytest.mark.parametrize(("our_limit", "its_limit"), [(300, 10**6), (10**6, 300)])
def test_a_window_that_we_or_prometheus_find_too_large_is_halved(monkeypatch, our_limit, its_limit):
    monkeypatch.setattr(usage, "MAX_POINTS", our_limit)
    metrics = Metrics()
    for pod in "abcd":
        metrics.add(
            MEMORY,
            [(START + at + 10, 5) for at in range(0, 8 * HOUR, 300)],
            namespace="n",
            pod=pod,
            container="c",
        )
    with (
        run_prometheus(metrics, f"--query.max-samples={its_limit}") as (url, _),
        Client(checked(url)) as client,
    ):
        windows = list(usage.read_usage(client, snapshot(), START, START + 8 * HOUR))
    assert len(windows) > 1
    assert sum(history.covered_hours for _, history in containers(windows)) == 4 * 8


@contextmanager
def gateway(*replies):
    """Stands in for what sits before Thanos or Mimir. Yields its URL and the requests' headers."""
    seen, waiting = [], list(replies)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            seen.append(self.headers)
            status, body, headers = waiting.pop(0)
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body.encode())

    with ThreadingHTTPServer((LOOPBACK, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://{LOOPBACK}:{server.server_port}", seen
        finally:
            server.shutdown()


def test_the_token_and_headers_are_sent_and_a_busy_server_is_asked_again():
    with gateway((429, "slow down", {"Retry-After": "0"}), (200, EMPTY, {})) as (url, seen):
        config = checked(url, token="Bearer abc\n", headers=parse_headers("X-Scope-OrgID: platform\r\n\r\n"))
        assert Client(config).run(Query("up", START)) == []
    assert [(sent["Authorization"], sent["X-Scope-OrgID"]) for sent in seen] == [
        ("Bearer abc", "platform")
    ] * 2


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((302, "", {"Location": "/login"}), r"HTTP 302\) is not that of a Prometheus"),
        ((200, "<html>Grafana</html>", {}), "not that of a Prometheus"),
        ((404, "", {}), "no Prometheus query API"),
    ],
)
def test_something_else_at_the_address(reply, cause):
    with gateway(reply) as (url, seen), pytest.raises(SourceError, match=cause):
        Client(checked(url)).run(Query("up", START))
    assert len(seen) == 1


def test_nothing_at_the_address():
    with pytest.raises(SourceError, match="connection refused"):
        Client(checked(f"http://{LOOPBACK}:{free_port()}"), retries=0).run(Query("up", START))


@pytest.mark.parametrize("ending", ["", "/", "/graph?g0.expr=up", "/api/v1/query", "/api/v1/"])
def test_a_pasted_address_is_trimmed(ending):
    assert checked(f" https://metrics.test/prometheus{ending} ").url == "https://metrics.test/prometheus"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"url": "metrics.test:9090"}, "http or https"),
        ({"url": "https://me:secret@metrics.test"}, "their own fields"),
        ({"token": "t", "username": "u"}, "not both"),
        ({"cluster_label": "cluster"}, "both"),
        ({"cluster_label": "a b", "cluster_value": "c"}, "not the name"),
        ({"headers": {"X": "one\r\nY: two"}}, "one line"),
        ({"ca": "garbage"}, "PEM"),
    ],
)
def test_bad_configuration_is_named(fields, cause):
    with pytest.raises(InputError, match=cause):
        checked(**{"url": "https://metrics.test"} | fields)
