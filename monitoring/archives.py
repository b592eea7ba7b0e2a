"""The limits that every compressed file is held to. The caller adds the file's name to an error."""

import gzip
import tarfile
import zipfile
import zlib
from typing import IO

from monitoring.errors import InputError
from monitoring.kube.resources import MIB

MAX_FILES = 200_000
MAX_EXPANSION = 500  # real files shrink to between a 10th and a 100th
ALWAYS_EXPANDS_TO = 64 * MIB

GZIP_MARK = b"\x1f\x8b"
# What the standard library raises for a damaged archive.
DAMAGE = (
    *(gzip.BadGzipFile, tarfile.TarError, zipfile.BadZipFile, zlib.error),
    *(EOFError, NotImplementedError, OverflowError, RecursionError, ValueError),
)
_ZIP_ENTRY_MARK = b"PK\x01\x02"


def check_expansion(packed_bytes: int, unpacked_bytes: int) -> None:
    if unpacked_bytes > max(packed_bytes * MAX_EXPANSION, ALWAYS_EXPANDS_TO):
        raise InputError(f"the archive expands to more than {MAX_EXPANSION} times its size")


def check_file_count(count: int) -> None:
    if count > MAX_FILES:
        raise InputError(f"more than the limit of {MAX_FILES:,} files")


def open_zip(stream: IO[bytes]) -> zipfile.ZipFile:
    """Counts the entries first, since opening makes an object of each, whatever number the file declares."""
    stream.seek(0)
    check_file_count(sum(chunk.count(_ZIP_ENTRY_MARK) for chunk in iter(lambda: stream.read(MIB), b"")))
    return zipfile.ZipFile(stream)


def check_members(members: list[zipfile.ZipInfo], archive_bytes: int) -> None:
    """No member is ever read past the size that it declares."""
    check_expansion(archive_bytes, sum(member.file_size for member in members))
    for member in members:
        check_expansion(member.compress_size, member.file_size)
        if member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(
                f"{member.filename} is encrypted or unusually compressed; unpack the archive first"
            )
