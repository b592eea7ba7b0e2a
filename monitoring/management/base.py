"""What all of our commands share: clean errors, exit statuses, and output that stays text."""

import re
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

import msgspec
from django.core.management.base import BaseCommand, CommandError
from django.db import OperationalError

from monitoring.errors import ExplainedError, InputError
from monitoring.kube.documents import MAX_BYTES
from monitoring.models import Cluster

BAD_INPUT = 2
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_DJANGO_OPTIONS = {"--version", "--verbosity", "--settings", "--pythonpath", "--no-color", "--force-color"}


def _printable(text: str) -> str:
    """Names and messages from a cluster must not steer the terminal."""
    return _CONTROL_CHARACTERS.sub(" ", text)


def moment(text: str) -> datetime:
    try:
        parsed = datetime.fromisoformat(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a time such as 2027-01-31T09:00:00Z") from None
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def content_of(path: str) -> bytes:
    """A small file named on the command line, cut where its reader will refuse it as too large."""
    try:
        with open(path, "rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


class Command(BaseCommand):
    requires_system_checks = []  # they import every page, which doubles the start-up time
    suppressed_base_arguments = _DJANGO_OPTIONS | {"--traceback"}

    def prepare(self) -> None:
        pass

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            self.prepare()
            return super().execute(*args, **options)
        except ExplainedError as error:
            raise CommandError(" ".join(_printable(str(error)).split()), returncode=BAD_INPUT) from error
        except OperationalError as error:
            raise CommandError(f"The database can't be used: {str(error).splitlines()[0]}") from error

    def say(self, text: str) -> None:
        if text:
            self.stdout.write(_printable(text))
            self.stdout.flush()

    def warn(self, text: str) -> None:
        self.stderr.write(_printable(text), style_func=str)

    def say_json(self, document: object) -> None:
        self.stdout.write(msgspec.json.format(msgspec.json.encode(document)).decode())

    def say_table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        lines = [
            [title.upper() for title in header],
            *([" ".join(str(cell).split()) for cell in row] for row in rows),
        ]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        self.say("\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines))

    def add_format(self, parser: ArgumentParser) -> None:
        parser.add_argument("--format", choices=["table", "json"], default="table")

    def fail(self) -> None:
        """Exit status 1: a threshold was met, or there is no feasible plan."""
        self.stdout.flush()
        sys.exit(1)


class DatabaseCommand(Command):
    def prepare(self) -> None:
        from monitoring.management.database import prepare

        prepare()

    def cluster_named(self, name: str) -> Cluster:
        if cluster := Cluster.objects.filter(name=name).first():
            return cluster
        raise InputError(f"There is no cluster named {name}. `guardrails cluster list` shows them.")
