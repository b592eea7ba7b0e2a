from typing import Any

from monitoring.accounts.first_admin import announce_first_password
from monitoring.management.base import Command as BaseCommand
from monitoring.management.database import migrate


class Command(BaseCommand):
    help = "Create or upgrade the database, and print the first password if there is none yet."

    def handle(self, *args: str, **options: Any) -> None:
        migrate()
        self.say(announce_first_password() or "The database is up to date.")
