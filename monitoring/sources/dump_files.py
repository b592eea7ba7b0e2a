"""Finds the files of a dump in folders, archives and standard input. Nothing is extracted to disk."""

import gzip
import io
import os
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from monitoring.errors import InputError
from monitoring.kube.resources import GIB, MIB

MAX_FILE_BYTES = 2 * GIB
MAX_FILES = 500_000
MAX_EXPANSION = 500  # real dumps shrink to between a 10th and a 100th
ALWAYS_EXPANDS_TO = 64 * MIB

_DOCUMENT_SUFFIXES = (".json", ".yaml", ".yml")
_TAR_MARK, _TAR_MARK_AT = b"ustar", 257


class DumpFile(NamedTuple):
    name: str
    data: bytes | None  # None for a file that was passed over unread
    named: bool = False  # asked for by name, so it is an error if it holds no objects


def files_in(path: str, name: str) -> Iterator[DumpFile]:
    """`name` is what messages call `path`."""
    try:
        files = _folder(Path(path)) if os.path.isdir(path) and path != "-" else _file_or_archive(path, name)
        for count, file in enumerate(files, 1):
            if count > MAX_FILES:
                raise InputError(f"{name}: more than the limit of {MAX_FILES:,} files")
            yield file
    except (gzip.BadGzipFile, tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError):
        raise InputError(f"{name}: the archive is damaged or cut short") from None
    except OSError as error:
        culprit = name if error.filename in (None, path) else error.filename
        raise InputError(f"{culprit}: {error.strerror or 'cannot be read'}") from None


def _is_document(name: str) -> bool:
    path = PurePosixPath(name)
    return path.suffix.lower() in _DOCUMENT_SUFFIXES and not path.name.startswith("._")


def _read(stream: IO[bytes] | gzip.GzipFile, name: str, limit: int) -> bytes:
    data = io.BytesIO()
    while chunk := stream.read(4 * MIB):
        data.write(chunk)
        _check_size(data.tell(), name, limit)
    return data.getvalue()


def _check_size(size: int, name: str, limit: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{name}: larger than the limit of {MAX_FILE_BYTES / GIB:g} GiB for one file")
    if size > limit:
        raise _expands_too_far(name)


def _expands_too_far(name: str) -> InputError:
    return InputError(f"{name}: the archive expands to more than {MAX_EXPANSION} times its size")


def _folder(folder: Path) -> Iterator[DumpFile]:
    def fail(error: OSError) -> None:
        raise error

    for parent, folders, names in os.walk(folder, onerror=fail):
        folders[:] = sorted(name for name in folders if name != ".git")
        for path in sorted(Path(parent, name) for name in names):
            if _is_document(path.name) and path.is_file():
                _check_size(path.stat().st_size, str(path), MAX_FILE_BYTES)
                yield DumpFile(str(path), path.read_bytes())
            else:
                yield DumpFile(str(path), None)


def _file_or_archive(path: str, name: str) -> Iterator[DumpFile]:
    """Told apart by content, since standard input and uploads have no name to go by."""
    with sys.stdin.buffer if path == "-" else open(path, "rb") as source:
        stream = source if source.seekable() else io.BytesIO(_read(source, name, MAX_FILE_BYTES))
        size = stream.seek(0, os.SEEK_END)
        limit = max(size * MAX_EXPANSION, ALWAYS_EXPANDS_TO)
        if _starts_with(stream, b"PK"):
            yield from _zip(stream, name, limit)
            return
        content = gzip.GzipFile(fileobj=stream) if _starts_with(stream, b"\x1f\x8b") else stream
        if _starts_with(content, _TAR_MARK, _TAR_MARK_AT):
            yield from _tar(content, name, limit)
        else:
            _check_size(size, name, limit)
            yield DumpFile(name, _read(content, name, limit), named=True)


def _starts_with(stream: IO[bytes] | gzip.GzipFile, mark: bytes, offset: int = 0) -> bool:
    stream.seek(0)
    start = stream.read(offset + len(mark))
    stream.seek(0)
    return start[offset:] == mark


def _tar(stream: IO[bytes] | gzip.GzipFile, name: str, limit: int) -> Iterator[DumpFile]:
    with tarfile.open(fileobj=stream, mode="r:") as archive:
        for member in archive:
            inner = f"{name}/{member.name}"
            if member.offset_data + member.size > limit:
                raise _expands_too_far(name)
            if member.isfile() and _is_document(member.name) and (content := archive.extractfile(member)):
                _check_size(member.size, inner, limit)
                yield DumpFile(inner, content.read())
            elif not member.isdir():
                yield DumpFile(inner, None)
    # The checksum is at the very end, and is all that shows damage between two members.
    while stream.read(MIB):
        if stream.tell() > limit:
            raise _expands_too_far(name)


def _zip(stream: IO[bytes], name: str, limit: int) -> Iterator[DumpFile]:
    with zipfile.ZipFile(stream) as archive:
        members = sorted((m for m in archive.infolist() if not m.is_dir()), key=lambda m: m.filename)
        if sum(member.file_size for member in members if _is_document(member.filename)) > limit:
            raise _expands_too_far(name)
        for member in members:
            inner = f"{name}/{member.filename}"
            if not _is_document(member.filename):
                yield DumpFile(inner, None)
                continue
            if member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise InputError(f"{inner}: encrypted or unusually compressed; unpack the archive first")
            _check_size(member.file_size, inner, limit)
            with archive.open(member) as content:
                yield DumpFile(inner, _read(content, inner, limit))
