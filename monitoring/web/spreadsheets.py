"""CSV downloads."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
ROWS_PER_CHUNK = 500


def _cell(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds")
    if isinstance(value, list | tuple):
        value = "; ".join(map(str, value))
    # A spreadsheet would run a name such as =cmd|... as a formula.
    return f"'{value}" if isinstance(value, str) and value.lstrip(" ").startswith(FORMULA_STARTS) else value


def _chunks(rows: Iterator[Sequence[object]]) -> Iterator[str]:
    while chunk := list(islice(rows, ROWS_PER_CHUNK)):
        text = io.StringIO()
        csv.writer(text).writerows(map(_cell, row) for row in chunk)
        yield text.getvalue()


def csv_response(filename: str, rows: Iterable[Sequence[object]]) -> StreamingHttpResponse:
    """`rows` begins with the header. None is an empty cell."""
    disposition = content_disposition_header(True, filename) or ""
    return StreamingHttpResponse(
        _chunks(iter(rows)), "text/csv; charset=utf-8", headers={"Content-Disposition": disposition}
    )
