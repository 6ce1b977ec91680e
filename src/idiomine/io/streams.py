"""Reading a text file, or standard input, as validated UTF-8."""

import codecs
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from io import BufferedReader
from typing import cast

from idiomine.errors import IdiomineError, ParameterError
from idiomine.io.compression import decompress_stream
from idiomine.io.paths import STANDARD_INPUT
from idiomine.runtime.validation import StrPath

MAX_LINE_BYTES = 256 << 20
WIDE_ENCODINGS = ("utf-16", "utf-32")  # prefixes of the codec names with code units of several bytes

_UTF16_BYTE_ORDER_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_XML_ENCODING_DECLARATION = re.compile(rb"<\?xml[^>]*encoding=[\"']([\w-]+)")
_UNSUPPORTED_FORMAT_MESSAGES = {
    b"%PDF-": "a PDF file. Export its text first, for example with idiomine extract",
    b"PK\x03\x04": "a zip archive or an office document. Unpack it, or save it as plain text",
    b"\xd0\xcf\x11\xe0": "an office document. Save it as plain text",
    b"{\\rtf": "an RTF document. Save it as plain text",
}


def read_chunks(path: StrPath, encoding: str = "utf-8") -> Iterator[bytes]:
    """Yield the content of a file or "-", compressed or not, as UTF-8 chunks of whole lines.

    Every line, including the last, ends in one \\n. A byte-order mark is removed. An empty file yields nothing.
    """
    file_name = get_display_name(path)
    with open_binary(path) as file:
        yield from align_to_lines(transcode_to_utf8(decompress_stream(file, file_name), file_name, encoding), file_name)


def read_text(path: StrPath, encoding: str = "utf-8") -> str:
    return b"".join(read_chunks(path, encoding)).decode()


def get_display_name(path: StrPath) -> str:
    """Return the name of `path` for messages, without surrogate escapes."""
    name = os.fspath(path)
    return "standard input" if name == STANDARD_INPUT else name.encode(errors="replace").decode()


def open_binary(path: StrPath) -> AbstractContextManager[BufferedReader]:
    if os.fspath(path) == STANDARD_INPUT:
        return nullcontext(cast(BufferedReader, sys.stdin.buffer))
    try:
        return open(path, "rb")
    except FileNotFoundError:
        raise IdiomineError(f"{get_display_name(path)} does not exist. Check the path.") from None
    except OSError as error:
        raise IdiomineError(f"{get_display_name(path)} cannot be read: {error.strerror}.") from error


def get_codec_name(encoding: str) -> str:
    """Validate the parameter `encoding`, and return Python's canonical name for it."""
    try:
        "a".encode(encoding)
    except LookupError, ValueError, TypeError:
        raise ParameterError("encoding", "a text encoding such as utf-8, utf-16, cp1252 or latin-1", encoding) from None
    return codecs.lookup(encoding).name.removesuffix("-sig")


def detect_xml_encoding(prefix: bytes, default: str) -> str:
    """Return the encoding given by a file's byte-order mark or, if `default` is UTF-8, by its XML declaration."""
    if prefix.startswith(_UTF16_BYTE_ORDER_MARKS):
        return "utf-16"
    declaration = _XML_ENCODING_DECLARATION.match(prefix)
    if not declaration or default != "utf-8":
        return default
    try:
        return get_codec_name(encoding := declaration[1].decode())
    except ParameterError:
        raise IdiomineError(f"an XML input declares the unknown encoding {encoding!r}. Correct it.") from None


def transcode_to_utf8(chunks: Iterable[bytes], file_name: str, encoding: str) -> Iterator[bytes]:
    """Yield UTF-8 chunks of whole characters, with line endings normalized to \\n."""
    pending_carriage_return, has_line_feeds = b"", False
    for chunk in _transcode_chunks(chunks, file_name, get_codec_name(encoding)):
        chunk, pending_carriage_return = pending_carriage_return + chunk, b""
        has_line_feeds = has_line_feeds or b"\n" in chunk
        if b"\r" in chunk:
            if chunk.endswith(b"\r"):
                chunk, pending_carriage_return = chunk[:-1], b"\r"
            # In a file with line feeds, a lone carriage return does not end a line: that would misalign parallel files.
            chunk = chunk.replace(b"\r\n" if has_line_feeds else b"\r", b"\n")
        if chunk:
            yield chunk
    if pending_carriage_return:
        yield b"\n"


def align_to_lines(chunks: Iterable[bytes], file_name: str) -> Iterator[bytes]:
    """Move the boundaries between `chunks` so that each ends in \\n."""
    partial_line = bytearray()
    for chunk in chunks:
        if end := chunk.rfind(b"\n") + 1:
            yield b"".join((partial_line, memoryview(chunk)[:end]))
            partial_line.clear()
        partial_line += memoryview(chunk)[end:]
        if len(partial_line) > MAX_LINE_BYTES:
            raise IdiomineError(
                f"{file_name} has a line of over {MAX_LINE_BYTES >> 20} MB. Split it into shorter lines."
            )
    if partial_line:
        yield bytes(partial_line + b"\n")


def _transcode_chunks(chunks: Iterable[bytes], file_name: str, encoding: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)()
    is_first_chunk = True
    try:
        for chunk in chunks:
            if is_first_chunk:
                _check_text_format(chunk, file_name, encoding)
            partial_character = decoder.getstate()[0]
            text = decoder.decode(chunk)
            if encoding != "utf-8":
                chunk = text.encode()
            elif partial_character or decoder.getstate()[0]:
                chunk = (partial_character + chunk).removesuffix(decoder.getstate()[0])
            if b"\0" in chunk:
                raise IdiomineError(
                    f"{file_name} is a binary file, not text. Exclude it, or if it is text, "
                    'set its encoding, such as `encoding="utf-16-le"`.'
                )
            yield chunk.removeprefix(codecs.BOM_UTF8) if is_first_chunk else chunk
            is_first_chunk = is_first_chunk and not chunk
        decoder.decode(b"", final=True)
    except UnicodeError as error:
        raise IdiomineError(_format_decode_error(file_name, encoding, error)) from error


def _check_text_format(prefix: bytes, file_name: str, encoding: str) -> None:
    for magic, message in _UNSUPPORTED_FORMAT_MESSAGES.items():
        if prefix.startswith(magic):
            raise IdiomineError(f"{file_name} is {message}.")
    if prefix[257:263] in (b"ustar\0", b"ustar ") and b"\0" in prefix[:257]:
        raise IdiomineError(f"{file_name} is a tar archive. Unpack it and give the directory.")
    if prefix.startswith(_UTF16_BYTE_ORDER_MARKS) and not encoding.startswith(WIDE_ENCODINGS):
        raise IdiomineError(f'{file_name} is UTF-16 text. Set `encoding="utf-16"`, or save it as UTF-8.')


def _format_decode_error(file_name: str, encoding: str, error: UnicodeError) -> str:
    context = ""
    if isinstance(error, UnicodeDecodeError):
        if encoding == "utf-8" and b"\0" in error.object:
            return f"{file_name} is a binary file, not text. Exclude it, or convert it to plain text."
        if error.reason in ("unexpected end of data", "truncated data") and len(error.object) < 4:
            return f"{file_name} ends inside a {encoding} character. It is truncated, or needs another `encoding`."
        context = f" near {error.object[max(0, error.start - 20) : error.end + 20].decode(encoding, 'replace')!r}"
    return f'{file_name} is not {encoding} text{context}. Set its encoding, such as `encoding="cp1252"`.'
