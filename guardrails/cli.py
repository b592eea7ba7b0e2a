"""The `guardrails` command."""

import sys

import django
from django.core.management import execute_from_command_line


def main() -> None:
    if sys.argv[1:2] == ["scan"]:
        django.setup()  # or Django would take the file after scan's --settings for its settings module
    execute_from_command_line(["guardrails", *sys.argv[1:]])
