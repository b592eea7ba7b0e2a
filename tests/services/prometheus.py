"""A real Prometheus, serving blocks that promtool makes from given series."""

import json
import os
import subprocess
import tempfile
from collections import defaultdict
from contextlib import contextmanager
from functools import cache
from itertools import starmap
from pathlib import Path

from tests.services.processes import LOOPBACK, Process, find_program, free_port

HINT = "apt-get install prometheus"
USER, PASSWORD = "reader", "open sesame"
PASSWORD_HASH = "$2b$04$dBSx6qDqF8xBm.IIorGRaurFNeF5Yb9hHf/oUYn8mOyfGo2nJGwGa"


@cache
def _label(name, value):
    return f"{name}={json.dumps(value)}"


class Metrics:
    def __init__(self):
        self._lines = defaultdict(list)

    def add(self, metric, points, **labels):
        """`points` are (Unix seconds, value), oldest first."""
        series = metric + "{" + ",".join(starmap(_label, labels.items())) + "}"
        self._lines[metric] += [f"{series} {value} {at}\n" for at, value in points]

    def __str__(self):
        return "".join(line for lines in self._lines.values() for line in lines) + "# EOF\n"


@contextmanager
def run_prometheus(metrics, *flags, guarded=False):
    """Yields its URL and CA. If `guarded`, it speaks TLS and asks for USER and PASSWORD."""
    server, promtool = (find_program(name, HINT) for name in ("prometheus", "promtool"))
    with tempfile.TemporaryDirectory() as name:
        folder, address = Path(name), f"{LOOPBACK}:{free_port()}"
        (folder / "metrics").write_text(str(metrics))
        (folder / "prometheus.yml").write_text("{}")
        (folder / "web.yml").write_text(json.dumps(_guard(folder) if guarded else {}))
        blocks = [
            promtool,
            "tsdb",
            "create-blocks-from",
            "openmetrics",
            "--max-block-duration=162h",
            "metrics",
            "data",
        ]
        subprocess.run(blocks, cwd=folder, check=True, capture_output=True, env=os.environ | {"GOGC": "400"})
        options = [
            f"--web.listen-address={address}",
            "--web.config.file=web.yml",
            "--config.file=prometheus.yml",
        ]
        storage = ["--storage.tsdb.path=data", "--storage.tsdb.retention.time=10y"]
        with Process(server, *options, *storage, *flags, cwd=folder) as process:
            process.wait_until(lambda: "ready to receive web requests" in process.output, "it was ready")
            yield (
                (f"https://{address}", (folder / "tls.crt").read_text())
                if guarded
                else (f"http://{address}", "")
            )


def _guard(folder):
    command = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout tls.key -out tls.crt "
        f"-subj /CN=prometheus -addext subjectAltName=IP:{LOOPBACK}"
    )
    openssl = find_program("openssl", "apt-get install openssl")
    subprocess.run([openssl, *command.split()], cwd=folder, check=True, capture_output=True)
    return {
        "tls_server_config": {"cert_file": "tls.crt", "key_file": "tls.key"},
        "basic_auth_users": {USER: PASSWORD_HASH},
    }
