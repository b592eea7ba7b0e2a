"""Stands in for metrics-server, which needs kubelets. The real aggregation layer proxies to it."""

import json
import ssl
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.services.kube_api import METRICS_VERSION
from tests.services.processes import LOOPBACK

KINDS = {"nodes": "NodeMetrics", "pods": "PodMetrics"}
ROOT = f"/apis/{METRICS_VERSION}"
DISCOVERY = {
    "apiVersion": "v1",
    "kind": "APIResourceList",
    "groupVersion": METRICS_VERSION,
    "resources": [
        {"name": name, "singularName": "", "kind": kind, "namespaced": name == "pods", "verbs": ["list"]}
        for name, kind in KINDS.items()
    ],
}


def node_metrics(name, cpu, memory):
    return {"kind": "NodeMetrics", "metadata": {"name": name}, "usage": {"cpu": cpu, "memory": memory}}


def pod_metrics(namespace, name, cpu, memory, container="main"):
    return {
        "kind": "PodMetrics",
        "metadata": {"namespace": namespace, "name": name},
        "containers": [{"name": container, "usage": {"cpu": cpu, "memory": memory}}],
    }


class MetricsServer(ThreadingHTTPServer):
    def __init__(self, certificate, key):
        super().__init__((LOOPBACK, 0), _Handler)
        self.readings = []
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(certificate, key)
        self.socket = tls.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def registration(self):
        service = {"namespace": "default", "name": "metrics-server"}
        group, version = METRICS_VERSION.split("/")
        return [
            {
                "apiVersion": "v1",
                "kind": "Service",
                "metadata": service,
                "spec": {"type": "ExternalName", "externalName": LOOPBACK},
            },
            {
                "apiVersion": "apiregistration.k8s.io/v1",
                "kind": "APIService",
                "metadata": {"name": f"{version}.{group}"},
                "spec": {
                    "group": group,
                    "version": version,
                    "groupPriorityMinimum": 100,
                    "versionPriority": 100,
                    "insecureSkipTLSVerify": True,
                    "service": service | {"port": self.server_port},
                },
            },
        ]

    def document(self, path):
        match path.removeprefix(ROOT).strip("/").split("/"):
            case [""]:
                return DISCOVERY
            case ["nodes" | "pods" as resource]:
                return self._list(KINDS[resource], None)
            case ["namespaces", namespace, "pods"]:
                return self._list("PodMetrics", namespace)
        return None

    def _list(self, kind, namespace):
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        items = [
            {"window": "30s"} | reading | {"timestamp": now}
            for reading in self.readings
            if reading["kind"] == kind and namespace in (None, reading["metadata"].get("namespace"))
        ]
        return {"apiVersion": METRICS_VERSION, "kind": f"{kind}List", "metadata": {}, "items": items}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        document = self.server.document(urlsplit(self.path).path)
        body = json.dumps(document).encode() if document else b""
        self.send_response(200 if document else 404)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
