"""Reads YAML that people write by hand into a struct, whatever their habits of spelling."""

import re
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from monitoring.errors import InputError
from monitoring.kube.constraints import Requirement, Taint
from monitoring.kube.documents import NO_BREAK_SPACE, Repeated, only_one, read_documents, text_of
from monitoring.kube.resources import MIB
from monitoring.kube.selectors import parse_selector

T = TypeVar("T")

MAX_BYTES = MIB
_EFFECTS = {effect.lower(): effect for effect in ("NoSchedule", "PreferNoSchedule", "NoExecute")}
_BOOLEANS = {"yes": "true", "on": "true", "no": "false", "off": "false"}


def read_typed(data: bytes | str, source: str, shape: type[T]) -> T:
    text = text_of(data).replace(NO_BREAK_SPACE, " ")
    documents = read_documents(text, source, max_bytes=MAX_BYTES, verbatim=True)
    try:
        tidied = _tidy(only_one(documents), inspect.type_info(shape), "the file")
        return msgspec.convert(tidied, shape, strict=False)
    except (InputError, msgspec.ValidationError) as error:
        raise InputError(f"{source}: {str(error).replace('`$.', '`')}") from None


def check_label(key: str, value: str) -> None:
    try:
        valid = parse_selector(f"{key}={value}").requirements == (Requirement(key, "In", (value,)),)
    except InputError:
        valid = False
    if not valid:
        raise InputError(
            f"{f'{key}={value}'[:140]!r} is not a valid label or taint; a name or value has at most 63 "
            "letters, digits, '-', '_' and '.', and a key may have one lower-case prefix, ended by '/'"
        )


def _plain(word: str) -> str:
    return re.sub(r"[-_ ]", "", word).lower()


def _tidy(value: Any, kind: inspect.Type, where: str) -> Any:
    match kind, value:
        case inspect.Metadata(type=inner), _:
            return _tidy(value, inner, where)
        case inspect.UnionType(types=(inner, _)), _:
            return _tidy(value, inner, where)
        case inspect.VarTupleType(item_type=item), _:
            return [_tidy(entry, item, where) for entry in _entries(value) if entry is not None]
        case _, Repeated():
            raise InputError(f"{where} is given twice")
        case inspect.StructType(), str() | dict() if kind.cls is Taint:
            return _taint(value)
        case inspect.StructType(), dict():
            return _fields(value, kind, where)
        case inspect.DictType(value_type=item), _:
            return {key: _tidy(entry or "", item, key) for key, entry in _pairs(value, where).items()}
        case inspect.BoolType() | inspect.LiteralType(), str():
            return _BOOLEANS.get(value.lower(), value.lower())
        case inspect.FloatType(), str():
            return value.rstrip("% ")
    return value.strip() if isinstance(value, str) else value


def _entries(value: Any) -> list[Any]:
    return value if isinstance(value, list) else value.split(",") if isinstance(value, str) else [value]


def _fields(given: dict[str, Any], kind: inspect.StructType, where: str) -> dict[str, Any]:
    known = {_plain(field.encode_name): field for field in kind.fields}
    tidied = {}
    for key, value in given.items():
        if (field := known.get(_plain(key)) or known.get(f"{_plain(key)}s")) is None:
            names = ", ".join(field.encode_name for field in kind.fields)
            raise InputError(f"{key[:60]!r} is not a field of {where}; there are {names}")
        if field.encode_name in tidied:
            raise InputError(f"{key} is given twice in {where}")
        if value is not None:
            tidied[field.encode_name] = _tidy(value, field.type, field.encode_name)
    return tidied


def _pairs(value: Any, where: str) -> dict[str, Any]:
    """A mapping, or `key=value` entries as kubectl takes them."""
    if isinstance(value, dict):
        return value
    pairs: dict[str, Any] = {}
    for entry in _entries(value):
        if not isinstance(entry, str):
            raise InputError(f"{where} must be a mapping, or a list of key=value")
        key, _, text = (part.strip() for part in entry.partition("="))
        if key not in pairs:
            pairs[key] = text
        elif isinstance(pairs[key], Repeated):
            pairs[key].append(text)
        else:
            pairs[key] = Repeated([*_entries(pairs[key]), text])
    return pairs


def _taint(given: str | dict[str, Any]) -> dict[str, str]:
    if isinstance(given, dict):
        if unknown := given.keys() - {"key", "value", "effect"}:
            raise InputError(f"{min(unknown)[:60]!r} is not a field of a taint; there are key, value, effect")
        given = f"{given.get('key') or ''}={given.get('value') or ''}:{given.get('effect') or ''}"
    pair, _, effect = (part.strip() for part in given.partition(":"))
    key, _, value = (part.strip() for part in pair.partition("="))
    check_label(key, value)
    if (known := _EFFECTS.get(_plain(effect or "NoSchedule"))) is None:
        raise InputError(f"a taint's effect is one of {', '.join(_EFFECTS.values())}, not {effect[:40]!r}")
    return {"key": key, "value": value, "effect": known}
