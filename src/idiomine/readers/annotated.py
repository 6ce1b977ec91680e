"""Readers for the output of other tools: WikiExtractor's <doc> files, and CoNLL-U."""

import html
import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from idiomine.errors import CorruptFileError, IdiomineError
from idiomine.readers.blocks import Block
from idiomine.readers.segments import Boundary, Segment, pack_segments
from idiomine.readers.source import Source, SourceReader

_TITLE_ATTRIBUTE = re.compile(r'\btitle="(.*?)"(?: \w+=|>)')
_HTML_TAG = re.compile(r"</?[a-z][a-z0-9]*(?: [a-z]+=[^<>\n]*)? ?/?>")


class _Columns(NamedTuple):
    """The columns of a CoNLL-U file. The index of a missing column is -1."""

    column_count: int
    id_index: int
    form_index: int
    misc_index: int


_STANDARD_COLUMNS = _Columns(10, 0, 1, 9)


def read_wikiextractor(source: Source) -> Iterator[Block]:
    reader = SourceReader(source)
    return pack_segments(_parse_doc_elements(reader), source.name, reader.pop_consumed_bytes)


def read_conllu(source: Source) -> Iterator[Block]:
    reader = SourceReader(source)
    return pack_segments(_parse_conllu_sentences(reader), source.name, reader.pop_consumed_bytes)


def clean_wikiextractor_article(title: str, text: str) -> str:
    """Remove the first line if it repeats `title`, unescape the HTML, and remove the tags of links."""
    first_line, _, remaining_lines = text.lstrip().partition("\n")
    body = remaining_lines if html.unescape(first_line).strip() == title else text
    return _HTML_TAG.sub("", html.unescape(body))


def _parse_doc_elements(reader: SourceReader) -> Iterator[Segment]:
    title: str | None = None
    lines: list[str] = []
    article_count = 0
    for line_number, line in enumerate(reader.read_lines(), 1):
        if title is None and line.startswith("<doc"):
            title = html.unescape(match[1]) if (match := _TITLE_ATTRIBUTE.search(line)) else ""
        elif title is not None and line.strip() == "</doc>":
            article_count += 1
            text = clean_wikiextractor_article(title, "\n".join(lines))
            yield Segment(text, title or f"document {article_count}", title=title)
            title, lines = None, []
        elif title is not None and not line.startswith("<doc id="):
            lines.append(line)
        elif line.strip():
            raise CorruptFileError(reader.source.name, f"<doc> and </doc> are unbalanced at line {line_number}")
    if title is not None:
        raise CorruptFileError(reader.source.name, "the last <doc> has no </doc>")


def _parse_conllu_sentences(reader: SourceReader) -> Iterator[Segment]:
    """Yield the surface text of each sentence. Without `# newdoc` comments, each sentence is a document."""
    column_count, id_index, form_index, misc_index = _STANDARD_COLUMNS
    title: str | None = None
    boundary = Boundary.DOCUMENT
    tokens: list[str] = []
    sentence_id, sentence_count, last_emitted_id = "", 0, 0
    for line_number, line in enumerate(chain(reader.read_lines(), [""]), 1):
        is_comment = line.startswith("#") and not (form_index == 0 and "\t" in line)
        if not line or line.isspace() or (is_comment and line.startswith("# newdoc")):
            if tokens:
                sentence_count += 1
                yield Segment("".join(tokens), sentence_id or f"sentence {sentence_count}", boundary, title)
                boundary = Boundary.DOCUMENT if title is None else Boundary.PARAGRAPH
                tokens, sentence_id, last_emitted_id = [], "", 0
            if is_comment:
                title, boundary = line.partition("=")[2].strip(), Boundary.DOCUMENT
        elif is_comment:
            key, _, value = line[1:].partition("=")
            if key.strip() == "sent_id":
                sentence_id = value.strip()
            elif key.strip() == "global.columns":
                column_count, id_index, form_index, misc_index = _parse_columns(value, reader.source.name)
        else:
            fields = line.split("\t")
            is_complete = len(fields) >= column_count
            end_id = fields[id_index].rpartition("-")[2] if is_complete and id_index >= 0 else str(last_emitted_id + 1)
            if not (is_complete and len(end_id) < 10 and end_id.replace(".", "", 1).isdecimal()):
                raise IdiomineError(
                    f"{reader.source.name}, line {line_number}: expected a CoNLL-U word line, with an ID and "
                    f"{column_count} tab-separated columns. Correct the line, or copy the file again if it is "
                    "truncated. A first line such as '# global.columns = ID FORM UPOS' declares other columns."
                )
            # Skip empty nodes, and the words of a multiword token such as "del".
            if "." not in end_id and int(end_id) > last_emitted_id:
                last_emitted_id = int(end_id)
                has_space = misc_index < 0 or "SpaceAfter=No" not in fields[misc_index]
                tokens.append(fields[form_index] + " " if has_space else fields[form_index])


def _parse_columns(declaration: str, file_name: str) -> _Columns:
    names = declaration.upper().split()
    if "FORM" not in names:
        raise IdiomineError(f"{file_name} has no FORM in its global.columns comment. Declare the column of the words.")
    return _Columns(len(names), *(names.index(name) if name in names else -1 for name in ("ID", "FORM", "MISC")))
