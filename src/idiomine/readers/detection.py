"""Detection of a file's format from its first bytes and its name. A binary signature takes precedence over the name."""

import os
import re
from typing import Literal, NamedTuple
lazy import zipfile

from idiomine.errors import IdiomineError
from idiomine.io.compression import COMPRESSION_SUFFIXES
from idiomine.io.own_outputs import PARQUET_MAGIC
from idiomine.io.streams import detect_xml_encoding
from idiomine.readers.source import ReadOptions, SourceFormat
from idiomine.runtime.validation import StrPath

DETECTION_BYTES = 1 << 13


class UnsupportedFormat(NamedTuple):
    description: str
    correction: str
    has_text: bool = True  # a directory's or archive's files without text are skipped

    def create_error(self, file_name: str) -> IdiomineError:
        return IdiomineError(f"{file_name} is {self.description}, which idiomine does not read. {self.correction}.")


type DetectedFormat = SourceFormat | Literal["zip", "tar"] | UnsupportedFormat

_IMAGE = UnsupportedFormat("an image", "If it shows text, convert it with OCR software", has_text=False)
_MEDIA = UnsupportedFormat("an audio, video or font file", "Exclude it", has_text=False)
_PRESENTATION = UnsupportedFormat("a presentation", "Export it as PDF")
_SPREADSHEET = UnsupportedFormat("an ODS or XLSB spreadsheet", "Save it as XLSX or CSV")
_COMPOUND_FILE = UnsupportedFormat(
    "a password-protected Office file, or one in the format of Office 97-2003",
    "Save it as DOCX, XLSX or PDF without a password",
)
_COMPOUND_FILE_BY_SUFFIX = {
    ".doc": UnsupportedFormat("a Word 97-2003 document", "Save it as DOCX"),
    ".xls": UnsupportedFormat("an Excel 97-2003 workbook", "Save it as XLSX"),
    ".ppt": _PRESENTATION,
}
_FORMAT_BY_SIGNATURE: dict[bytes, DetectedFormat] = {
    rb"(?:\xef\xbb\xbf)?\s*%PDF-\d": "pdf",
    PARQUET_MAGIC: "parquet",
    rb"PK\x03\x04|PK\x05\x06|PK\x07\x08": "zip",
    rb".{99}\0.{157}ustar[\0 ]|.{257}ustar(?:\x0000|  \0)": "tar",
    rb"\xd0\xcf\x11\xe0": _COMPOUND_FILE,
    rb"\{\\rtf": UnsupportedFormat("an RTF document", "Save it as DOCX"),
    rb"7z\xbc\xaf\x27\x1c": UnsupportedFormat("a 7z archive", "Unpack it and give the directory"),
    rb"Rar!\x1a\x07": UnsupportedFormat("a RAR archive", "Unpack it and give the directory"),
    rb".{60}BOOKMOBI": UnsupportedFormat("a Kindle book", "Convert it to EPUB"),
    rb"AT&TFORM": UnsupportedFormat("a DjVu document", "Export its text"),
    rb"%!PS-": UnsupportedFormat("a PostScript file", "Convert it to PDF"),
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a..?[\0-\x1f]|II\*\0|MM\0\*|BM.{4}\0{4}": _IMAGE,
    rb"RIFF.{4}WEBP|\0\0\x01\0[^\0]\0.{3}\0|\0\0\0.ftyp(?:hei|avif|mif1)": _IMAGE,
    rb"\0\0\0.ftyp|ID3[\2-\4]\0|\xff[\xfb\xf3]|OggS\0|fLaC\0|RIFF.{4}(?:WAVE|AVI )|\x1a\x45\xdf\xa3": _MEDIA,
    rb"wOF[F2](?:\0\1|OTTO)|OTTO\0|\0\1\0\0\0[^\0]": _MEDIA,
}
_SIGNATURES = re.compile(b"|".join(b"(%b)" % pattern for pattern in _FORMAT_BY_SIGNATURE), re.DOTALL)
_FORMAT_BY_MEDIA_TYPE: dict[bytes, DetectedFormat] = {  # by the start of a zip file's member "mimetype"
    b"application/epub+zip": "epub",
    b"application/vnd.oasis.opendocument.text": "odt",
    b"application/vnd.oasis.opendocument.spreadsheet": _SPREADSHEET,
    b"application/vnd.oasis.opendocument.": _PRESENTATION,
}
_FORMAT_BY_MEMBER: dict[str, DetectedFormat] = {
    "word/document.xml": "docx",
    "word/document2.xml": "docx",
    "xl/workbook.xml": "xlsx",
    "xl/workbook.bin": _SPREADSHEET,
    "ppt/presentation.xml": _PRESENTATION,
    "meta-inf/container.xml": "epub",
    "index/document.iwa": UnsupportedFormat("a Pages, Numbers or Keynote file", "Export it as DOCX, XLSX or PDF"),
}
_PACKAGE_BY_SUFFIX: dict[str, SourceFormat] = {".xlsx": "xlsx", ".docx": "docx", ".odt": "odt", ".epub": "epub"}
_FORMAT_BY_SUFFIX: dict[str, DetectedFormat] = {
    **_PACKAGE_BY_SUFFIX,
    **dict.fromkeys([".jsonl", ".ndjson"], "jsonl"),
    **dict.fromkeys([".csv", ".tsv", ".tab"], "table"),
    **dict.fromkeys([".conllu", ".conllup", ".conll", ".cupt"], "conllu"),
    **dict.fromkeys([".html", ".htm", ".xhtml"], "html"),
    **dict.fromkeys([".md", ".markdown"], "markdown"),
    **dict.fromkeys([".srt", ".vtt"], "subtitles"),
    **dict.fromkeys([".tar", ".tgz", ".tbz2", ".txz"], "tar"),
    ".zip": "zip",
    ".parquet": "parquet",
    ".pdf": "pdf",
    ".tei": "xml",
    ".svg": _IMAGE,
}
KNOWN_SUFFIXES = frozenset([*_FORMAT_BY_SUFFIX, *_COMPOUND_FILE_BY_SUFFIX, ".txt", ".json", ".xml", ".rtf"])

