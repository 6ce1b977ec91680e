import random
import re
import textwrap
from bisect import bisect
from concurrent.futures import ThreadPoolExecutor

import pytest
from fpdf import FPDF
from PIL import Image

from idiomine.errors import CorruptFileError, IdiomineError
from idiomine.readers.documents import pdf_extraction

OPENING = [
    "The miller had worked beside the river for thirty years, and in all of",
    "that time he had never found a simple way for his family to make ends",
]
CLOSING = [
    "meet, although the harvests were good and the farmers always paid him",
    "on time.",
]
SENTENCE = " ".join(OPENING + CLOSING)
VOCABULARY = ["the", "a", "river", "mill", "Anna", "stone", "carried", "slowly", "London", "and", "remembered", "I"]
ROMAN_NUMERALS = [
    tens + units for tens in ("", "x") for units in ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x")
]
MARGINS = {  # each returns the head and the footer of a page
    "none": lambda number: ("", ""),
    "number": lambda number: ("", str(number)),
    "offset_number": lambda number: (f"- {number + 40} -", ""),
    "page_of": lambda number: ("The Mill", f"Page {number} of 10"),
    "roman": lambda number: ("", ROMAN_NUMERALS[number + 1]),
    "alternating": lambda number: ("The Mill" if number % 2 else "Anna Stone", str(number)),
    "by_chapter": lambda number: (f"{['Spring', 'Summer', 'Autumn', 'Winter'][number // 3 % 4]}    {number}", ""),
    "sentence": lambda number: ("the mill", "All rights reserved."),
}


def build_lines(texts, y=100, x=72, size=12):
    return [(x, y + 1.2 * size * index, size, text) for index, text in enumerate(texts)]


def generate_paragraphs(seed, count):
    rng = random.Random(seed)
    return [f"Then {' '.join(rng.choices(VOCABULARY, k=rng.randint(3, 120)))} ended." for _ in range(count)]


@pytest.fixture
def pdf_factory(tmp_path):
    """Writes pages that are lists of (x, y from the top, font size, text), or "image" for a full-page image."""

    def create_pdf(*pages, **encryption):
        pdf = FPDF(unit="pt")
        if encryption:
            pdf.set_encryption(**encryption)
        for items in pages:
            pdf.add_page()
            for item in items:
                if item == "image":
                    pdf.image(Image.new("L", (8, 8)), 0, 0, pdf.w, pdf.h)
                elif item[3]:
                    pdf.set_font("times", size=item[2])
                    pdf.text(item[0], item[1], item[3])
        pdf.output(path := tmp_path / "book.pdf")
        return path

    return create_pdf


