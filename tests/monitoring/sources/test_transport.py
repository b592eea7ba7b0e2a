"""Faults that a real API server can't be made to show on demand."""

import json
import ssl
import sys
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from msgspec.structs import replace

from monitoring.errors import SourceError
from monitoring.kube.kinds import KINDS
from monitoring.sources.connection import Connection, from_kubeconfig_file
from monitoring.sources.live import read_cluster, read_nodes, read_usage
from monitoring.sources.network import pool_for
from monitoring.sources.transport import Transport
from tests import builders as b

MINUTE = timedelta(minutes=1)
PODS, BUDGETS, METRICS = (KINDS[kind].path() for kind in ("Pod", "PodDisruptionBudget", "PodMetrics"))
GONE = 410, {"kind": "Status", "message": "too old", "metadata": {"continue": "inconsistent"}}
GROUPS = [{"name": k.group, "versions": [{"groupVersion": k.api_version}]} for k in KINDS.values() if k.group]
DEFAULTS = {"/version": {"gitVersion": "v1.34.0"}, "/apis": {"groups": GROUPS}}


def page(*names, more=""):
    return 200, {"metadata": {"continue": more}, "items": [b.pod(name) for name in names]}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, api = urlsplit(self.path), self.server
        query = dict(parse_qsl(url.query))
        if self.headers["Authorization"] != f"Bearer {api.token}":
            reply = 401, {}
        elif api.script.get(url.path) and query.get("limit") != "1":
            api.asked.append(query.get("continue", ""))
            reply = api.script[url.path].pop(0)
        else:
            reply = 404 if "/configmaps/" in url.path else 200, DEFAULTS.get(url.path, {"items": []})
        if reply := reply() if callable(reply) else reply:
            self.answer(*reply)

    do_DELETE = do_GET

    def answer(self, status, body, headers=()):
        self.send_response(status)
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def log_message(self, *_):
        pass


class FaultyApi(ThreadingHTTPServer):
    """An empty cluster, except for the replies in `script`, which are given in turn for each path."""

    request_queue_size = 64
    tls = None
    handshakes_to_drop = 0

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder, self.script, self.asked = folder, {}, []
        self.rotate("first-secret")

    def get_request(self):
        client, address = super().get_request()
        if self.handshakes_to_drop:
            self.handshakes_to_drop -= 1
            with client:
                client.recv(65536)
                client.sendall(bytes([21, 3, 3, 0, 2, 2, 80]))  # a fatal "internal error" alert
            raise OSError("dropped")
        return self.tls.wrap_socket(client, server_side=True) if self.tls else client, address

    def rotate(self, token):
        self.token = token
        (self.folder / "token").write_text(token)

    def connection(self, user=None):
        config = {
            "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
            "clusters": [{"name": "c", "cluster": {"server": f"http://127.0.0.1:{self.server_port}"}}],
            "users": [{"name": "u", "user": user or {"tokenFile": "token"}}],
        }
        (self.folder / "config").write_text(json.dumps(config))
        return from_kubeconfig_file(self.folder / "config")

    def pod_names(self, timeout=MINUTE):
        return [pod.name for pod in read_cluster(self.connection(), timeout=timeout).pods]


@pytest.fixture
def api(tmp_path):
    with FaultyApi(tmp_path) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_an_empty_page_is_not_the_end(api):
    api.script[PODS] = [page("a", more="2"), page(more="3"), page("b")]
    assert api.pod_names() == ["a", "b"]


def test_a_410_starts_the_list_again_and_keeps_nothing_of_the_first_try(api):
    api.script[PODS] = [page("deleted", more="2"), GONE, page("a", more="2"), page("b")]
    assert api.pod_names() == ["a", "b"]
    assert api.asked == ["", "2", "", "2"]


def test_a_third_410_fails_the_poll(api):
    api.script[PODS] = [page("a", more="2"), GONE] * 3 + [page("a")]
    with pytest.raises(SourceError, match="410"):
        api.pod_names()
    assert len(api.asked) == 6


def test_a_token_that_expires_mid_run_is_renewed(api):
    def rotate_after_this_page():
        api.rotate("second-secret")
        return page("a", more="2")

    api.script[PODS] = [rotate_after_this_page, page("b")]
    assert api.pod_names() == ["a", "b"]


def test_a_token_that_stays_refused_fails_the_poll(api):
    api.script[METRICS] = [(401, {})] * 3
    with pytest.raises(SourceError, match="refused the credentials"):
        api.pod_names()
    assert len(api.asked) == 2


def test_throttling_is_waited_out(api):
    api.script[PODS] = [(429, "Too many requests", [("Retry-After", "0")]), page("a")]
    assert api.pod_names() == ["a"]


def test_throttling_past_the_deadline_fails_at_once(api):
    api.script[PODS] = [(429, "Too many requests", [("Retry-After", "3600")]), page("a")]
    with pytest.raises(SourceError, match="throttling"):
        api.pod_names()


def test_a_broken_connection_is_retried_for_a_read(api):
    api.script[PODS] = [lambda: None, page("a")]
    assert api.pod_names() == ["a"]


def test_a_write_is_never_sent_twice(api):
    api.script["/pod"] = [(429, "", [("Retry-After", "0")]), lambda: None, (200, {})]
    with Transport(api.connection(), MINUTE) as transport:
        assert transport.request("DELETE", "/pod").status == 429
        with pytest.raises(SourceError, match="broke off"):
            transport.request("DELETE", "/pod")
    assert len(api.asked) == 2


def test_a_server_that_hangs_meets_the_deadline(api):
    released = threading.Event()
    api.script["/version"] = [lambda: released.wait() and None]
    with pytest.raises(SourceError, match=r"in time|took longer"):
        api.pod_names(timedelta(seconds=0.2))
    released.set()


