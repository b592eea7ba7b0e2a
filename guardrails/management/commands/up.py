import os
import signal
import sys
from argparse import ArgumentParser
from typing import Any

import waitress
from django.conf import settings

from guardrails.runner import Runner
from guardrails.wsgi import application
from monitoring.accounts.first_admin import announce_first_password
from monitoring.collecting import demo
from monitoring.errors import InputError
from monitoring.management.base import DatabaseCommand
from monitoring.models import Cluster


class Command(DatabaseCommand):
    help = "Run the web server and the jobs on this machine."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000, help="port on 127.0.0.1 (default: 8000)")
        parser.add_argument(
            "--demo", action="store_true", help="add the demo cluster even if there are others"
        )

    def handle(self, *args: str, **options: Any) -> None:
        server = self._listen(options["port"])
        url = f"http://127.0.0.1:{server.effective_port}"
        if not os.environ.get("GUARDRAILS_PUBLIC_URL"):
            # Through the environment, links in mail from the jobs' processes get the right port.
            settings.PUBLIC_URL = os.environ["GUARDRAILS_PUBLIC_URL"] = url
        welcome = announce_first_password()
        # Only the first start adds the demo unasked, so that once removed it stays away.
        wanted = options["demo"] or (welcome and not Cluster.objects.exists())
        self.say(welcome)
        if wanted and not Cluster.objects.filter(origin=Cluster.Origin.DEMO).exists():
            self.warn("Generating the demo cluster...")
            demo.create()
        self.say(f"Cluster Guardrails is at {url} (Ctrl-C stops it)")
        runner = Runner()
        runner.start()
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        try:
            server.run()
        finally:
            runner.stop()

    def _listen(self, port: int) -> Any:
        try:
            return waitress.create_server(
                application,
                host="127.0.0.1",
                port=port,
                threads=8,
                ident="",
                clear_untrusted_proxy_headers=not settings.PROXIES,
            )
        except (OSError, ValueError, OverflowError) as error:
            raise InputError(f"Cannot listen on port {port}: {error}. Choose another with --port.") from error
