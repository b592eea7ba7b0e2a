"""Values as Terraform variable files."""

import json
import re
from collections.abc import Mapping

_BARE_KEY = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_KEYWORDS = {"for", "null", "true", "false"}
# JSON has two short escapes that HCL lacks.
_ESCAPES = {"\\b": "\\u0008", "\\f": "\\u000c"}


def tfvars(variables: Mapping[str, object]) -> str:
    return "".join(f"{name} = {_value(value, '')}\n" for name, value in variables.items())


def _value(value: object, indent: str) -> str:
    inner = indent + "  "
    if isinstance(value, Mapping) and value:
        keys = [key if _BARE_KEY.fullmatch(key) and key not in _KEYWORDS else _text(key) for key in value]
        lines = (f"{inner}{k} = {_value(v, inner)}\n" for k, v in zip(keys, value.values(), strict=True))
        return "{\n" + "".join(lines) + indent + "}"
    if isinstance(value, list | tuple) and value:
        return "[\n" + "".join(f"{inner}{_value(item, inner)},\n" for item in value) + indent + "]"
    return _text(value) if isinstance(value, str) else json.dumps(value)


def _text(text: str) -> str:
    """A string in which nothing is interpolated."""
    quoted = re.sub(
        r"\\.", lambda match: _ESCAPES.get(match[0], match[0]), json.dumps(text, ensure_ascii=False)
    )
    return quoted.replace("${", "$${").replace("%{", "%%{")
