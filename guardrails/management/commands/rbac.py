from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from monitoring.management.base import Command as BaseCommand


class Command(BaseCommand):
    help = "Print deploy/rbac.yaml, the read-only role and its service account, for `kubectl apply -f -`."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--actions", action="store_true", help="print the role that actions add instead")

    def handle(self, *args: str, **options: Any) -> None:
        # The wheel carries them inside the package; a checkout keeps them beside it.
        inside = settings.PACKAGE_DIR / "deploy"
        folder = inside if inside.exists() else settings.PACKAGE_DIR.parent / "deploy"
        self.say((folder / ("rbac-actions.yaml" if options["actions"] else "rbac.yaml")).read_text())
