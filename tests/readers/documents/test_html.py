import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from idiomine.errors import IdiomineError
from idiomine.readers.documents import html

XHTML = '<html xmlns="http://www.w3.org/1999/xhtml"><head><title/><script src="a"/></head><body>{}</body></html>'
CASES = [
    ('<p class="melting pot"><em>red</em> ta<b>p</b>e</p>', "red tape"),
    ("<ul><li>red</li><li>tape</li></ul>", "red\ntape"),
    ("<table><tr><td>red</td><td>tape</td></tr></table>", "red\ntape"),
    ("<div>red<p>tape</p>measure</div>", "red\ntape\nmeasure"),
    ("<p>make\n   ends&nbsp;meet bur&shy;eau caf&eacute;</p>", "make ends meet bureau café"),
    ("<p>red <!-- a --><script>b</script><style>c</style><del>d</del><img alt='e'/>tape</p>", "red tape"),
    ("<p>red <span hidden=''>a</span><span style='display: none'>b</span>tape</p>", "red tape"),
    ("<pre><code>red tape</code></pre><pre>red\ntape</pre><p>red <code>tape</code></p>", "red\ntape\nred tape"),
    ("<p><ruby>red<rp>(</rp><rt>aka</rt><rp>)</rp></ruby> tape</p>", "red tape"),
    ("<p>red<sup>1</sup> tape<a href='#n'>2</a> on the 1<sup>st</sup></p>", "red tape on the 1st"),
    ("<p>see chapter <a href='#c'>3</a> <a href='#n'>[4]</a> now</p>", "see chapter 3 now"),
    ("<p>red <span role='doc-pagebreak'>12</span>tape</p>", "red tape"),
    ("<p>red<span class='footnote'>A note.</span> tape</p>", "red tape\nA note."),
    ("<p>make ends<br/>meet</p>", "make ends meet"),
    ("<p><a href='#r'>1</a>A note.</p><h1><a href='#t'>2</a></h1>", "A note.\n2"),
    ("<p><span style='display:block;float:left'>R</span>ed<span style='display:block'>tape</span></p>", "Red\ntape"),
    ("<p>well-<br/>known</p>", "well-known"),
    ("<p>Ann Red<br/>Tape Street</p>", "Ann Red\nTape Street"),
    ("<p>red<br/>\n<br/>tape</p>", "red\ntape"),
    ("<header><h1>Story</h1><p>Log in</p></header><nav>Home</nav><p>Text</p><footer>Legal</footer>", "Story\nText"),
    ("<article><header><p>Lead</p></header></article><div id='TOC'>Contents</div>", "Lead"),
]


@pytest.mark.parametrize("template", ["{}", XHTML, XHTML + "<malformed"])
@pytest.mark.parametrize(("body", "expected"), CASES)
def test_read_html_markup_yields_running_text(text_reader, file_factory, template, body, expected):
    assert text_reader(file_factory("a.html", template.format(body))) == expected


def test_read_html_headings_locate_paragraphs(location_reader):
    content = "<p>One</p><h2>The<br>Storm</h2><p>Two<p> <p>Three<span class=footnote>Note</span>"
    assert location_reader("a.html", content) == [
        ("paragraph 1", "One"),
        ("The Storm", "The\nStorm"),
        ("The Storm, paragraph 1", "Two"),
        ("The Storm, paragraph 2", "Three"),
        ("The Storm, paragraph 2, note", "Note"),
    ]


def test_read_html_compressed_file_has_title_and_size(block_reader, file_factory):
    path = file_factory("a.html.gz", gzip.compress(b"<title>A\n Story</title><p>Text<svg><title>Icon</title></svg>"))
    [block] = block_reader(path)
    assert (block.titles, block.text, block.consumed_bytes) == (["A Story"], b"Text", path.stat().st_size)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ('<meta charset="windows-1252"><p>café'.encode("cp1252"), {}),
        ('<?xml version="1.0" encoding="ISO-8859-1"?><html><p>café</p></html>'.encode("cp1252"), {}),
        ("<p>café".encode("utf-16"), {}),
        ("<p>café".encode("utf-8-sig"), {}),
        ('<meta charset="koi8-r"><p>café'.encode("cp1252"), {"encoding": "cp1252"}),
    ],
)
def test_read_html_stated_encoding_is_applied(text_reader, file_factory, content, options):
    assert text_reader(file_factory("a.html", content), **options) == "café"


def test_read_html_unstated_encoding_raises_error(text_reader, file_factory):
    with pytest.raises(IdiomineError, match="encoding"):
        text_reader(file_factory("a.html", "<p>café au lait".encode("cp1252")))


def test_read_html_unclosed_header_keeps_text(text_reader, file_factory):
    assert text_reader(file_factory("a.html", "<header>" + "<p>red tape" * 500)).count("red tape") == 500


def test_read_html_deep_nesting_is_read_up_to_limit(text_reader, file_factory):
    assert text_reader(file_factory("a.html", "<div>" * 3000 + "red tape")) == "red tape"
    with pytest.raises(IdiomineError, match="nested over"):
        text_reader(file_factory("b.html", "<div>" * (html.MAX_DEPTH + 1)))


def test_read_html_oversized_file_raises_error(text_reader, file_factory, monkeypatch):
    monkeypatch.setattr(html, "MAX_FILE_BYTES", 100)
    with pytest.raises(IdiomineError, match="MB of markup"):
        text_reader(file_factory("a.html.gz", gzip.compress(b"<p>a" * 100)))


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.lists(st.tuples(st.text("ab \n", max_size=4), st.sampled_from(["em", "span", "x-y"])), max_size=6)))
def test_parse_html_inline_markup_does_not_change_words(paragraphs):
    body = "".join("<p>" + "".join(f"<{tag}>{text}</{tag}>" for text, tag in runs) + "</p>" for runs in paragraphs)
    expected = [" ".join("".join(text for text, _ in runs).split()) for runs in paragraphs]
    for content in (body, XHTML.format(body)):
        page = html.parse_html(content.encode(), "a.html")
        assert [paragraph.text for paragraph in page.paragraphs] == list(filter(None, expected))
