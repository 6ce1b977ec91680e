"""The zip container of DOCX, ODT and EPUB files, with limits on the size of its members."""

import posixpath
import unicodedata
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import unquote

from lxml import etree

from idiomine.errors import CorruptFileError, IdiomineError
from idiomine.io.streams import open_binary
from idiomine.io.zip_container import (
    COMPOUND_FILE_MAGIC,
    check_byte_count,
    get_zip_errors,
    read_zip_member,
)
from idiomine.readers.source import Source

type Element = etree._Element


class Package:
    """An open container. Member names are compared without regard to case or Unicode normalization."""

    def __init__(self, archive: zipfile.ZipFile, file_name: str, format_name: str) -> None:
        self.file_name = file_name
        self._archive = archive
        self._format_name = format_name
        self._members = {_normalize_name(member.filename): member for member in archive.infolist()}
        self._byte_count = self._compressed_byte_count = 0

    def __contains__(self, name: str) -> bool:
        return _normalize_name(name) in self._members

    def read_member(self, name: str) -> bytes:
        if name not in self:
            raise IdiomineError(
                f"{self.file_name} is not a complete {self._format_name} file: it has no {name!r}. "
                "Check that its extension matches its format, or save it again."
            )
        member = self._members[_normalize_name(name)]
        self._byte_count += member.file_size
        self._compressed_byte_count += member.compress_size
        check_byte_count(self._byte_count, self.file_name, self._compressed_byte_count)
        return read_zip_member(self._archive, member, self.file_name)

    def parse_member(self, name: str) -> Element:
        return parse_tree(self.read_member(name), self.file_name)


@contextmanager
def open_package(source: Source, format_name: str) -> Iterator[Package]:
    with open_binary(source.path) as file:
        magic = file.read(len(COMPOUND_FILE_MAGIC))
        if magic == COMPOUND_FILE_MAGIC:
            raise IdiomineError(
                f"{source.name} is password-protected, or is in the binary format of Office 97-2003. "
                f"Save it as {format_name} without a password."
            )
        try:
            archive = zipfile.ZipFile(file)
        except get_zip_errors() as error:
            if magic[:2] in (b"PK", b"P", b""):
                raise CorruptFileError(source.name, "its zip directory is missing or invalid") from error
            raise IdiomineError(
                f"{source.name} is not in {format_name} format: it is not a zip container. "
                "Check that its extension matches its format."
            ) from error
        with archive:
            yield Package(archive, source.name, format_name)


def parse_tree(content: bytes, file_name: str) -> Element:
    parser = etree.XMLParser(huge_tree=True, remove_comments=True, remove_pis=True, collect_ids=False)
    try:
        return etree.fromstring(content, parser)
    except etree.XMLSyntaxError as error:
        if "depth" in error.msg:
            raise create_depth_error(file_name, 2048) from error  # libxml2's limit with `huge_tree`
        raise CorruptFileError(file_name, f"invalid XML: {error.msg}") from error


def resolve_reference(base_name: str, reference: str) -> str:
    """Return the name of the member to which the relative URL `reference` in the member `base_name` points."""
    path = unquote(reference.partition("#")[0])
    return _normalize_name(posixpath.join(posixpath.dirname(base_name), path) if path else base_name)


def create_depth_error(file_name: str, max_depth: int) -> IdiomineError:
    return IdiomineError(f"{file_name} is nested over {max_depth:,} levels deep. Save it as plain text.")


def _normalize_name(name: str) -> str:
    return unicodedata.normalize("NFC", posixpath.normpath(name.replace("\\", "/")).lstrip("/")).lower()