_PROLOG = r"(?s:<\?.*?\?>\s*|<!--.*?-->\s*)*+"
_FORMAT_BY_TEXT: dict[str, DetectedFormat] = {
    _PROLOG + r"<mediawiki[\s>]": "mediawiki",
    r"<doc id=": "wikiextractor",
    r'\[\s*\{\s*"|\{[ \r]*\n\s*"': "json",
    r'\{\s*"[^"\n]*"\s*:': "jsonl",
    r"(?:#.*\s*\n)*+(?:1(?:-\d+)?|0\.1)(?:\t[^\t\n]+){9}|# ?global\.columns *=|# ?(?:sent_id|newdoc id) =": "conllu",
    r"WEBVTT(?:\s|$)|(?:\d+\s*[\r\n])?\d+:\d\d:\d\d[,.]\d+ *--> *\d": "subtitles",
    _PROLOG + r"<(?:!DOCTYPE )?svg\s": _IMAGE,
    r"(?i:<\?xml)": "xml",
    _PROLOG + r"(?i:<!doctype\s+html|<html[\s>])": "html",
    _PROLOG + r"(?:(?i:<!doctype)|<(?:TEI|TEI\.2|teiCorpus)[\s>]|<[\w:.-]+\s[^<>]*?xmlns[:=])": "xml",
}
_TEXT_SIGNATURES = re.compile("|".join(f"({pattern})" for pattern in _FORMAT_BY_TEXT))
_FIRST_TAG = re.compile(_PROLOG + r"<([^\W\d][\w:.-]*+)(\s[^<>]*+)?/?>")
_QUOTED_ATTRIBUTE = re.compile(r"""\s[\w:.-]+\s*=\s*["']""")
_END_TAG = re.compile(r"</[\w:.-]+>")
_HTML_ELEMENT = re.compile(
    r"(?i)a|article|aside|b|blockquote|body|br|center|div|dl|em|figure|font|footer|form|h[1-6]|head|header|hr|i|img|li"
    r"|link|main|meta|nav|ol|p|pre|script|section|span|strong|style|table|title|ul"
)


