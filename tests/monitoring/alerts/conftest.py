import json
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from django.utils import timezone

from monitoring.alerts import rules
from monitoring.models import Cluster, Delivery, Subscription, User


@pytest.fixture(autouse=True)
def wait(monkeypatch):
    """Moves the clock on. It starts at noon on a Tuesday."""
    offset = [datetime(2030, 3, 5, 12, tzinfo=UTC) - datetime.now(UTC)]

    def now():
        return datetime.now(UTC) + offset[0]

    monkeypatch.setattr(timezone, "now", now)
    for model, name in [
        (Cluster, "created_at"),
        (Subscription, "created_at"),
        (Delivery, "created_at"),
        (Delivery, "due_at"),
    ]:
        monkeypatch.setitem(vars(model._meta.get_field(name)), "_get_default", now)
    return lambda **span: offset.append(offset.pop() + timedelta(**span))


@pytest.fixture
def rule(admin):
    """At once, to the admin, who gets no digest besides."""
    User.objects.update(wants_digest=False)
    return rules.save({"name": "urgent", "users": ["admin"]})


@pytest.fixture
def hook():
    """A web server on loopback that keeps what is posted to it."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.posts.append((self.path, body))
            self.send_response(server.status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(b"ok")

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.posts, server.status, server.url = [], 200, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
