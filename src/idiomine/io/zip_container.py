"""Checked reading of the zip container of DOCX, ODT, EPUB and XLSX files."""

lazy import zipfile
lazy import zlib

from idiomine.errors import CorruptFileError, IdiomineError

MAX_CONTENT_BYTES = 1 << 30  # of the markup in one file; images are not read
MAX_COMPRESSION_RATIO = 200
MIN_BYTES_FOR_RATIO_CHECK = 32 << 20

ZIP_MAGIC = b"PK\x03\x04"
COMPOUND_FILE_MAGIC = b"\xd0\xcf\x11\xe0"  # an Office 97-2003 file, or an encrypted later one


def get_zip_errors() -> tuple[type[Exception], ...]:
    """Return the exception classes that `zipfile` raises for a corrupt container."""
    return zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, ValueError


def read_zip_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, file_name: str) -> bytes:
    """Return the content of `member`, whose declared size has passed `check_byte_count`."""
    if member.flag_bits & 1:
        raise create_password_error(file_name)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise CorruptFileError(file_name, f"{member.filename!r} has the compression method {member.compress_type}")
    try:
        with archive.open(member) as file:
            return file.read(member.file_size + 1)  # an explicit size bounds the memory if the header is false
    except get_zip_errors() as error:
        raise CorruptFileError(file_name, error) from error


def check_byte_count(byte_count: int, file_name: str, compressed_byte_count: int = MAX_CONTENT_BYTES) -> None:
    max_bytes = max(MIN_BYTES_FOR_RATIO_CHECK, MAX_COMPRESSION_RATIO * compressed_byte_count)
    if byte_count > min(max_bytes, MAX_CONTENT_BYTES):
        raise IdiomineError(
            f"{file_name} expands to at least {byte_count >> 20:,} MB, and may be a zip bomb. The limit is "
            f"{MAX_CONTENT_BYTES >> 20:,} MB, or {MIN_BYTES_FOR_RATIO_CHECK >> 20} MB at a compression ratio over "
            f"{MAX_COMPRESSION_RATIO}. Split it, or save it as plain text or CSV."
        )


def create_password_error(file_name: str) -> IdiomineError:
    return IdiomineError(f"{file_name} is password-protected. Save a copy without the password.")
