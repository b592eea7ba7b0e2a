"""Run this module to rewrite the settings tables in the manual."""

import re
from pathlib import Path

import msgspec

from guardrails.areas.findings import AREA
from monitoring.checks.base import Settings

PAGE = Path(__file__).parents[3] / "docs" / "guardrails.md"
TABLE = re.compile(r"(<!-- settings: (\S+) -->\n)(?:\|.*\n)*")
TYPES = {"shared": Settings} | {c.name: c.settings for c in AREA.checks if c.settings is not Settings}


def table(name):
    rows = ["| Setting | Default | Meaning |", "|---|---|---|"]
    for field in msgspec.inspect.type_info(TYPES[name]).fields:
        if name == "shared" or field.name not in Settings.__struct_fields__:
            default, meaning = (
                msgspec.json.encode(field.default).decode(),
                field.type.extra_json_schema["description"],
            )
            rows.append(f"| `{field.name}` | `{default}` | {meaning} |")
    return "\n".join(rows) + "\n"


def rewritten(text):
    return TABLE.sub(lambda match: match[1] + table(match[2]), text)


def test_the_manual_shows_every_check_with_its_present_settings():
    text = PAGE.read_text()
    assert {name for _, name in TABLE.findall(text)} == TYPES.keys()
    assert [check.name for check in AREA.checks if f"\n## {check.name}\n" not in text] == []
    assert text == rewritten(text), "run python -m tests.monitoring.checks.test_settings_tables"


if __name__ == "__main__":
    PAGE.write_text(rewritten(PAGE.read_text()))
