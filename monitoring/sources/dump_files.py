"""Finds the files of a dump in folders, archives and standard input. Nothing is extracted to disk."""

import gzip
import io
import os
import sys
import tarfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from monitoring import archives
from monitoring.errors import InputError, naming
from monitoring.kube.resources import GIB, MIB

MAX_FILE_BYTES = 2 * GIB

_DOCUMENT_SUFFIXES = (".json", ".yaml", ".yml")
_TAR_MARK, _TAR_MARK_AT = b"ustar", 257
_OTHER_ARCHIVES = {b"BZh": "bzip2", b"\xfd7zXZ": "xz", b"(\xb5/\xfd": "zstd", b"7z\xbc": "7z", b"Rar!": "RAR"}

_Content = IO[bytes] | gzip.GzipFile


class DumpFile(NamedTuple):
    name: str
    data: bytes | None  # None for a file that was passed over unread
    named: bool = False  # asked for by name, so it is an error if it holds no objects


def files_in(path: str, name: str) -> Iterator[DumpFile]:
    """`name` is what messages call `path`."""
    with naming(name):
        try:
            is_folder = os.path.isdir(path) and path != "-"
            yield from _folder(Path(path)) if is_folder else _file_or_archive(path, name)
        except InputError:
            raise
        except archives.DAMAGE:
            raise InputError("the archive is damaged or cut short") from None
        except OSError as error:
            culprit = "" if error.filename in (None, path) else f"{error.filename}: "
            raise InputError(culprit + (error.strerror or "cannot be read")) from None


def _is_document(name: str) -> bool:
    path = PurePosixPath(name)
    return path.suffix.lower() in _DOCUMENT_SUFFIXES and not path.name.startswith("._")


def _check_size(size: int, what: str = "it") -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{what} is larger than the limit of {MAX_FILE_BYTES / GIB:g} GiB for one file")


def _folder(folder: Path) -> Iterator[DumpFile]:
    def fail(error: OSError) -> None:
        raise error

    count = 0
    for parent, folders, names in os.walk(folder, onerror=fail):
        folders[:] = sorted(name for name in folders if name != ".git")
        archives.check_file_count(count := count + len(names))
        for path in sorted(Path(parent, name) for name in names):
            if _is_document(path.name) and path.is_file():
                _check_size(path.stat().st_size, str(path.relative_to(folder)))
                yield DumpFile(str(path), path.read_bytes())
            else:
                yield DumpFile(str(path), None)


def _file_or_archive(path: str, name: str) -> Iterator[DumpFile]:
    """Told apart by content, since standard input and uploads have no name to go by."""
    with sys.stdin.buffer if path == "-" else open(path, "rb") as source:
        stream = source if source.seekable() else _kept_in_memory(source)
        packed_size = size = stream.seek(0, os.SEEK_END)
        if _starts_with(stream, b"PK"):
            yield from _zip(stream, name, size)
            return
        for mark, form in _OTHER_ARCHIVES.items():
            if _starts_with(stream, mark):
                raise InputError(f"{form} archives are not read; unpack it, or use .tar.gz or .zip")
        content: _Content = stream
        if _starts_with(stream, archives.GZIP_MARK):
            content = gzip.GzipFile(fileobj=stream)
            size = _unpacked_size(content, stream)
        if _starts_with(content, _TAR_MARK, _TAR_MARK_AT):
            yield from _tar(content, name, packed_size)
        elif _starts_with(content, b"PK") or _starts_with(content, archives.GZIP_MARK):
            raise InputError("an archive inside another is not read; unpack the outer one first")
        else:
            _check_size(size)
            yield DumpFile(name, content.read(size), named=True)


def _kept_in_memory(pipe: IO[bytes]) -> IO[bytes]:
    kept = io.BytesIO()
    while chunk := pipe.read(4 * MIB):
        _check_size(kept.tell() + len(chunk))
        kept.write(chunk)
    return kept


def _unpacked_size(content: gzip.GzipFile, packed: IO[bytes]) -> int:
    """A pass that keeps nothing. It also reaches the checksum, which alone shows damage between members."""
    while content.read(MIB):
        archives.check_expansion(packed.tell(), content.tell())
    return content.tell()


def _starts_with(stream: _Content, mark: bytes, offset: int = 0) -> bool:
    stream.seek(0)
    start = stream.read(offset + len(mark))
    stream.seek(0)
    return start[offset:] == mark


def _tar(stream: _Content, name: str, packed_size: int) -> Iterator[DumpFile]:
    declared = 0  # a sparse member takes no room in the stream
    with tarfile.open(fileobj=stream, mode="r:") as archive:
        for count, member in enumerate(archive, 1):
            archives.check_file_count(count)
            inner = f"{name}/{member.name}"
            if member.isfile() and _is_document(member.name) and (content := archive.extractfile(member)):
                _check_size(member.size, member.name)
                archives.check_expansion(packed_size, declared := declared + member.size)
                yield DumpFile(inner, content.read())
            elif not member.isdir():
                yield DumpFile(inner, None)
        # tarfile takes a damaged or missing header for the end, which would leave out the rest unnoticed.
        stream.seek(archive.offset)
        if stream.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise EOFError


def _zip(stream: IO[bytes], name: str, size: int) -> Iterator[DumpFile]:
    with archives.open_zip(stream) as archive:
        members = [member for member in archive.infolist() if not member.filename.endswith("/")]
        documents = [member for member in members if _is_document(member.filename)]
        for member in documents:
            _check_size(member.file_size, member.filename)
        archives.check_members(documents, size)
        for member in sorted(members, key=lambda member: member.filename):
            data = None
            if _is_document(member.filename):
                with archive.open(member) as content:
                    data = content.read(member.file_size + 1)  # without a size, it would unpack all there is
            yield DumpFile(f"{name}/{member.filename}", data)
