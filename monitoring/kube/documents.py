"""YAML or JSON from people, as plain data, within limits that no real file reaches."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sized
from functools import lru_cache
from typing import Any

import yaml

from monitoring.errors import InputError, naming
from monitoring.kube.resources import MIB

MAX_BYTES = 16 * MIB
MAX_SETTINGS_BYTES = 4 * MIB
MAX_DEPTH = 100
MAX_ALIASED_VALUES = 1_000_000
MAX_ALIASED_CHARACTERS = 64 * MIB
NO_BREAK_SPACE = "\xa0"  # as pasted from a web page

_JSON_START = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_TYPED_ELSEWHERE = re.compile(r"[ynYN]|0o[0-7]+|\d+(\.\d*)?([eE]-?\d+)?|[-+]?\d[\d_]*:[\d:._]+")
_LONGEST_NUMBER = 64
_NOT_YAML = {"```": "remove the ``` lines around it", "//": "a comment begins with #, and JSON has none"}
_UNSTORABLE = re.compile(r"[\ud800-\udfff]|(?<!\\)\\u0000")
_BLANK = re.compile(r"\s*")
_TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep"
_NOT_A_SPACE = "there is a non-breaking space; use ordinary ones"
_SCALARS = yaml.SafeLoader("")
_TYPED_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float")}


class Repeated(list[Any]):
    """The values of a key that one mapping has more than once."""


def read_documents(
    data: bytes | str, source: str, *, max_bytes: int = MAX_BYTES, verbatim: bool = False
) -> list[Any]:
    """Every document that isn't empty. Keys and timestamps stay text. `source` names the input in errors.

    With `verbatim`, every value stays as it was typed (`1.10`, `no`), and a repeated key gives `Repeated`.
    """
    with naming(source):
        text = _text_within(data, max_bytes)
        if verbatim:
            return list(map(_storable, _YamlReader(text, verbatim=True).documents()))
        return list(parse_documents(text))


def read_document(
    data: bytes | str, source: str, *, max_bytes: int = MAX_SETTINGS_BYTES, if_empty: object = None
) -> Any:
    """A file of settings. Unlike a rendered manifest, it may repeat no key: one of the two would be lost."""
    with naming(source):
        text = _text_within(data, max_bytes)
        if _JSON_START.match(text):
            document = only_one(list(_json_documents(text, _unique_keys)))
        else:
            document = only_one(list(_YamlReader(text, unique_keys=True).documents()), if_empty)
        return _storable(document)


def only_one(documents: list[Any], if_empty: object = None) -> Any:
    if len(documents) > 1:
        raise InputError(f"expected one YAML or JSON document, found {len(documents)}")
    if not documents and if_empty is None:
        raise InputError("it is empty")
    return documents[0] if documents else if_empty


def _storable(document: Any) -> Any:
    if _UNSTORABLE.search(json.dumps(document, ensure_ascii=False)):
        raise InputError("it holds a NUL character, or text that is not valid Unicode")
    return document


def _text_within(data: bytes | str, max_bytes: int) -> str:
    if len(data) > max_bytes:
        raise InputError(f"larger than the limit of {max_bytes / MIB:g} MiB")
    return text_of(data)


def text_of(data: bytes | str) -> str:
    if isinstance(data, str):
        return data.removeprefix("\ufeff")
    return data.decode(json.detect_encoding(data), errors="replace")


def parse_documents(text: str, shrink: Callable[[Any], Any] | None = None) -> Iterator[Any]:
    """`shrink` replaces each of a YAML document's `items` once read, so that a long list stays small."""
    return _json_documents(text) if _JSON_START.match(text) else _YamlReader(text, shrink).documents()


def _json_documents(text: str, mapping: Callable[[Any], Any] | None = None) -> Iterator[Any]:
    decoder, position = json.JSONDecoder(object_pairs_hook=mapping), 0
    while (blank := _BLANK.match(text, position)) and blank.end() < len(text):
        try:
            document, position = decoder.raw_decode(text, blank.end())
        except RecursionError:
            raise InputError(_TOO_DEEP) from None
        except json.JSONDecodeError as error:
            raise InputError(f"not valid JSON: {error}") from None
        except InputError:
            raise
        except ValueError:
            raise InputError("it holds a number of thousands of digits") from None
        _check_depth(document)
        yield document


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(mapping := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"it repeats the key {key[:40]!r}")
    return mapping


def _check_depth(document: Any) -> None:
    level = [document] if isinstance(document, dict | list) else []
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
    if level:
        raise InputError(_TOO_DEEP)


@lru_cache(maxsize=4096)
def _unquoted(text: str) -> Any:
    if len(text) > _LONGEST_NUMBER or ":" in text:  # PyYAML would read 9:30 as 570, and kubectl doesn't
        return text
    tag = _SCALARS.resolve(yaml.ScalarNode, text, (True, False))
    if tag not in _TYPED_TAGS:
        return text
    try:
        return _SCALARS.yaml_constructors[tag](_SCALARS, yaml.ScalarNode(tag, text))
    except ValueError:
        return text


def _as_typed(text: str) -> str | None:
    return None if text in ("", "~", "null") else text


