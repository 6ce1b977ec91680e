"""Assembly of the report. It has no script and loads nothing, and its security policy allows only its own styles."""

import base64
import hashlib
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import IO

import numpy as np

from idiomine.matching.writers.chunks import TaggedChunk
from idiomine.matching.writers.report.escaping import escape_text
from idiomine.matching.writers.report.summary import SummaryTable, format_count
from idiomine.matching.writers.report.text import TextFormatter
from idiomine.text.tokenizer import KIND_SHIFT, WORD
from idiomine.version import __version__

_STYLESHEET_PATH = Path(__file__).with_name("report.css")
_COPY_BUFFER_BYTES = 1 << 20
_HEAD = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="generator" content="idiomine {version}">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>{stylesheet}</style>
</head>
<body>
<header>
<h1>{title}</h1>
<p class="totals">{totals}</p>
{navigation}
</header>
<main>
"""
_NAVIGATION = '<nav><a href="#summary">Summary</a> <a href="#text">Text</a></nav>'


class HtmlReport:
    """Collects tagged chunks in order, and renders them as one page.

    The summary precedes the text, so the text's markup is kept in `spool`, an empty file such as a temporary file or a
    BytesIO. If `spool` is None, the page has only the summary.
    """

    def __init__(self, spool: IO[bytes] | None) -> None:
        self._spool = spool
        self._summary = SummaryTable()
        self._text_formatter = TextFormatter()
        self._first_file_name = ""
        self._file_count = 0
        self._word_count = 0

    def add_chunk(self, tagged_chunk: TaggedChunk) -> None:
        chunk, markup = tagged_chunk.chunk, ""
        if chunk.starts_file:
            # The empty `lang` means unknown, so that the text does not inherit the page's English.
            markup = "</article>\n" * bool(self._file_count) + '<article lang="">\n'
            markup += f"<h2>{escape_text(chunk.block.source)}</h2>\n"
            self._text_formatter = TextFormatter()
            self._first_file_name = self._first_file_name or chunk.block.source
            self._file_count += 1
        self._word_count += int(np.count_nonzero(tagged_chunk.result.tokens.flags >> KIND_SHIFT == WORD))
        occurrences = self._summary.add_matches(tagged_chunk)
        if self._spool is not None:
            self._spool.write(_encode_markup(markup + self._text_formatter.format_chunk(tagged_chunk, occurrences)))

    def render_page(self) -> Iterator[bytes]:
        """Yield the page in chunks of UTF-8."""
        yield _encode_markup(self._format_head())
        yield b'<section id="summary">\n<h2>Summary</h2>\n'
        if len(self._summary):
            yield from map(_encode_markup, self._summary.format_table(self._spool is not None, self._file_count > 1))
        else:
            yield b"<p>No expression was found.</p>\n"
        yield b"</section>\n"
        if self._spool is not None:
            yield b'<section id="text">\n'
            self._spool.seek(0)
            while content := self._spool.read(_COPY_BUFFER_BYTES):
                yield content
            yield b"</article>\n" * bool(self._file_count) + b"</section>\n"
        yield f"</main>\n<footer>Made with idiomine {__version__}</footer>\n</body>\n</html>\n".encode()

    def _format_head(self) -> str:
        stylesheet = _STYLESHEET_PATH.read_text(encoding="utf-8")
        digest = base64.b64encode(hashlib.sha256(stylesheet.encode()).digest()).decode()
        subject = PurePath(self._first_file_name).name if self._file_count == 1 else f"{self._file_count:,} files"
        totals = (
            format_count(len(self._summary), "expression"),
            format_count(self._summary.occurrence_count, "occurrence"),
            format_count(self._word_count, "word"),
        )
        return _HEAD.format(
            version=__version__,
            policy=f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'",
            title=f"Expressions in {escape_text(subject)}",
            stylesheet=stylesheet,
            totals=" · ".join(totals),
            navigation=_NAVIGATION * (self._spool is not None),
        )


def _encode_markup(markup: str) -> bytes:
    return markup.encode(errors="replace")
