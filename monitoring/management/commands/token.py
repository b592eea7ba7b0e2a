from argparse import ArgumentParser
from typing import Any

from monitoring.errors import InputError
from monitoring.management.base import DatabaseCommand
from monitoring.models import Token, User


class Command(DatabaseCommand):
    help = "Create an API token. Prints only the token."

    def add_arguments(self, parser: ArgumentParser) -> None:
        create = parser.add_subparsers(dest="action", required=True).add_parser("create")
        create.add_argument("user")
        create.add_argument("--write", action="store_true", help="allow changes too")
        create.add_argument(
            "--days", type=int, default=Token.DEFAULT_DAYS, help="until it expires (default: %(default)s)"
        )
        create.add_argument("--name", default="", help="what it is for")

    def handle(self, *args: str, **options: Any) -> None:
        user = User.objects.filter(username=options["user"]).first()
        if user is None:
            raise InputError(f"There is no user named {options['user']}.")
        if not 1 <= options["days"] <= Token.MAX_DAYS:
            raise InputError(f"--days must be from 1 to {Token.MAX_DAYS}.")
        self.say(
            Token.issue(user, name=options["name"][:100], can_write=options["write"], days=options["days"])
        )