def get_suffix(file_name: str) -> str:
    """Return the lowercase suffix that precedes any suffix of compression."""
    stem, suffix = os.path.splitext(file_name.lower())
    return os.path.splitext(stem)[1] if suffix in COMPRESSION_SUFFIXES else suffix


def detect_prefix_format(file_name: str, prefix: bytes, options: ReadOptions) -> DetectedFormat:
    """Return the format of a file whose decompressed content starts with `prefix`. See also `detect_zip_format`."""
    prefix, suffix = prefix[:DETECTION_BYTES], get_suffix(file_name)
    if signature_format := _select_format(_SIGNATURES.match(prefix), _FORMAT_BY_SIGNATURE):
        is_compound_file = signature_format is _COMPOUND_FILE
        return _COMPOUND_FILE_BY_SUFFIX.get(suffix, _COMPOUND_FILE) if is_compound_file else signature_format
    if suffix_format := _FORMAT_BY_SUFFIX.get(suffix):
        is_json_array = suffix_format == "jsonl" and prefix.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"[")
        return "json" if is_json_array else suffix_format
    text = prefix.decode(detect_xml_encoding(prefix, options.encoding), "ignore").lstrip("\ufeff \t\r\n")
    if text_format := _select_format(_TEXT_SIGNATURES.match(text), _FORMAT_BY_TEXT):
        return text_format
    if (tag := _FIRST_TAG.match(text)) and _is_markup(tag, text, suffix):
        return "html" if _HTML_ELEMENT.fullmatch(tag[1]) and suffix != ".xml" else "xml"
    if suffix == ".json":
        return "json"
    if options.text_column and suffix != ".txt":  # such as a table on standard input
        return "table"
    return "text"


def detect_zip_format(path: StrPath, file_name: str) -> DetectedFormat:
    """Distinguish the document formats that are zip files from each other and from an archive."""
    default_format: DetectedFormat = _PACKAGE_BY_SUFFIX.get(get_suffix(file_name)) or "zip"
    try:
        with zipfile.ZipFile(path) as archive:
            names = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
            media_type = b""
            if "mimetype" in names:
                with archive.open(names["mimetype"]) as file:
                    media_type = file.read(100).strip()
    except MemoryError:
        raise
    except Exception:  # the format's reader reports the cause; each compression library has its own exception class
        return default_format
    formats = [value for start, value in _FORMAT_BY_MEDIA_TYPE.items() if media_type.startswith(start)]
    formats += (value for name, value in _FORMAT_BY_MEMBER.items() if name in names)
    return formats[0] if formats else default_format


def _select_format[Pattern: (str, bytes)](
    match: re.Match[Pattern] | None, formats: dict[Pattern, DetectedFormat]
) -> DetectedFormat | None:
    """`match` has one group for each key of `formats`."""
    return list(formats.values())[match.lastindex - 1] if match and match.lastindex else None


def _is_markup(tag: re.Match[str], text: str, suffix: str) -> bool:
    """Whether `text`, which starts with `tag`, is HTML or XML. A chat log's "<ann> hi" has no end tag."""
    name, following_text = tag[1], text[tag.end() :]
    if suffix == ".xml":
        return True
    if name == "s" and not tag[2] and not following_text.lstrip().startswith("<"):  # a language model's sentence marker
        return False
    has_end_tag = f"</{name}>".lower() in following_text.lower()
    has_child = following_text.lstrip().startswith("<") and bool(_END_TAG.search(following_text))
    is_html = bool(_HTML_ELEMENT.fullmatch(name))
    if suffix == ".txt":
        lines = [line for line in map(str.strip, text.splitlines()) if line]
        tag_line_count = sum(line.startswith("<") and line.endswith(">") for line in lines)
        return (has_child or (is_html and has_end_tag)) and 3 * tag_line_count >= 2 * len(lines)
    has_attribute = bool(_QUOTED_ATTRIBUTE.search(tag[2] or ""))
    return has_end_tag or has_child or has_attribute or (is_html and not following_text.startswith((" ", "\t")))
