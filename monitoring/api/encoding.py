"""JSON in and out. A response may hold msgspec structs, dataclasses and datetimes as they are."""

import re
from collections.abc import Mapping
from typing import IO, Any

import msgspec
from django.utils.functional import Promise
from rest_framework.exceptions import ParseError
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer

MAX_BODY_BYTES = 2 * 1024 * 1024
MAX_DEPTH = 50
_ESCAPES = re.compile(rb"\\u0000|\\.")


class JsonParser(BaseParser):
    media_type = "application/json"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        body = stream.read(MAX_BODY_BYTES + 1)
        if len(body) > MAX_BODY_BYTES:
            raise ParseError(f"The body is larger than {MAX_BODY_BYTES // 2**20} MiB.")
        if rb"\u0000" in _ESCAPES.findall(body):
            raise ParseError("The body holds a NUL character.")  # PostgreSQL can't store one
        try:
            document = msgspec.json.decode(body.decode("utf-8-sig"))
        except (ValueError, RecursionError, msgspec.DecodeError) as error:
            raise ParseError(f"The body is not valid JSON: {error}") from error
        if not isinstance(document, dict):
            raise ParseError("The body must be a JSON object.")
        _limit_depth(document)
        return document


def _limit_depth(document: object) -> None:
    level = [document]
    for _ in range(MAX_DEPTH):
        nested = (
            item.values() if isinstance(item, dict) else item
            for item in level
            if isinstance(item, dict | list)
        )
        level = [member for members in nested for member in members]
    if level:
        raise ParseError(f"The body is nested more than {MAX_DEPTH} levels deep.")


def _as_text(value: object) -> str:
    if isinstance(value, str | Promise):
        return "".join(str(value))  # `str` alone would keep a subclass such as SafeString
    raise NotImplementedError(f"{type(value).__name__} has no JSON form")


class JsonRenderer(BaseRenderer):
    media_type = "application/json"
    format = "json"
    charset = None

    def render(
        self,
        data: Any,
        accepted_media_type: str | None = None,
        renderer_context: Mapping[str, Any] | None = None,
    ) -> bytes:
        return b"" if data is None else msgspec.json.encode(data, enc_hook=_as_text)
