"""Extraction of zip and tar archives into the spool. Member names are only displayed; they never become paths."""

import stat
import tarfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from idiomine.errors import CorruptFileError, IdiomineError
from idiomine.io.compression import CHUNK_BYTES
from idiomine.io.directories import is_hidden_name
from idiomine.io.own_outputs import find_output_directories
from idiomine.io.streams import get_display_name
from idiomine.readers.spool import Spool
from idiomine.runtime.progress import logger

MAX_EXPANDED_BYTES = 256 << 30
MAX_COMPRESSION_RATIO = 100
MIN_BYTES_FOR_RATIO_CHECK = 256 << 20
MAX_MEMBER_COUNT = 1_000_000
MAX_NESTING_DEPTH = 5

_ZIP_ENCRYPTION_FLAG = 1


class ExpansionBudget:
    """The limits on what one input expands to, which all the archives nested in it share."""

    def __init__(self, file_name: str, file_size: int) -> None:
        self._file_name = file_name
        self._max_bytes = min(MAX_EXPANDED_BYTES, max(MIN_BYTES_FOR_RATIO_CHECK, MAX_COMPRESSION_RATIO * file_size))
        self._byte_count = self._member_count = 0

    def add_bytes(self, byte_count: int) -> None:
        self._byte_count += byte_count
        if self._byte_count > self._max_bytes:
            raise self._create_error(
                f"expands to over {self._max_bytes >> 20:,} MB. The limit is {MAX_EXPANDED_BYTES >> 30} GB, or "
                f"{MIN_BYTES_FOR_RATIO_CHECK >> 20} MB at a compression ratio over {MAX_COMPRESSION_RATIO}"
            )

    def count_chunks(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self.add_bytes(len(chunk))
            yield chunk

    def add_member(self) -> None:
        self._member_count += 1
        if self._member_count > MAX_MEMBER_COUNT:
            raise self._create_error(f"has over {MAX_MEMBER_COUNT:,} members, which is the limit")

    def check_depth(self, depth: int) -> None:
        if depth > MAX_NESTING_DEPTH:
            raise self._create_error(f"has archives nested over {MAX_NESTING_DEPTH} levels deep, which is the limit")

    def _create_error(self, reason: str) -> IdiomineError:
        return IdiomineError(f"{self._file_name} {reason}. If you trust it, unpack it and give the directory.")


class _Member(NamedTuple):
    name: str
    size: int
    open_content: Callable[[], IO[bytes] | None]
    is_link: bool
    is_encrypted: bool = False


def extract_archive(
    path: Path, file_name: str, is_zip: bool, spool: Spool, budget: ExpansionBudget
) -> list[tuple[str, Path]]:
    """Return the display name and the copy of each member, in the order and selection of `list_files`."""
    with _convert_errors(file_name), zipfile.ZipFile(path) if is_zip else tarfile.open(path, "r:") as archive:
        if isinstance(archive, zipfile.ZipFile):
            members = _select_members(_list_zip_members(archive, budget), file_name)
        else:
            members = _select_members(_list_tar_members(archive, budget), file_name)
            _check_tar_end(path, archive.offset)
        if any(member.is_encrypted for _, member in members):
            raise IdiomineError(f"{file_name} is encrypted. Unpack it with its password, and give the directory.")
        budget.add_bytes(sum(member.size for _, member in members))
        return [
            (get_display_name(f"{file_name}/{member_path}"), spool.write_file(_read_member(member, file_name)))
            for member_path, member in members
        ]


@contextmanager
def _convert_errors(file_name: str) -> Iterator[None]:
    try:
        yield
    except IdiomineError, MemoryError:
        raise
    except NotImplementedError as error:
        raise IdiomineError(f"{file_name} cannot be unpacked ({error}). Unpack it and give the directory.") from error
    except Exception as error:  # each compression library defines a different exception class
        reason = "its zip directory is missing" if "not a zip file" in str(error) else str(error) or "unexpected end"
        raise CorruptFileError(file_name, reason) from error


def _list_zip_members(archive: zipfile.ZipFile, budget: ExpansionBudget) -> Iterator[_Member]:
    for info in archive.infolist():
        budget.add_member()
        if not info.filename.endswith(("/", "\\")):
            is_link, is_encrypted = stat.S_ISLNK(info.external_attr >> 16), bool(info.flag_bits & _ZIP_ENCRYPTION_FLAG)
            yield _Member(info.filename, info.file_size, partial(archive.open, info), is_link, is_encrypted)


def _list_tar_members(archive: tarfile.TarFile, budget: ExpansionBudget) -> Iterator[_Member]:
    for info in archive:
        budget.add_member()
        if info.isfile() or info.issym() or info.islnk():
            yield _Member(info.name, max(info.size, 0), partial(archive.extractfile, info), not info.isfile())


def _check_tar_end(path: Path, end_offset: int) -> None:
    """`tarfile` treats a missing or corrupt header after the first as the end of the archive."""
    with path.open("rb") as file:
        file.seek(end_offset)
        padding = file.read(CHUNK_BYTES)
    if len(padding) < tarfile.BLOCKSIZE or padding.strip(b"\0"):
        raise tarfile.ReadError("its last member is not followed by the end-of-archive marker")


def _select_members(members: Iterable[_Member], file_name: str) -> list[tuple[PurePosixPath, _Member]]:
    files, link_names = [], []
    for member in members:
        parts = [part for part in member.name.replace("\\", "/").split("/") if part not in ("", ".", "..")]
        if any(map(is_hidden_name, parts)):
            continue
        if member.is_link:
            link_names.append(get_display_name(f"{file_name}/{'/'.join(parts)}"))
        else:
            files.append((PurePosixPath(*parts), member))
    if link_names:
        logger.warning("Skipped %d link(s), such as %s.", len(link_names), link_names[0])
    for directory in sorted(find_output_directories([path for path, _ in files])):
        logger.warning("Skipped %s, which idiomine wrote.", get_display_name(f"{file_name}/{directory}"))
        files = [(path, member) for path, member in files if not path.is_relative_to(directory)]
    return sorted(files, key=lambda file: file[0].parts)


def _read_member(member: _Member, file_name: str) -> Iterator[bytes]:
    """Both libraries stop at the declared size, which the budget has counted."""
    with _convert_errors(file_name):
        file = member.open_content()
        assert file
        with file:
            yield from iter(partial(file.read, CHUNK_BYTES), b"")
