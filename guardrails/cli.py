"""The `guardrails` command."""

import sys

import django
from django.core.management import ManagementUtility, get_commands, load_command_class

APPS = ("guardrails", "monitoring", "recommendations")


class Commands(ManagementUtility):
    def main_help_text(self, commands_only: bool = False) -> str:
        """Ours, each with what it does. Django would bury them among some forty of its own."""
        if commands_only:
            return super().main_help_text(commands_only)
        ours = [(name, app) for app in APPS for name, owner in sorted(get_commands().items()) if owner == app]
        lines = [f"  {name:<12}{load_command_class(app, name).help}" for name, app in ours]
        more = (
            "`guardrails COMMAND --help` shows its options, and `guardrails help --commands` adds Django's."
        )
        return "\n".join(["usage: guardrails COMMAND [options]", "", *lines, "", more])


def main() -> None:
    if sys.argv[1:2] == ["scan"]:
        django.setup()  # or Django would take the file after scan's --settings for its settings module
    Commands(["guardrails", *sys.argv[1:]]).execute()