def test_a_silent_server_is_given_up_long_before_the_deadline(api, monkeypatch):
    monkeypatch.setattr("monitoring.sources.transport._VERSION_SECONDS", 0.1)
    released = threading.Event()
    api.script["/version"] = [lambda: None if released.wait(30) else (200, DEFAULTS["/version"])]
    with pytest.raises(SourceError, match="in time"):
        api.pod_names()
    released.set()


@pytest.mark.parametrize(
    ("path", "reply", "cause"),
    [
        (BUDGETS, (500, {"kind": "Status", "message": "etcd failed for first-secret"}), "500.*etcd failed"),
        (PODS, (200, "<html>first-secret</html>"), "as a Kubernetes API server does"),
        (PODS, (200, {"items": [b.pod("p", cpu="abc")]}), "Pod default/p"),
        ("/version", (302, "", [("Location", "/apis")]), "answered 302"),
    ],
)
def test_a_list_that_fails_fails_the_poll(api, path, reply, cause):
    api.script[path] = [reply]
    with pytest.raises(SourceError, match=cause) as raised:
        api.pod_names()
    assert "secret" not in str(raised.value)


def test_a_metrics_outage_is_a_gap_with_nothing_partial(api):
    api.script[METRICS] = [
        (200, {"metadata": {"continue": "2"}, "items": [b.pod_metrics("a")]}),
        (503, "down"),
    ]
    cluster = read_cluster(api.connection(), timeout=MINUTE)
    assert ({kind: gap.cause for kind, gap in cluster.gaps.items()}, cluster.usage.pods) == (
        {"PodMetrics": "failed"},
        {},
    )


def test_a_sample_with_no_metrics_at_all_is_an_error(api):
    api.script = {METRICS: [(404, "")], KINDS["NodeMetrics"].path(): [(404, "")]}
    with pytest.raises(SourceError, match="no metrics API"):
        read_usage(api.connection(), timeout=MINUTE)


def plugin(code):
    return {
        "exec": {
            "apiVersion": "client.authentication.k8s.io/v1",
            "command": sys.executable,
            "args": ["-c", code],
        }
    }


def test_a_registered_kubeconfig_may_sign_in_with_a_plugin(api):
    answer = {
        "apiVersion": "client.authentication.k8s.io/v1",
        "kind": "ExecCredential",
        "status": {"token": api.token},
    }
    assert (
        read_cluster(api.connection(plugin(f"print({json.dumps(answer)!r})")), timeout=MINUTE).version
        == "v1.34.0"
    )
    with pytest.raises(SourceError, match="gave no credentials"):
        read_cluster(api.connection(plugin("raise SystemExit(1)")), timeout=MINUTE)


@pytest.mark.parametrize(
    ("no_proxy", "host", "direct"),
    [
        ("api.example.test", "api.example.test", True),
        ("other, .example.test", "api.example.test", True),
        ("192.0.2.0/24", "192.0.2.7", True),
        ("*", "api.example.test", True),
        ("", "127.0.0.1", True),
        ("other.test,192.0.2.0/24", "api.example.test", False),
    ],
)
def test_no_proxy_gives_a_direct_connection(no_proxy, host, direct, monkeypatch):
    for name, value in {"https_proxy": "http://127.0.0.1:1", "no_proxy": no_proxy}.items():
        monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv(name.upper(), value)
    assert (pool_for(f"https://{host}:6443", {}).proxy is None) is direct


@pytest.fixture
def over_tls(api, tmp_path):
    """A connection, with the client certificate that the server now requires."""
    key = ec.generate_private_key(ec.SECP256R1())
    name, now = x509.Name.from_rfc4514_string("CN=test"), datetime.now(UTC)
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, now - 60 * MINUTE, now + 60 * MINUTE)
    signed = draft.add_extension(x509.SubjectAlternativeName([x509.DNSName("test")]), False).sign(
        key, SHA256()
    )
    certificate = signed.public_bytes(Encoding.PEM).decode()
    private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()
    (tmp_path / "server.pem").write_text(certificate + private)
    api.tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cadata=certificate)
    api.tls.load_cert_chain(tmp_path / "server.pem")
    api.tls.verify_mode = ssl.CERT_REQUIRED
    api.tls.verify_flags &= ~ssl.VERIFY_X509_STRICT

    return Connection(
        f"https://127.0.0.1:{api.server_port}", certificate, "test", api.token, certificate, private
    )


def test_a_client_certificate_signs_in(over_tls):
    assert read_nodes(over_tls, timeout=MINUTE) == ()
    with pytest.raises(SourceError):
        read_nodes(replace(over_tls, certificate="", key=""), timeout=MINUTE)


def test_a_failed_handshake_is_tried_three_times_for_a_read(api, over_tls):
    api.handshakes_to_drop = 2
    assert read_nodes(over_tls, timeout=MINUTE) == ()
    api.handshakes_to_drop = 3
    with pytest.raises(SourceError, match=r"TLS connection failed \(tlsv1 alert internal error\)"):
        read_nodes(over_tls, timeout=MINUTE)


def test_connecting_leaves_the_shared_protocol_list_alone(api, over_tls, monkeypatch):
    monkeypatch.setattr("urllib3.util.ssl_.ALPN_PROTOCOLS", ["other"])
    api.tls.set_alpn_protocols(["other", "http/1.1"])
    agreed = []
    api.verify_request = lambda client, _: agreed.append(client.selected_alpn_protocol()) or True
    read_cluster(over_tls, timeout=MINUTE)
    assert set(agreed) == {"http/1.1"}
