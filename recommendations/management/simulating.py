"""The base of the commands that run the simulator on a dump."""

from argparse import ArgumentParser
from typing import Any, TypeVar

import msgspec

from monitoring.errors import InputError
from monitoring.management.base import content_of
from monitoring.management.offline import DumpCommand
from recommendations.scheduler.policies import POLICIES, Policies, chosen, read_choices, with_default

T = TypeVar("T")


def checked(shape: type[T], options: dict[str, Any], *names: str) -> T:
    """The options of these names that were given, as a settings type."""
    try:
        return msgspec.convert({name: options[name] for name in names if options[name] is not None}, shape)
    except msgspec.ValidationError as error:
        raise InputError(str(error).replace("$.", "--").replace("_", "-")) from None


class SimulatingCommand(DumpCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--policy", choices=list(POLICIES), help="of the default scheduler; default: spread"
        )
        parser.add_argument("--policies", metavar="FILE", help="YAML with a policy for each scheduler name")

    def policies(self, options: dict[str, Any]) -> Policies:
        path = options["policies"]
        policies = chosen(read_choices(content_of(path), path) if path else {})
        return with_default(options["policy"], policies) if options["policy"] else policies

    def say_rows(self, header: list[str], rows: list[list[object]]) -> None:
        if rows:
            self.stdout.write("")
            self.say_table(header, rows)
