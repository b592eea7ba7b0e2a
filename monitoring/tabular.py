"""Reads CSV files as people and spreadsheets save them, a block of rows at a time."""

import csv
import gzip
import io
import re
import unicodedata
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple, TextIO

import numpy as np
from numpy.typing import NDArray

from monitoring import archives, cells
from monitoring.errors import InputError, naming

MAX_LINE_CHARACTERS = 2**16
MAX_LINES_ABOVE_HEADER = 50
_BLOCK_CHARACTERS = 2**18
_SEPARATORS = ",;\t|"


class Limits(NamedTuple):
    mebibytes: int = 4096  # of text, once unpacked
    lines: int = 100_000_000


_WIDEST = Limits()


@dataclass
class _Layout:
    name: str
    separator: str
    width: int
    positions: dict[str, int]
    decimal_mark: str = ""  # learnt from the first number that can be read in only one way


@dataclass(frozen=True)
class Rows:
    """Consecutive rows, by column. An optional column that the file lacks reads as empty cells."""

    lines: Sequence[int]
    _columns: dict[str, list[str]]
    _layout: _Layout

    def __len__(self) -> int:
        return len(self.lines)

    def text(self, column: str) -> list[str]:
        raw = self._cells(column)
        clean = {cell: unicodedata.normalize("NFC", cell.strip()) for cell in set(raw)}
        if all(cell == cleaned for cell, cleaned in clean.items()):
            return raw
        return [clean[cell] for cell in raw]

    def numbers(self, column: str) -> NDArray[np.float64]:
        """Finite numbers, with NaN for a cell that is empty or says that it has no value."""
        raw = self._cells(column)
        mark = self._decimal_mark(column)
        try:
            values = np.array(raw, dtype=np.float64)
        except ValueError:
            pass
        else:
            if not np.isinf(values).any() and (mark == "." or "." not in "".join(raw)):
                return values
        return self._convert(column, lambda cell: cells.number(cell, mark))

    def times(self, column: str) -> NDArray[np.float64]:
        """Seconds since 1970. No cell may be empty."""
        try:
            values = np.array(self._cells(column), dtype=np.float64)
        except ValueError:
            pass
        else:
            if ((values >= cells.EARLIEST) & (values < cells.LATEST)).all():
                return values
        mark = self._decimal_mark(column)
        return self._convert(column, lambda cell: cells.time(cell, mark))

    def error(self, row: int, column: str, cause: str) -> InputError:
        """An error about one cell. `cause` continues the sentence, as in "is negative"."""
        cell = self._cells(column)[row].strip()
        return InputError(f"{self._layout.name}, line {self.lines[row]}: {column} {cell[:60]!r} {cause}")

    def _cells(self, column: str) -> list[str]:
        return self._columns.get(column) or [""] * len(self)

    def _convert(self, column: str, convert: Callable[[str], float]) -> NDArray[np.float64]:
        raw = self._cells(column)
        converted = {}
        for cell in dict.fromkeys(raw):
            try:
                converted[cell] = convert(cell)
            except ValueError as cause:
                raise self.error(raw.index(cell), column, str(cause)) from None
        return np.array([converted[cell] for cell in raw], dtype=np.float64)

    def _decimal_mark(self, column: str) -> str:
        layout = self._layout
        joined = "".join(self._cells(column))
        if not layout.decimal_mark and ("," in joined or "." in joined):
            # The column's own cells go first: another column may hold text such as a version.
            evidence = (cell for raw in (self._cells(column), *self._columns.values()) for cell in raw)
            layout.decimal_mark = next(filter(None, map(cells.decimal_mark, evidence)), "")
        if not layout.decimal_mark and layout.separator == "," and "," not in joined:
            return "."
        return layout.decimal_mark


def read_rows(
    source: Path | IO[bytes],
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    name: str = "",
    limits: Limits = _WIDEST,
) -> Iterator[Rows]:
    """Yield the rows of a UTF-8 CSV file, gzipped or not. Errors call it `name`, or else by its path."""
    name = name or str(source)
    with naming(name), _opened(source) as (text, packed):
        layout, lines_read = _header(text, name, required, optional)
        size, found = 0, False
        while block := _block(text):
            size += len(block)
            lines_before, lines_read = lines_read, lines_read + block.count("\n")
            if packed.seekable():
                archives.check_expansion(packed.tell(), size)
            if size > limits.mebibytes * 2**20 or lines_read > limits.lines:
                raise InputError(
                    f"larger than the limit of {limits.mebibytes:,} MiB or {limits.lines:,} lines"
                )
            if (nul := block.find("\0")) >= 0:  # PostgreSQL can't store one
                line = lines_before + block.count("\n", 0, nul) + 1
                raise InputError(f"line {line} holds a NUL character")
            if block.isspace():
                continue
            if rows := _split_plain(block, layout, lines_before) or _split_any(block, layout, lines_before):
                found = True
                yield rows
        if not found:
            raise InputError("there are no rows under the header")


