"""The production shape: the compose file's own commands, run as local processes."""

import re
import sys
from pathlib import Path

from tests.services.compose import compose_services, make_env
from tests.services.processes import LOOPBACK, free_port
from tests.services.product import CHECKOUT, is_healthy

LASTING = ("web", "worker", "quick-worker", "beat")


class Deployment:
    """Differs from Compose only in its addresses, which are all on loopback."""

    def __init__(self, product, addresses):
        self.product, self.port, self.processes = product, free_port(), {}
        self.url = f"http://{LOOPBACK}:{self.port}"
        self.services = compose_services(make_env(product.folder))
        declared = self.services["web"]["environment"]
        assert {"DATABASE_URL", "REDIS_URL"} <= declared.keys()
        product.env |= declared | addresses
        product.env |= {
            "GUNICORN_CMD_ARGS": f"--bind={LOOPBACK}:{self.port}",
            "GUARDRAILS_PUBLIC_URL": self.url,
            "HOME": str(product.folder),
            "PATH": f"{Path(sys.executable).parent}:{product.env['PATH']}",
            "PYTHONPATH": str(CHECKOUT),
        }

    def up(self):
        """Returns the first password."""
        program, *arguments = self.services["migrate"]["command"]
        assert program == "guardrails"
        password = re.search(r"Password: (\S+)", self.product.run(*arguments).stdout)[1]
        self.start(*LASTING)
        return password

    def start(self, *names):
        """Starts these services, as at first or as their supervisor does when they have died."""
        self.processes |= {name: self.replica(name) for name in names}
        self.processes["web"].wait_until(lambda: is_healthy(self.port), "it was healthy")

    def replica(self, name, *arguments):
        process = self.product.start(*self.services[name]["command"], *arguments)
        self.product.callback(process.kill)  # a graceful stop would wait for its jobs
        return process

    def unhealthy(self):
        checks = {name: self._start_health_check(name) for name in LASTING}
        return {name: check.output for name, check in checks.items() if check.child.wait() != 0}

    def _start_health_check(self, name):
        form, *words = self.services[name]["healthcheck"]["test"]
        words = [word.replace("$$", "$").replace(":8000", f":{self.port}") for word in words]
        return self.product.start(*(["sh", "-c", *words] if form == "CMD-SHELL" else words))
