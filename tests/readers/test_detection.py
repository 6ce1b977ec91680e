import gzip
import io

import docx
import polars as pl
import pytest
from fpdf import FPDF

from idiomine.errors import IdiomineError
from idiomine.readers.detection import detect_prefix_format
from idiomine.readers.source import ReadOptions

WORD_LINE = "1\tred\tred\tADJ\t_\t_\t0\troot\t_\t_\n"
COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("-", '<p class="melting pot"><em>red</em> tape</p>', "html"),
        ("-", "<p>red tape<p>cold feet", "html"),
        ("-", "<!-- saved -->\n<DIV>red tape", "html"),
        ("-", "<TEI>\n<teiHeader>", "xml"),
        ("-", "<corpus>\n<item>red tape</item>", "xml"),
        ("a.xml", "<p>red tape", "xml"),
        ("a.doc", "<html xmlns:o='urn:office'>", "html"),
        ("a.txt", "<!DOCTYPE html><p>red tape", "html"),
        ("a.txt", "<p>red tape</p>\n<p>cold feet</p>", "html"),
        ("a.txt", "<p> starts a paragraph, and </p> ends it.", "text"),
        ("a.txt", "<b>Note</b> red tape\nmore text\nand more", "text"),
        ("-", "<3 red tape </3", "text"),
        ("-", "<ann> hi\n<bob> sure </sarcasm>", "text"),
        ("-", "<b> hi\n<ann> hello", "text"),
        ("-", "<ann@example.com> wrote:", "text"),
        ("-", "<s> red tape </s>\n<s> cold feet </s>", "text"),
        ("-", "1\r\n00:00:01,000 --> 00:00:02,000\r\nred tape", "subtitles"),
        ("a.txt", "\ufeffWEBVTT\n\n00:01.000 --> 00:02.000\nred tape", "subtitles"),
        ("-", "1\nRed tape", "text"),
        ("-", "\ufeff# text = red\n" + WORD_LINE, "conllu"),
        ("-", "# global.columns = ID FORM\n1\tred\n", "conllu"),
        ("a.conll.gz", "", "conllu"),
        ("-", "# Heading\nred tape", "text"),
        ("a.jsonl", '\ufeff[{"text": "a"}]', "json"),
        ("a.csv", "%PDF-1.7\n", "pdf"),
        ("-", "BMW and ID3 tags, GIF89a files", "text"),
        ("-", "x" * 256 + "mustard and ustar ", "text"),
    ],
)
def test_detect_prefix_format_returns_format(name, content, expected):
    assert detect_prefix_format(name, content.encode(), ReadOptions()) == expected


def build_document(format_name):
    buffer = io.BytesIO()
    if format_name == "pdf":
        pdf = FPDF()
        pdf.add_page()
        pdf.set_font("Helvetica")
        pdf.cell(text="They cut the red tape.")
        return bytes(pdf.output())
    if format_name == "docx":
        document = docx.Document()
        document.add_paragraph("They cut the red tape.")
        document.save(buffer)
    elif format_name == "parquet":
        pl.DataFrame({"text": ["They cut the red tape."]}).write_parquet(buffer)
    else:
        pl.DataFrame({"text": ["They cut the red tape."]}).write_excel(buffer)
    return buffer.getvalue()


@pytest.mark.parametrize("format_name", ["pdf", "docx", "parquet", "xlsx"])
def test_reader_binary_document_is_read_under_any_name(file_factory, text_reader, archive_factory, format_name):
    content = build_document(format_name)
    for name, data in [("a.txt", content), ("a.zip", content), ("a.gz", gzip.compress(content))]:
        assert text_reader(file_factory(name, data)) == "They cut the red tape."
    assert text_reader(file_factory("a.docx.zip", archive_factory({"a": content}))) == "They cut the red tape."


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.doc", COMPOUND_FILE, "Word 97-2003"),
        ("a.xls", COMPOUND_FILE, "Excel 97-2003"),
        ("a.docx", COMPOUND_FILE, "password-protected"),
        ("a.doc", b"{\\rtf1 red tape}", "RTF"),
        ("a.pptx", {"ppt/presentation.xml": ""}, "presentation"),
        ("a.ods", {"mimetype": "application/vnd.oasis.opendocument.spreadsheet"}, "ODS"),
        ("a.jpg", b"\xff\xd8\xff\xe0", "image"),
        ("a.7z", b"7z\xbc\xaf\x27\x1c", "7z"),
        ("a.rar", b"Rar!\x1a\x07\0", "RAR"),
    ],
)
def test_reader_unsupported_format_raises_with_cause(
    file_factory, text_reader, archive_factory, name, content, message
):
    with pytest.raises(IdiomineError, match=f"{name} is .*{message}"):
        text_reader(file_factory(name, archive_factory(content) if isinstance(content, dict) else content))