def has_columns(content: bytes, columns: Sequence[str]) -> bool:
    with suppress(InputError), _opened(io.BytesIO(content)) as (text, _):
        return bool(_header(text, "", columns, ()))
    return False


@contextmanager
def _opened(source: Path | IO[bytes]) -> Iterator[tuple[TextIO, IO[bytes]]]:
    """The text, and the bytes that it comes from."""
    try:
        with source.open("rb") if isinstance(source, Path) else nullcontext(source) as stream:
            packed = io.BufferedReader(stream)  # type: ignore[type-var]
            start = packed.peek(4)
            if start.startswith(b"PK\x03\x04"):
                raise InputError("a workbook or a zip archive; save it as CSV UTF-8")
            content = gzip.GzipFile(fileobj=packed) if start.startswith(archives.GZIP_MARK) else packed
            yield io.TextIOWrapper(content, encoding="utf-8-sig"), packed
    except UnicodeDecodeError:
        raise InputError("not UTF-8 text; save it as CSV UTF-8") from None
    except (OSError, EOFError, zlib.error, csv.Error) as error:
        raise InputError(getattr(error, "strerror", None) or error) from None


def _key(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading.casefold())


def _header(text: TextIO, name: str, required: Sequence[str], optional: Sequence[str]) -> tuple[_Layout, int]:
    fewest_missing = list(required)
    for number in range(1, MAX_LINES_ABOVE_HEADER + 2):
        line = _line(text)
        if not line and number == 1:
            raise InputError("the file is empty")
        for separator in _SEPARATORS:
            keys = [
                _key(cell) for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            ]
            missing = [column for column in required if _key(column) not in keys]
            fewest_missing = min(fewest_missing, missing, key=len)
            if missing:
                continue
            positions = {c: keys.index(_key(c)) for c in (*required, *optional) if _key(c) in keys}
            if repeated := [column for column in positions if keys.count(_key(column)) > 1]:
                raise InputError(f"{name}, line {number}: the column {repeated[0]} appears twice")
            return _Layout(name, separator, len(keys), positions), number
    raise InputError(f"the header lacks {', '.join(fewest_missing)}; it needs {', '.join(required)}")


def _line(text: TextIO) -> str:
    line = text.readline(MAX_LINE_CHARACTERS)
    if len(line) == MAX_LINE_CHARACTERS:
        raise InputError(f"a line is longer than {MAX_LINE_CHARACTERS:,} characters")
    return line


def _block(text: TextIO) -> str:
    """Whole lines, going on past a line break inside a quoted cell."""
    lines = [text.read(_BLOCK_CHARACTERS) + _line(text)]
    quotes, extra = lines[0].count('"'), 0
    while quotes % 2 and extra < MAX_LINE_CHARACTERS and (line := _line(text)):
        lines.append(line)
        quotes += line.count('"')
        extra += len(line)
    block = "".join(lines)
    return block if not block or block.endswith("\n") else block + "\n"


def _split_plain(block: str, layout: _Layout, lines_read: int) -> Rows | None:
    """Three times as fast as the csv module, for a block with no quotes and no short or empty row."""
    if '"' in block:
        return None
    separator, step, count = layout.separator, layout.width + 1, block.count("\n")
    flat = block.replace("\n", f"{separator}\n{separator}").split(separator)[:-1]
    if len(flat) != count * step or flat[layout.width :: step].count("\n") != count:
        return None
    if not all(map(str.strip, flat[min(layout.positions.values()) :: step])):
        return None
    columns = {column: flat[position::step] for column, position in layout.positions.items()}
    return Rows(range(lines_read + 1, lines_read + 1 + count), columns, layout)


def _split_any(block: str, layout: _Layout, lines_read: int) -> Rows:
    reader = csv.reader(io.StringIO(block), delimiter=layout.separator, skipinitialspace=True)
    needed = max(layout.positions.values()) + 1
    lines, rows = [], []
    for row in reader:
        if not "".join(row).strip():
            continue
        line = lines_read + reader.line_num
        if len(row) < needed or "".join(row[layout.width :]).strip():
            found = f"{len(row)} cells" if len(row) > 1 else f"only {row[0][:40]!r}"
            raise InputError(f"{layout.name}, line {line}: {found}, but the header has {layout.width} cells")
        lines.append(line)
        rows.append(row)
    columns = {column: [row[position] for row in rows] for column, position in layout.positions.items()}
    return Rows(lines, columns, layout)
