"""Serves a dump's objects on loopback in gzipped pages, made in advance, and prints its address.

It stands in for an API server, so what is timed against it is our own side of a poll alone.
"""

import gzip
import sys
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import msgspec

from monitoring.kube.kinds import KINDS
from monitoring.sources.listing import PAGE_SIZE


class _List(msgspec.Struct):
    items: list[msgspec.Raw]


class _Object(msgspec.Struct):
    kind: str
    metadata: msgspec.Raw


def _body(value):
    return gzip.compress(msgspec.json.encode(value), 1)


def pages_of(dump):
    """By path and continue token."""
    objects = defaultdict(list)
    for item in msgspec.json.decode(Path(dump).read_bytes(), type=_List).items:
        head = msgspec.json.decode(item, type=_Object)
        objects[head.kind].append({"metadata": head.metadata} if head.kind == "ReplicaSet" else item)
    served = [kind for kind in KINDS.values() if not kind.optional]
    versions = {kind.group: kind.api_version for kind in served if kind.group}
    groups = [{"name": name, "versions": [{"groupVersion": version}]} for name, version in versions.items()]
    pages = {("/version", ""): _body({"gitVersion": "v1.34.3"}), ("/apis", ""): _body({"groups": groups})}
    for kind in served:
        items = objects[kind.name]
        for start in range(0, len(items) or 1, PAGE_SIZE):
            end = start + PAGE_SIZE
            page = {"items": items[start:end], "metadata": {"continue": str(end) if end < len(items) else ""}}
            pages[kind.path(), str(start or "")] = _body(page)
    return pages


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        url = urlsplit(self.path)
        query = parse_qs(url.query)
        if query.get("limit") == ["1"]:  # asks only whether pods may be listed
            self._send(200, _body({"items": []}))
        elif page := self.server.pages.get((url.path, query.get("continue", [""])[0])):
            self._send(200, page)
        else:
            self._send(404, _body({"message": "not found"}))

    def _send(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Encoding", "gzip")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.pages = pages_of(sys.argv[1])
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
