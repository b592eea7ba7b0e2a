from argparse import ArgumentParser
from typing import Any

from django.db import transaction

from guardrails.operations.declared import apply
from monitoring.kube.documents import read_document
from monitoring.management.base import DatabaseCommand, content_of


class Command(DatabaseCommand):
    help = "Load thresholds, exemptions, tenants and alert rules from a file: all of it, or none."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("-f", "--file", required=True, help="YAML or JSON")
        parser.add_argument("--dry-run", action="store_true", help="only say what would change")
        parser.add_argument("--prune", action="store_true", help="remove the tenants and rules that it lacks")

    @transaction.atomic
    def handle(self, *args: str, **options: Any) -> None:
        path = options["file"]
        changes = apply(read_document(content_of(path), path), path, prune=options["prune"])
        transaction.set_rollback(options["dry_run"])
        suffix = " (dry run)" if options["dry_run"] else ""
        self.say("\n".join(change + suffix for change in changes) or "Nothing to change.")