def reads_as_text(text: str) -> bool:
    """Whether this stays text in YAML without quotes. Other readers, such as kubectl's, type a few more."""
    return isinstance(_unquoted(text), str) and not _TYPED_ELSEWHERE.fullmatch(text)


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _explained(error: yaml.MarkedYAMLError, text: str) -> str:
    """libyaml's own words don't name the characters that look like spaces."""
    if "nesting depth" in str(error.problem):  # some builds stop by themselves, as they look ahead
        return _TOO_DEEP
    if error.problem_mark is None:
        return f"not valid YAML: {error.problem}"
    number = error.problem_mark.line
    *_, above, line = ["", *text.split("\n", number + 1)[: number + 1]]
    problem = error.problem
    if line.lstrip(" ").startswith("\t"):
        problem = "it is indented with a tab; use spaces"
    elif NO_BREAK_SPACE in above + line:
        problem = _NOT_A_SPACE
    for mark, advice in _NOT_YAML.items():
        if line.lstrip().startswith(mark) or text.startswith(mark):
            problem = advice
    return f"not valid YAML at line {number + 1}: {problem}"


class _YamlReader:
    """Builds values straight from libyaml's events.

    That is several times faster than `yaml.load`, which also has no limit on nesting or aliases.
    """

    def __init__(
        self,
        text: str,
        shrink: Callable[[Any], Any] | None = None,
        *,
        verbatim: bool = False,
        unique_keys: bool = False,
    ) -> None:
        self._text = text
        self._shrink = shrink
        self._verbatim = verbatim
        self._unquoted: Callable[[str], Any] = _as_typed if verbatim else _unquoted
        self._unique_to_depth = MAX_DEPTH if unique_keys else 1
        self._next: Any = yaml.CSafeLoader(text.encode(errors="replace")).get_event
        self._anchors: dict[str, Any] = {}
        self._aliased_values = self._aliased_characters = 0

    def documents(self) -> Iterator[Any]:
        try:
            while event := self._next():
                if type(event) is yaml.DocumentStartEvent:
                    document = self._value(self._next(), 1)
                    if document is not None:
                        yield document
        except yaml.MarkedYAMLError as error:
            raise InputError(_explained(error, self._text)) from None
        except yaml.YAMLError:
            raise InputError("not valid YAML: it holds control characters") from None

    def _value(self, event: Any, depth: int) -> Any:
        kind = type(event)
        if kind is yaml.AliasEvent:
            return self._alias(event, depth)
        if kind is yaml.ScalarEvent:
            value = self._unquoted(event.value) if event.implicit[0] else event.value
        elif depth > MAX_DEPTH:
            raise InputError(_TOO_DEEP)
        else:
            value = self._mapping(depth) if kind is yaml.MappingStartEvent else list(self._items(depth))
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self._anchors:
            raise InputError(f"line {_line(event)} uses an alias that is not defined above it")
        self._count_aliased(self._anchors[event.anchor], depth)
        return self._anchors[event.anchor]

    def _count_aliased(self, value: Any, depth: int) -> None:
        self._aliased_values += 1
        if isinstance(value, dict | list):
            if depth > MAX_DEPTH:
                raise InputError(_TOO_DEEP)
            for child in (*value, *value.values()) if isinstance(value, dict) else value:
                self._count_aliased(child, depth + 1)
        elif isinstance(value, Sized):
            self._aliased_characters += len(value)
        if self._aliased_values > MAX_ALIASED_VALUES or self._aliased_characters > MAX_ALIASED_CHARACTERS:
            limits = f"{MAX_ALIASED_VALUES:,} values or {MAX_ALIASED_CHARACTERS // MIB} MiB"
            raise InputError(f"its aliases expand to more than {limits}")

    def _items(self, depth: int) -> Iterator[Any]:
        while type(event := self._next()) is not yaml.SequenceEndEvent:
            yield self._value(event, depth + 1)

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        while type(key := self._next()) is yaml.ScalarEvent:
            if key.value in mapping and depth <= self._unique_to_depth:
                # Two files joined without `---` would otherwise lose the first one without a word.
                hint = "; is a `---` line missing?" if depth == 1 else ""
                raise InputError(f"line {_line(key)} repeats the key {key.value[:40]!r}{hint}")
            if depth == 1 and key.value.startswith(NO_BREAK_SPACE):  # meant as an indent
                raise InputError(f"not valid YAML at line {_line(key)}: {_NOT_A_SPACE}")
            event = self._next()
            if self._verbatim and key.value in mapping:
                if not isinstance(mapping[key.value], Repeated):
                    mapping[key.value] = Repeated([mapping[key.value]])
                mapping[key.value].append(self._value(event, depth + 1))
            elif type(event) is yaml.ScalarEvent and not event.anchor:  # most values: spare them a call
                mapping[key.value] = self._unquoted(event.value) if event.implicit[0] else event.value
            elif (
                depth == 1
                and key.value == "items"
                and type(event) is yaml.SequenceStartEvent
                and self._shrink
            ):
                mapping[key.value] = [self._shrink(item) for item in self._items(depth + 1)]
            else:
                mapping[key.value] = self._value(event, depth + 1)
        if type(key) is not yaml.MappingEndEvent:
            raise InputError(f"line {_line(key)} has a key that is not text; is it a template?")
        if "<<" in mapping:
            merged = mapping.pop("<<")
            for defaults in merged if isinstance(merged, list) else [merged]:
                if not isinstance(defaults, dict):
                    raise InputError(f"a `<<` above line {_line(key)} does not name a mapping")
                mapping |= {name: value for name, value in defaults.items() if name not in mapping}
        return mapping
