import re

from guardrails.cli import Commands
from tests.services.product import CHECKOUT


def test_help_and_the_manual_name_each_of_our_commands():
    listed = re.findall(r"^  (\w+) +\w", Commands(["guardrails"]).main_help_text(), re.M)
    manual = (CHECKOUT / "docs/commands.md").read_text()

    assert "scan" in listed
    assert "makemigrations" not in listed
    assert [name for name in listed if not re.search(rf"`{name}[` ]", manual)] == []