@pytest.fixture
def raw_pdf_factory(file_factory):
    """Writes a page for each content stream. The font /L has ligatures and emoji, and /U has no Unicode mapping."""

    def format_stream(content):
        return f"<</Length {len(content)}>>stream\n{content}\nendstream"

    def create_pdf(*contents, rotation=0):
        fonts = (
            "/L<</Type/Font/Subtype/Type1/BaseFont/Times-Roman/Encoding<</Differences[1/fi/fl]>>/ToUnicode 3 0 R>>"
            "/U<</Type/Font/Subtype/Type0/BaseFont/X/Encoding/Identity-H/DescendantFonts[<</Type/Font/BaseFont/X"
            "/Subtype/CIDFontType2/DW 500/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>>>]>>"
        )
        references = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(contents)))
        objects = [
            "<</Type/Catalog/Pages 2 0 R>>",
            f"<</Type/Pages/Count {len(contents)}/Kids[{references}]>>",
            format_stream("begincmap 3 beginbfchar <01> <FB01> <02> <FB02> <40> <D83DDE00> endbfchar endcmap"),
        ]
        for content in contents:
            page = f"/MediaBox[0 0 600 600]/Rotate {rotation}/Resources<</Font<<{fonts}>>>>"
            objects += f"<</Type/Page/Parent 2 0 R{page}/Contents {len(objects) + 2} 0 R>>", format_stream(content)
        body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
        return file_factory("book.pdf", f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF\n")

    return create_pdf


def format_content(lines, font="/L"):
    return f"BT {font} 12 Tf 14 TL 72 500 Td {' '.join(f'({line}) Tj T*' for line in lines)} ET"


def get_word_locations(blocks):
    pairs = []
    for block in blocks:
        offsets, values = block.get_locations()
        pairs += [(m[0].decode(), values[bisect(offsets, m.start()) - 1]) for m in re.finditer(rb"\S+", block.text)]
    return pairs


@pytest.mark.parametrize("margins", MARGINS)
@pytest.mark.parametrize("seed", range(3))
def test_pdf_random_text_restores_words_and_pages(pdf_factory, block_reader, margins, seed):
    paragraphs = generate_paragraphs(seed, 45)
    lines = [line for paragraph in paragraphs for line in [*textwrap.wrap(paragraph, 80), ""]]
    pages, expected = [], []
    for number, start in enumerate(range(0, len(lines), 30), 1):
        head, footer = MARGINS[margins](number)
        items = [build_lines([head], 50), build_lines(lines[start : start + 30]), build_lines([footer], 800, 280)]
        random.Random(seed).shuffle(items)
        pages.append([item for group in items for item in group])
        expected += [(word, f"page {number}") for line in lines[start : start + 30] for word in line.split()]
    blocks = block_reader(pdf_factory(*pages))
    assert get_word_locations(blocks) == expected
    assert all(paragraph in blocks[0].text.decode() for paragraph in paragraphs)


@pytest.mark.parametrize("margins", MARGINS)
def test_pdf_two_pages_joins_sentence_across_margins(pdf_factory, text_reader, margins):
    pages = []
    for number, texts in enumerate([OPENING, CLOSING], 1):
        head, footer = MARGINS[margins](number)
        pages.append(build_lines([head], 50) + build_lines(texts) + build_lines([footer], 800))
    paragraphs = text_reader(pdf_factory(*pages)).split("\n")
    assert SENTENCE in paragraphs
    assert len(paragraphs) == (3 if margins == "alternating" else 1)  # a head that never repeats is kept


def test_pdf_head_without_gap_is_removed(pdf_factory, text_reader):
    assert text_reader(pdf_factory(*(build_lines(["The Mill", *texts]) for texts in (OPENING, CLOSING)))) == SENTENCE


@pytest.mark.parametrize(
    "build_page",
    [
        lambda number: build_lines(["He kicked the bucket."]),
        lambda number: build_lines(["He kicked the bucket"]),
        lambda number: build_lines([*OPENING, *CLOSING]),
        lambda number: build_lines(["He kicked the bucket.", "", *OPENING, *CLOSING, "", "So it goes."]),
        lambda number: build_lines([f"Chapter {number}"], 60, size=18) + build_lines([*OPENING, *CLOSING]),
        lambda number: build_lines([f"Chapter {number}", "", *OPENING, *CLOSING]),
        lambda number: build_lines([*OPENING, *CLOSING, "", str(1900 + 7 * number)]),
    ],
)
def test_pdf_repeated_body_text_is_kept(pdf_factory, text_reader, build_page):
    pages = [build_page(number) for number in range(1, 5)]
    assert text_reader(pdf_factory(*pages)).split() == [word for page in pages for *_, t in page for word in t.split()]


def test_pdf_equal_headings_in_body_area_are_kept(pdf_factory, text_reader):
    heading_page, body_page = build_lines(["Exercises", "", *OPENING, *CLOSING]), build_lines(OPENING + CLOSING)
    assert text_reader(pdf_factory(heading_page, body_page, heading_page, body_page)).count("Exercises\n") == 2


@pytest.mark.parametrize("size", [12, 16])
def test_pdf_heading_is_own_paragraph(pdf_factory, text_reader, size):
    heading, body = build_lines(["Breaking the Ice"], 85, size=size), build_lines(OPENING + CLOSING)
    assert text_reader(pdf_factory(heading + body)) == f"Breaking the Ice\n{SENTENCE}"
    assert text_reader(pdf_factory(heading, body)) == f"Breaking the Ice\n{SENTENCE}"


@pytest.mark.parametrize("is_page_end", [False, True])
@pytest.mark.parametrize(
    ("left", "right", "context", "expected"),
    [
        ("buck-", "et", "", "bucket"),
        ("well-", "known", "It ended well.", "well-known"),
        ("co-", "op", "The co-op closed.", "co-op"),
        ("wind-", "mill", "The wind turned the windmill.", "windmill"),
        ("Anglo-", "Saxon", "", "Anglo-Saxon"),
        ("mother-in-", "law", "", "mother-in-law"),
        ("pre-", "and", "", "pre- and"),
        ("1914-", "1918", "", "1914-1918"),
    ],
)
def test_pdf_hyphenated_word_is_restored(pdf_factory, block_reader, is_page_end, left, right, context, expected):
    first, second = [OPENING[0], f"{OPENING[1]} {left}"], [f"{right} again. {context}"]
    pages = [build_lines(first), build_lines(second)] if is_page_end else [build_lines(first + second)]
    blocks = block_reader(pdf_factory(*(page + build_lines([str(n)], 800) for n, page in enumerate(pages, 1))))
    assert blocks[0].text.decode() == f"{' '.join(OPENING)} {expected} again. {context}".strip()
    locations = dict(reversed(get_word_locations(blocks)))
    assert (locations[expected.split()[0]], locations["again."]) == ("page 1", f"page {len(pages)}")


@pytest.mark.parametrize("is_row_order", [False, True])
def test_pdf_two_columns_are_read_in_order(pdf_factory, text_reader, is_row_order):
    paragraph = " ".join(generate_paragraphs(1, 4))
    lines = textwrap.wrap(paragraph, 42)
    items = build_lines(lines[: len(lines) // 2], x=50) + build_lines(lines[len(lines) // 2 :], x=320)
    if is_row_order:
        items.sort(key=lambda item: item[1])
    text = text_reader(pdf_factory(build_lines(["The Mill"], 60, 260, 18) + items))
    assert text.replace(".\n", ". ") == f"The Mill\n{paragraph}"


@pytest.mark.parametrize(("size", "note"), [(9, "See the parish records."), (12, "1 See the parish records.")])
def test_pdf_footnote_follows_interrupted_paragraph(pdf_factory, block_reader, size, note):
    blocks = block_reader(pdf_factory(build_lines(OPENING) + build_lines([note], 760, size=size), build_lines(CLOSING)))
    assert blocks[0].text.decode() == f"{SENTENCE}\n{note}"
    assert get_word_locations(blocks)[-1] == ("records.", "page 1")


def test_pdf_footnote_reference_is_removed(raw_pdf_factory, text_reader):
    content = "BT /L 12 Tf 72 500 Td (Model T2 broke the ice) Tj /L 7 Tf 5 Ts (12) Tj /L 12 Tf 0 Ts ( at last.) Tj ET"
    assert text_reader(raw_pdf_factory(content)) == "Model T2 broke the ice at last."


def test_pdf_ligatures_and_surrogate_pairs_are_decoded(raw_pdf_factory, text_reader):
    path = raw_pdf_factory(format_content([r"@@@@@@@@ A \002ash of \001re.", "", *OPENING, *CLOSING]))
    assert text_reader(path) == f"{'😀' * 8} A flash of fire.\n{SENTENCE}"


@pytest.mark.parametrize(
    ("rotation", "matrix"), [(90, "0 1 -1 0 600 0"), (180, "-1 0 0 -1 600 600"), (270, "0 -1 1 0 0 600")]
)
def test_pdf_rotated_pages_are_joined(raw_pdf_factory, text_reader, rotation, matrix):
    contents = [f"{matrix} cm {format_content(['The Mill', '', '', *lines])}" for lines in (OPENING, CLOSING)]
    assert text_reader(raw_pdf_factory(*contents, rotation=rotation)) == SENTENCE


def test_pdf_without_unicode_mapping_is_reported(raw_pdf_factory, text_reader, caplog):
    glyphs = ["".join(f"\\000\\{ord(letter) - 29:03o}" for letter in line) for line in OPENING]
    with pytest.raises(IdiomineError, match="no Unicode mapping"):
        text_reader(raw_pdf_factory(format_content(glyphs, "/U")))
    text = text_reader(raw_pdf_factory(format_content(OPENING + CLOSING), format_content(glyphs, "/U")))
    assert text.replace("[…]", "").strip() == SENTENCE
    assert "no Unicode mapping on page 2" in caplog.text


@pytest.mark.parametrize("stamp", ["", "Scanned by the county library, sheet {}"])
@pytest.mark.parametrize("page_count", [1, 3])
def test_pdf_scanned_raises_error(pdf_factory, text_reader, stamp, page_count):
    with pytest.raises(IdiomineError, match="book.pdf has no text layer.*OCR"):
        text_reader(pdf_factory(*(["image", *build_lines([stamp.format(n)], 800)] for n in range(page_count))))


def test_pdf_partly_scanned_warns_with_pages(pdf_factory, text_reader, caplog):
    assert text_reader(pdf_factory(build_lines(OPENING + CLOSING), ["image"], ["image"], [], ["image"])) == SENTENCE
    assert "no text layer on pages 2-3, 5." in caplog.text


def test_pdf_text_over_images_is_read(pdf_factory, text_reader, caplog):
    assert text_reader(pdf_factory(*(["image", *build_lines(lines)] for lines in (OPENING, CLOSING)))) == SENTENCE
    assert text_reader(pdf_factory(["image", *build_lines(OPENING + CLOSING)])) == SENTENCE
    assert not caplog.text


def test_pdf_encrypted_needs_empty_user_password(pdf_factory, text_reader):
    page = build_lines(OPENING + CLOSING)
    assert text_reader(pdf_factory(page, owner_password="owner")) == SENTENCE
    with pytest.raises(IdiomineError, match="book.pdf is encrypted"):
        text_reader(pdf_factory(page, owner_password="owner", user_password="user"))


def test_pdf_truncated_or_corrupt_raises_error(pdf_factory, file_factory, text_reader):
    content = pdf_factory(build_lines(OPENING), build_lines(CLOSING)).read_bytes()
    for corrupt_content in [*(content[:size] for size in range(3, len(content) - 6, 97)), b"%PDF-1.4\n%%EOF", b"text"]:
        with pytest.raises(CorruptFileError, match="corrupt.pdf"):
            text_reader(file_factory("corrupt.pdf", corrupt_content))


def test_pdf_corrupt_content_stream_raises_error(pdf_factory, text_reader):
    path = pdf_factory(build_lines(OPENING), build_lines(CLOSING))
    content = bytearray(path.read_bytes())
    content[content.index(b"stream\n") + 90] ^= 1
    path.write_bytes(content)
    with pytest.raises(CorruptFileError, match="compressed data at byte"):
        text_reader(path)


@pytest.mark.parametrize(("capital", "remainder", "separator"), [("T", "hen", ""), ("I", "t", ""), ("I", "had", " ")])
def test_pdf_drop_capital_is_attached(pdf_factory, text_reader, capital, remainder, separator):
    lines = build_lines([f"{remainder} came, and {OPENING[0]}", OPENING[1]], x=96) + build_lines(CLOSING, 128.8)
    text = text_reader(pdf_factory([(72, 114.4, 36, capital), *lines]))
    assert text == f"{capital}{separator}{remainder} came, and {SENTENCE}"


def test_pdf_concurrent_batches_give_same_text(pdf_factory, text_reader, monkeypatch):
    path = pdf_factory(*(build_lines(lines) for lines in [OPENING, CLOSING] * 10))
    monkeypatch.setattr(pdf_extraction, "PAGE_BATCH_SIZE", 3)
    with ThreadPoolExecutor(4) as executor:
        assert set(executor.map(text_reader, [path] * 12)) == {"\n".join([SENTENCE] * 10)}


def test_extract_command_reads_pdf(pdf_factory, cli):
    pages = [build_lines(lines) + build_lines([f"Page {n} of 2"], 800) for n, lines in enumerate([OPENING, CLOSING], 1)]
    assert cli("extract", pdf_factory(*pages)).stdout.strip() == SENTENCE
    assert "no text layer" in cli("extract", pdf_factory(["image"]), ok=False).stderr
