import base64
import hashlib
import io

from lxml import html

import idiomine
from idiomine.matching.writers.chunks import number_blocks, search_chunk
from idiomine.matching.writers.report.page import HtmlReport
from idiomine.matching.writers.report.summary import MAX_LINKED_OCCURRENCES
from idiomine.readers.segments import Boundary, Segment, pack_segments

MARKUP = '<script>alert("x")</script> &amp; <img src=x>'


def render_segments(segments, expressions, file_name="book.pdf"):
    report, matcher = HtmlReport(io.BytesIO()), idiomine.load(expressions)._get_matcher()
    for chunk in number_blocks(pack_segments(segments, file_name, lambda: 0)):
        report.add_chunk(search_chunk(chunk, matcher, overlaps=True))
    return html.fromstring(b"".join(report.render_page()))


def get_texts(page, path):
    return [element.text_content().strip() for element in page.xpath(path)]


def test_report_command_writes_self_contained_page(cli):
    page = html.fromstring(cli("tag", "--format", "html", stdin="They hate the red tape.\n").stdout)
    assert page.xpath("//meta[@name='generator']/@content") == [f"idiomine {idiomine.__version__}"]
    [policy] = page.xpath("//meta[@http-equiv='Content-Security-Policy']/@content")
    digest = base64.b64encode(hashlib.sha256(page.find(".//style").text.encode()).digest()).decode()
    assert policy.startswith(f"default-src 'none'; style-src 'sha256-{digest}';")
    assert not page.xpath("//script | //link | //@src | //@style | //@href[not(starts-with(., '#'))]")
    assert get_texts(page, "//article//mark") == ["red tape"]


def test_report_links_overlapping_and_frequent_matches_in_both_directions():
    page = render_segments(
        [Segment("A red tape measure. " + "Red tape. " * 30, "page 1")], ["red tape", "tape measure"]
    )
    ids = page.xpath("//@id")
    assert len(ids) == len(set(ids))
    assert {link.removeprefix("#") for link in page.xpath("//@href")} <= set(ids)
    assert get_texts(page, "//tbody/tr/th | //tbody/tr/td[@class='count']") == ["red tape", "31", "tape measure", "1"]
    assert len(page.xpath("//tbody/tr[1]//a")) == MAX_LINKED_OCCURRENCES
    assert get_texts(page, "//tbody/tr[1]//span")[1:] == ["and 6 more"]
    assert get_texts(page, "//article//mark")[:2] == ["red tape measure", "Red tape"]


def test_report_shows_sections_and_locations_inside_paragraphs():
    segments = [
        Segment("Rain, again", "Rain, again"),
        Segment("They cut the red", "Rain, again, paragraph 1", Boundary.PARAGRAPH),
        Segment("tape at last.", "page 2", Boundary.SPACE),
        Segment("It ended.", "Notes, paragraph 1", Boundary.PARAGRAPH),
    ]
    page = render_segments(segments, ["red tape"])
    assert get_texts(page, "//article/h3") == ["Rain, again", "Notes"]
    assert get_texts(page, "//article/p") == ["They cut the red tape at last.", "It ended."]
    assert page.xpath("//@data-label") == ["paragraph 1", "page 2", "paragraph 1"]
    assert get_texts(page, "//article//mark") == ["red tape"]


def test_report_abbreviates_chapters_and_repeated_locations():
    labels = ["chapter 1: Rain", "chapter 1: Rain", "Notes, paragraph 1", "Notes, paragraph 2"]
    segments = [Segment("Rain", labels[0]), *(Segment("Red tape.", label, Boundary.PARAGRAPH) for label in labels)]
    page = render_segments(segments, ["red tape"])
    assert get_texts(page, "//p[@class='locations']") == ["chapter 1 (2) · Notes, paragraph 1 · paragraph 2"]
    assert get_texts(page, "//article/h3") == ["Rain", "Notes"]
    assert page.xpath("//h3/span/@data-label") == ["chapter 1"]


def test_report_with_markup_in_every_field_keeps_it_text():
    segments = [Segment(f'{MARKUP} a "<b" c\x1b', f"{MARKUP}, page 1", title=f"Title {MARKUP}")]
    page = render_segments(segments, ['a "<b" c'], file_name="<img src=x>")
    assert not page.xpath("//script | //img | //main//b")
    assert get_texts(page, "//article/*") == ["<img src=x>", f"Title {MARKUP}", MARKUP, f'{MARKUP} a "<b" c\ufffd']
    assert page.xpath("//mark/a/@title") == ['a "<b" c']


def test_report_with_summary_has_no_text_or_links(file_factory, tmp_path):
    paths = [file_factory(name, "Cut red tape. Other text.") for name in ("a.txt", "b.txt")]
    idiomine.tag(paths, tmp_path / "summary.html", lexicon=["red tape"], summary=True)
    page = html.fromstring((tmp_path / "summary.html").read_bytes())
    assert not page.xpath("//article | //a")
    assert get_texts(page, "//p[@class='locations']/span") == [f"{path}: line 1" for path in paths]
