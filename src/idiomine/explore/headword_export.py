"""The export of an edited entry as a table, a web page or TEI Lex-0."""

import re
from collections.abc import Mapping
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import polars as pl
from lxml import etree
from lxml.builder import ElementMaker

from idiomine.errors import IdiomineError
from idiomine.io.table_writer import TABLE_FORMATS, write_table
from idiomine.lexicon.marks import ACCEPT, REJECT
from idiomine.lexicon.marks_cells import split_items
from idiomine.patterns.categories import CATEGORIES
from idiomine.runtime.validation import check_choice
from idiomine.version import __version__

_TEI_NAMESPACE = "http://www.tei-c.org/ns/1.0"
_XML_ID, _XML_LANG = (f"{{http://www.w3.org/XML/1998/namespace}}{name}" for name in ("id", "lang"))
_INVALID_XML_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_STYLESHEET = """
body { max-width: 44em; margin: 2em auto; padding: 0 1em; font: 16px/1.5 Georgia, serif; color: #1c2430; }
h2 { margin-top: 1.6em; border-bottom: 1px solid #ccd; font: 600 14px sans-serif; color: #1f5f9e; }
dt { margin-top: 0.9em; } dd { margin: 0.15em 0 0 1.2em; }
small, footer { font: 12px sans-serif; color: #56606e; } footer { margin-top: 3em; overflow-wrap: anywhere; }
"""

type _Row = dict[str, Any]


def write_headword(
    word: str, rows: pl.DataFrame, is_accepted_only: bool, manifest: Mapping[str, Any], output_path: Path
) -> None:
    """Write `rows`, which have the columns of `Run.entry` and of `Review.apply_corrections`, without the rejected.

    The suffix of `output_path` selects the format. An expression's picked examples replace the suggested ones.
    """
    output_format = check_choice("format", output_path.suffix[1:], ["html", "xml", *TABLE_FORMATS])
    rows = rows.filter(pl.col("mark") == ACCEPT if is_accepted_only else pl.col("mark").ne_missing(REJECT))
    if rows.is_empty():
        raise IdiomineError(f"{word!r} has no {'accepted ' * is_accepted_only}expression to export.")
    picked_examples = pl.Series(
        [cell and split_items(cell) for cell in rows["picked_examples"]], dtype=pl.List(pl.String)
    )
    rows = rows.with_columns(expression="citation_form", examples=pl.coalesce(picked_examples, "examples"))
    rows = rows.drop("citation_form", "picked_examples", *["flag"] * rows["flag"].is_null().all())
    rows = rows.sort(pl.col("category").cast(pl.Enum(CATEGORIES), strict=False), nulls_last=True, maintain_order=True)
    if output_format in TABLE_FORMATS:
        write_table(rows, output=output_path)
        return
    source = manifest.get("signature") or f"the built-in list of idiomine {__version__}"
    format_entry = _format_html if output_format == "html" else _format_tei
    output_path.write_bytes(format_entry(word, rows.to_dicts(), manifest.get("lang") or "und", source))


def _create_element_maker(namespace: str | None = None) -> Any:
    """The maker inserts strings as text, without the characters that XML forbids, and skips None."""

    def append_text(element: Any, text: str) -> None:
        text = _INVALID_XML_CHARACTER.sub("\ufffd", text)
        if len(element):
            element[-1].tail = (element[-1].tail or "") + text
        else:
            element.text = (element.text or "") + text

    typemap = {str: append_text, type(None): lambda element, item: None}
    return ElementMaker(typemap=typemap, namespace=namespace, nsmap=namespace and {None: namespace})


def _format_fillers(row: _Row) -> str:
    return ", ".join(f"{filler['text']} ({filler['count']})" for filler in row["fillers"] or [])


def _format_html(word: str, rows: list[_Row], lang: str, source: str) -> bytes:
    html = _create_element_maker()

    def create_items(row: _Row) -> list[Any]:
        statistics = [
            row["count"] and f"{row['count']:,}×",
            row["compositionality"] is not None and f"score {row['compositionality']:.2f}",
            row["in_dictionary"] is False and "not in the built-in dictionaries",
        ]
        details = [html.small(f"with: {fillers}")] if (fillers := _format_fillers(row)) else []
        details += [html.i(example, lang=lang) for example in row["examples"] or []]
        return [
            html.dt(
                html.b(row["expression"], lang=lang), " ", html.small(" · ".join(item for item in statistics if item))
            ),
            html.dd(row["note"], dir="auto"),
            *(html.dd(detail, dir="auto") for detail in details),
        ]

    sections = [
        html.section(html.h2(category or "other"), html.dl(*(item for row in group for item in create_items(row))))
        for category, group in groupby(rows, itemgetter("category"))
    ]
    head = html.head(
        html.meta(charset="utf-8"),
        html.meta(name="generator", content=f"idiomine {__version__}"),
        html.meta(name="viewport", content="width=device-width, initial-scale=1"),
        html.title(word),
        html.style(_STYLESHEET),
    )
    page = html.html(head, html.body(html.main(html.h1(word, lang=lang), *sections), html.footer(source)), lang="en")
    return bytes(etree.tostring(page, method="html", encoding="utf-8", doctype="<!DOCTYPE html>", pretty_print=True))


def _format_tei(word: str, rows: list[_Row], lang: str, source: str) -> bytes:
    """Each expression is a related entry inside the headword's main entry."""
    tei = _create_element_maker(_TEI_NAMESPACE)
    entry_id = f"{lang}.{re.sub('[^A-Za-z0-9]', lambda match: f'_{ord(match[0]):x}', word)}"

    def create_entry(lemma: str, entry_type: str, element_id: str, *children: Any) -> Any:
        attributes = {_XML_ID: element_id, _XML_LANG: lang, "type": entry_type}
        return tei.entry(attributes, tei.form(tei.orth(lemma), type="lemma"), *children)

    def create_related_entry(number: int, row: _Row) -> Any:
        notes = {
            "category": row["category"],
            "editorial": row["note"],
            "pattern": row["pattern"],
            "fillers": _format_fillers(row),
            "compositionality": row["compositionality"] is not None and f"{row['compositionality']:.3f}",
        }
        sense = tei.sense(
            {_XML_ID: f"{entry_id}.{number}.1"},
            tei.usg(str(row["count"]), type="frequency") if row["count"] else None,
            *(tei.cit(tei.quote(example), type="example") for example in row["examples"] or []),
            *(tei.note(text, type=note_type) for note_type, text in notes.items() if text),
        )
        return create_entry(row["expression"], "relatedEntry", f"{entry_id}.{number}", sense)

    header = tei.teiHeader(
        tei.fileDesc(
            tei.titleStmt(tei.title(f"Multiword expressions with {word}", type="full")),
            tei.publicationStmt(
                tei.publisher("Unpublished draft"),
                tei.availability(tei.licence("Not specified. The examples are subject to the terms of the corpus.")),
            ),
        ),
        tei.encodingDesc(tei.projectDesc(tei.p(f"Drafted from {source}"))),
        tei.profileDesc(tei.langUsage(tei.language(lang, ident=lang, role="objectLanguage"))),
    )
    entry = create_entry(word, "mainEntry", entry_id, *(create_related_entry(*item) for item in enumerate(rows, 1)))
    root = tei.TEI(header, tei.text(tei.body(entry)), type="lex-0")
    return bytes(etree.tostring(root, encoding="utf-8", xml_declaration=True, pretty_print=True))
