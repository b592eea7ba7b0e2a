"""Stands between the product and a real API server, and spoils the replies that a test chooses."""

import re
import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import urllib3

from tests.services.processes import LOOPBACK


class Fault:
    """`hang` keeps the reply until the fault ends, `cut` hangs up halfway,
    and `halve` sends half as if it were all, as a broken proxy does."""

    def __init__(self, how, pattern):
        self.how, self.pattern, self.hits, self.ended = how, re.compile(pattern), 0, threading.Event()


class Relay(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, plane):
        super().__init__((LOOPBACK, 0), _Handler)
        self.plane, self.fault, self.requests = plane, None, []
        self.url = f"https://{LOOPBACK}:{self.server_port}"
        self.upstream = urllib3.PoolManager(ca_certs=str(plane.ca_file), maxsize=8, retries=False)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(plane.ca_file, plane.ca_file.with_suffix(".key"))
        self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @contextmanager
    def spoiling(self, how, pattern):
        """The API server still gets each request whose `METHOD path` matches."""
        self.fault = fault = Fault(how, pattern)
        try:
            yield fault
        finally:
            self.fault = None
            fault.ended.set()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError):  # the client was killed
            super().handle()

    def do_GET(self):
        relay, line = self.server, f"{self.command} {self.path}"
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = relay.upstream.request(
            self.command,
            relay.plane.server + self.path,
            body=sent,
            headers=dict(self.headers),
            decode_content=False,
        )
        relay.requests.append(line)
        body, length, fault = reply.data, len(reply.data), relay.fault
        if fault and fault.pattern.search(line):
            fault.hits += 1
            self.close_connection = fault.how == "cut"
            if fault.how == "hang":
                fault.ended.wait()
            else:
                body = body[: length // 2]
                length = len(body) if fault.how == "halve" else length
        self.send_response(reply.status)
        for name in {"Content-Type", "Content-Encoding"} & set(reply.headers):
            self.send_header(name, reply.headers[name])
        self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(body)

    do_PATCH = do_POST = do_GET

    def log_message(self, *_):
        pass
