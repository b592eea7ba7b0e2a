import shutil
import sys
import tempfile
from argparse import ArgumentParser
from typing import IO, Any

from django.conf import settings

from guardrails.operations.backups import restore_backup
from monitoring.errors import InputError
from monitoring.management.base import Command as BaseCommand
from monitoring.management.database import migrate
from recommendations.actions.ending import close
from recommendations.models import Action


def _opened(path: str) -> IO[bytes]:
    if path != "-":
        return open(path, "rb")
    copy = tempfile.TemporaryFile()  # noqa: SIM115  # a zip is read from its end, which a pipe can't be
    shutil.copyfileobj(sys.stdin.buffer, copy)
    return copy


class Command(BaseCommand):
    help = "Load a backup into a new database, of either kind, and bring it up to this release."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", help="a backup, or - for standard input")
        parser.add_argument(
            "--lost-key", action="store_true", help="restore although its credentials can't be decrypted"
        )

    def handle(self, *args: str, **options: Any) -> None:
        path = options["file"]
        try:
            with _opened(path) as source:
                if not settings.PRODUCTION:
                    settings.DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
                rows = restore_backup(source, path, lost_key=options["lost_key"])
        except OSError as error:
            raise InputError(f"{error.filename or path}: {error.strerror}") from None
        migrate()
        # Its cluster has moved on since the backup, and the rest of the plan may have been run and undone.
        for action in Action.objects.filter(state=Action.State.RUNNING):
            close(action, Action.State.CANCELLED, "A backup from the middle of its run was restored.")
            self.say(f"Cancelled, as it was running when the backup was made: {action.title}")
        self.say(f"Restored {rows:,} rows.")
