import os
import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from guardrails.operations.backups import write_backup
from monitoring.errors import InputError
from monitoring.management.base import DatabaseCommand


class Command(DatabaseCommand):
    help = "Write everything but the keys to one file. The server may keep running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", help="a new file, or - for standard output")

    def handle(self, *args: str, **options: Any) -> None:
        name = options["file"]
        try:
            rows = write_backup(sys.stdout.buffer) if name == "-" else self._write(Path(name))
        except OSError as error:
            raise InputError(f"{name}: {error.strerror}") from None
        self.warn(f"Backed up {rows:,} rows. Keep the encryption key too: it is not in the backup.")

    def _write(self, path: Path) -> int:
        if path.exists():
            raise InputError(f"{path}: it exists already")
        # The name appears only once the file is whole: by renaming, as many network shares have no links.
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            with tempfile.NamedTemporaryFile(dir=folder, delete=False) as draft:
                rows = write_backup(draft)
                draft.flush()
                os.fsync(draft.fileno())
            os.rename(draft.name, path)
        return rows
