import json
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from monitoring.collecting import hub, runtimes
from monitoring.errors import InputError
from monitoring.models import Runtime
from monitoring.sources.jupyterhub import Hub
from tests.builders import NOW, pod, pod_metrics, snapshot, stamp
from tests.stored import member, stored_cluster, tenant

pytestmark = pytest.mark.django_db


def server(user, namespace="default", name=""):
    notes = {"hub.jupyter.org/username": user, "hub.jupyter.org/servername": name}
    labels = {"component": "singleuser-server"}
    return pod(f"jupyter-{user}{name}", namespace=namespace, node="a", labels=labels, annotations=notes)


def states(cluster):
    return {row.name: (row.state, row.idle_for) for row in cluster.runtimes.all()}


def test_a_runtime_keeps_its_row_while_samples_make_it_idle_and_loses_it_when_it_stops():
    cluster = stored_cluster(server("u"), at=NOW)
    row = cluster.runtimes.get()
    assert (row.state, row.owner, row.cpu_requested_m, row.cpu_used_m) == ("unknown", "u", 100, None)
    for minute in range(21):
        at = NOW + timedelta(minutes=minute)
        runtimes.record(cluster, snapshot(server("u"), pod_metrics("jupyter-u", cpu="3m", at=at), at=at))
    assert states(cluster) == {"jupyter-u": ("idle-by-usage", timedelta(minutes=20))}
    runtimes.record(cluster, snapshot(at=at, forbidden=["Pod"]))
    assert cluster.runtimes.get().pk == row.pk
    runtimes.record(cluster, snapshot(at=at))
    assert not cluster.runtimes.exists()


def test_a_reading_of_all_zeros_is_no_reading():
    row = stored_cluster(server("u"), pod_metrics("jupyter-u", cpu="0", memory="0"), at=NOW).runtimes.get()
    assert (row.cpu_used_m, row.memory_used_bytes) == (None, None)


def test_tenants_see_only_their_own_runtimes():
    cluster = stored_cluster(server("u", "ours"), server("v", "theirs"))
    viewer = member("viewer", cluster, of=tenant(cluster, "ours"))
    assert [row.owner for row in Runtime.objects.visible_to(viewer)] == ["u"]


class HubApi(BaseHTTPRequestHandler):
    """Answers as JupyterHub does, one user to a page."""

    def do_GET(self):
        offset = int(parse_qs(urlsplit(self.path).query)["offset"][0])
        users = self.server.users
        following = {"offset": offset + 1} if offset + 1 < len(users) else None
        page = {"items": users[offset : offset + 1], "_pagination": {"next": following}}
        self.send_response(self.server.status if self.headers["Authorization"] == "Bearer secret" else 403)
        self.end_headers()
        self.wfile.write(json.dumps(page).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def api():
    def idle(hours):
        return {"last_activity": stamp(NOW - timedelta(hours=hours))}

    with HTTPServer(("127.0.0.1", 0), HubApi) as http:
        http.status, http.url = 200, f"http://127.0.0.1:{http.server_port}"
        http.users = [
            {"name": "u", "servers": {"": idle(0), "gpu": idle(20)}},
            {"name": "v", "servers": {"": idle(3)}},
        ]
        threading.Thread(target=http.serve_forever, args=[0.01]).start()
        yield http
        http.shutdown()


def test_the_hub_says_when_each_server_was_last_used_until_it_fails(api):
    pods = server("u"), server("u", name="gpu"), server("v")
    cluster = stored_cluster(at=NOW)
    hub.connect(cluster, Hub(f"{api.url}/hub/home", "secret"))
    stored_cluster(pods, at=NOW)
    assert states(cluster) == {
        "jupyter-u": ("active", None),
        "jupyter-ugpu": ("idle", timedelta(hours=20)),
        "jupyter-v": ("idle", timedelta(hours=3)),
    }
    api.status = 403
    stored_cluster(pods, at=NOW + timedelta(hours=1))
    assert set(states(cluster).values()) == {("unknown", None)}
    assert "list:users" in cluster.sources.get().error
    assert cluster.findings.get(check_name="idle-runtime").resolved_at is None


@pytest.mark.parametrize(("namespace", "idle"), [("", []), ("one", ["one"])])
def test_a_namesake_on_another_hub_is_not_called_idle(api, namespace, idle):
    cluster = stored_cluster(at=NOW)
    hub.connect(cluster, Hub(api.url, "secret", namespace=namespace))
    stored_cluster(server("v", "one"), server("v", "two"), at=NOW)
    assert [row.namespace for row in cluster.runtimes.filter(state="idle")] == idle


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("jupyter.example.com", "https://jupyter.example.com"),
        (" https://example.com/jupyter/hub/api/ ", "https://example.com/jupyter"),
        ("http://hub/", "http://hub"),
        ("http://hub:8081/hub/api", "http://hub:8081"),
    ],
)
def test_hub_addresses_as_people_paste_them(url, address):
    assert Hub(url, "secret").connection().server == address


@pytest.mark.parametrize(("url", "token"), [("ftp://hub", "t"), ("", "t"), ("https://hub", "two words")])
def test_bad_hub_settings_are_refused(url, token):
    with pytest.raises(InputError):
        Hub(url, token)
