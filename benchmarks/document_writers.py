"""Writers of one book in each document format, for documents.py and for the test that compares the formats."""

import textwrap
import zipfile
from collections.abc import Callable
from html import escape
from pathlib import Path

lazy import docx
lazy import fpdf
lazy import openpyxl

type Book = dict[str, list[str]]  # the paragraphs of each chapter, by its title

TITLE = "The Ferry Office"
CUE_SECONDS, CHAPTER_PAUSE_SECONDS = 3, 5

_ODF_NAMESPACE = "urn:oasis:names:tc:opendocument:xmlns"
_XHTML = '<html xmlns="http://www.w3.org/1999/xhtml"><head><title>{}</title></head><body>\n{}</body></html>'


def list_paragraphs(book: Book) -> list[str]:
    return [text for title, paragraphs in book.items() for text in (title, *paragraphs)]


def list_cues(book: Book) -> list[str]:
    """Return subtitle cues of two lines each."""
    wrapped_paragraphs = (textwrap.wrap(text, 32) for paragraphs in book.values() for text in paragraphs)
    return ["\n".join(lines[start : start + 2]) for lines in wrapped_paragraphs for start in range(0, len(lines), 2)]


def list_cue_starts(book: Book) -> list[int]:
    """Return the start of each cue in seconds, with a pause after each chapter."""
    chapter_indices = [index for index, title in enumerate(book) for _ in list_cues({title: book[title]})]
    return [CUE_SECONDS * cue + CHAPTER_PAUSE_SECONDS * chapter for cue, chapter in enumerate(chapter_indices)]


def format_time_code(seconds: int) -> str:
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}.000"


def write_text(book: Book, path: Path) -> None:
    path.write_text("\n".join(list_paragraphs(book)) + "\n", "utf-8")


def write_wrapped_text(book: Book, path: Path) -> None:
    paragraphs = (textwrap.fill(text, 60) for text in list_paragraphs(book))
    path.write_text("\n\n".join(paragraphs) + "\n", "utf-8", newline="\r\n")


def write_markdown(book: Book, path: Path) -> None:
    blocks = (f"# {text}" if text in book else textwrap.fill(text, 70) for text in list_paragraphs(book))
    path.write_text("\n\n".join(blocks) + "\n", "utf-8")


def write_pdf(book: Book, path: Path, page_size: tuple[int, int] = (148, 210)) -> None:
    """Write pages of `page_size` millimeters with a running head and a page number."""

    class BookPdf(fpdf.FPDF):
        def header(self) -> None:
            self.set_font("Times", "I", 9)
            self.cell(0, 10, TITLE, align="C", new_x="LMARGIN", new_y="NEXT")

        def footer(self) -> None:
            self.set_y(-14)
            self.set_font("Times", "", 9)
            self.cell(0, 8, str(self.page_no()), align="C")

    pdf = BookPdf(format=page_size)
    pdf.add_page()
    for text in list_paragraphs(book):
        pdf.set_font("Times", *(("B", 14) if text in book else ("", 11)))
        pdf.multi_cell(0, 5, text.encode("latin-1", "replace").decode("latin-1"), new_x="LMARGIN", new_y="NEXT")
        pdf.ln(2)
    pdf.output(str(path))


def write_docx(book: Book, path: Path) -> None:
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = TITLE
    for title, paragraphs in book.items():
        document.add_heading(title)
        for text in paragraphs:
            document.add_paragraph(text[: len(text) // 2]).add_run(text[len(text) // 2 :]).italic = True
    document.save(str(path))


def write_odt(book: Book, path: Path) -> None:
    media_type = "application/vnd.oasis.opendocument.text"
    content = (
        f'<office:document-content xmlns:office="{_ODF_NAMESPACE}:office:1.0" xmlns:text="{_ODF_NAMESPACE}:text:1.0">'
        f"<office:body><office:text>{_format_elements(book, 'text:h', 'text:p')}</office:text></office:body>"
        "</office:document-content>"
    )
    manifest = (
        f'<m:manifest xmlns:m="{_ODF_NAMESPACE}:manifest:1.0">'
        f'<m:file-entry m:full-path="/" m:media-type="{media_type}"/>'
        '<m:file-entry m:full-path="content.xml" m:media-type="text/xml"/></m:manifest>'
    )
    _write_package(path, media_type, {"content.xml": content, "META-INF/manifest.xml": manifest})


def write_html(book: Book, path: Path) -> None:
    path.write_text("<!DOCTYPE html>" + _XHTML.format(TITLE, _format_elements(book, "h1", "p")), "utf-8")


def write_tei(book: Book, path: Path) -> None:
    divisions = "".join(f"<div>{_format_elements({title: book[title]}, 'head', 'p')}</div>" for title in book)
    path.write_text(f"<TEI><teiHeader><title>{TITLE}</title></teiHeader><text>{divisions}</text></TEI>", "utf-8")


def write_epub(book: Book, path: Path) -> None:
    chapters = {
        f"{index}.xhtml": _XHTML.format(title, _format_elements({title: book[title]}, "h1", "p"))
        for index, title in enumerate(book)
    }
    items = "".join(f'<item id="c{name}" href="{name}" media-type="application/xhtml+xml"/>' for name in chapters)
    spine = "".join(f'<itemref idref="c{name}"/>' for name in chapters)
    package = (
        '<package xmlns="http://www.idpf.org/2007/opf" version="3.0">'
        f'<metadata><title xmlns="http://purl.org/dc/elements/1.1/">{TITLE}</title></metadata>'
        f"<manifest>{items}</manifest><spine>{spine}</spine></package>"
    )
    container = (
        '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container" version="1.0"><rootfiles>'
        '<rootfile full-path="book.opf" media-type="application/oebps-package+xml"/></rootfiles></container>'
    )
    _write_package(path, "application/epub+zip", {"META-INF/container.xml": container, "book.opf": package, **chapters})


def write_srt(book: Book, path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        for number, (cue, seconds) in enumerate(zip(list_cues(book), list_cue_starts(book), strict=True), 1):
            start, end = (format_time_code(seconds + offset).replace(".", ",") for offset in (0, CUE_SECONDS))
            file.write(f"{number}\n{start} --> {end}\n{cue}\n\n")


def write_xlsx(book: Book, path: Path) -> None:
    workbook = openpyxl.Workbook()
    workbook.active.append(["Chapter", "Text"])
    for title, paragraphs in book.items():
        for text in paragraphs:
            workbook.active.append([title, text])
    workbook.save(path)


def write_zip(book: Book, path: Path) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for index, title in enumerate(book):
            archive.writestr(f"book/{index:04}.txt", "\n".join([title, *book[title]]))


def _format_elements(book: Book, heading_tag: str, paragraph_tag: str) -> str:
    elements = ((heading_tag if text in book else paragraph_tag, text) for text in list_paragraphs(book))
    return "".join(f"<{tag}>{escape(text)}</{tag}>\n" for tag, text in elements)


def _write_package(path: Path, media_type: str, members: dict[str, str]) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", media_type, zipfile.ZIP_STORED)
        for name, content in members.items():
            archive.writestr(name, content)


WRITERS: dict[str, Callable[[Book, Path], None]] = {
    "book.txt": write_text,
    "wrapped.txt": write_wrapped_text,
    "book.md": write_markdown,
    "book.pdf": write_pdf,
    "book.docx": write_docx,
    "book.odt": write_odt,
    "book.epub": write_epub,
    "book.html": write_html,
    "book.xml": write_tei,
    "book.srt": write_srt,
    "book.xlsx": write_xlsx,
    "book.zip": write_zip,
}
