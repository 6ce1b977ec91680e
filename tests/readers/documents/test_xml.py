import random

import pytest

from idiomine.errors import IdiomineError
from idiomine.readers.documents.xml_elements import MAX_DEPTH, stream_events

DECLARATION = '<?xml version="1.0"?>'
TEI = (
    '<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><fileDesc><titleStmt><title>{}</title><title>Subtitle</title>'
    "</titleStmt><p>Header</p></fileDesc></teiHeader><text><body>{}</body></text></TEI>"
)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('<p>bureau-\n<lb break="no"/>cra <fw>Head</fw>\n<pb break="no"/> cy red<lb/>tape</p>', "bureaucracy red tape"),
        ("<p>red <choice>\n<sic>tpae</sic>\n<corr>tape</corr>\n</choice>s</p>", "red tapes"),
        ("<p><app><rdg>rod</rdg><lem>red</lem></app> <del>tap</del><add>tape</add></p>", "red tape"),
        ("<p>red<note><p>A note.</p></note> tape</p><p>End</p>", "red tape\nA note.\nEnd"),
        ('<p>red<ref target="#n">1</ref> tape<hi rend="sup">2</hi> on <ref>3</ref></p>', "red tape on 3"),
        ("<s><w>red</w><w>tape</w><pc>,</pc><w>well</w><pc>-</pc><w>known</w></s>", "red tape, well-known"),
        ('<s>\n<w>do</w><w>n\'t</w>\n<w join="right">go</w>\n<pc>.</pc></s>', "don't go."),
        ("<p>red <gap><desc>torn</desc></gap> tape</p>", "red […] tape"),
        ("<lg><l>red</l><l>tape</l></lg><list><item>red</item><item>tape</item></list>", "red\ntape\nred\ntape"),
        ("<p><persName><forename>Ann</forename><surname>Lee</surname></persName></p>", "Ann Lee"),
        ('<div type="contents"><p>Storm</p></div><p>Text</p>', "Text"),
    ],
)
def test_read_xml_tei_yields_running_text(text_reader, file_factory, body, expected):
    assert text_reader(file_factory("a.tei", TEI.format("Story", body))) == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('<a><b c="d">the <e>red</e> ta<f>p</f>e<!-- g --></b></a>', "the red tape"),
        ("<a><b>red</b><c>tape</c></a>", "red\ntape"),
        ("<a><b><c>red</c> <c>tape</c> here</b><b><c>red</c> <c>tape</c></b></a>", "red tape here\nred tape"),
        ("<a>\n  <b>\n  New\n  York\n  </b>\n</a>", "New York"),
        ("<a>make ends\nmeet</a>", "make ends meet"),
        ("<a>\nit is red\ntape is cheap\n</a>", "it is red\ntape is cheap"),
        ("<a>caf&eacute; <![CDATA[& tea]]></a>", "café & tea"),
        ('<!DOCTYPE a [<!ENTITY b "red">]><a>&b; tape</a>', "red tape"),
        ("<html><head><title>A</title></head><p>red&nbsp;<i>tape</i></p><style>b</style></html>", "red tape"),
    ],
)
def test_read_xml_unknown_vocabulary_yields_running_text(text_reader, file_factory, content, expected):
    assert text_reader(file_factory("a.xml", DECLARATION + content)) == expected


def test_read_xml_several_roots_without_declaration_are_read(text_reader, file_factory):
    assert text_reader(file_factory("a.tei", "\n<doc>red</doc>\n<doc>tape</doc>")) == "red\ntape"


def test_read_xml_tei_corpus_yields_titled_documents(block_reader, file_factory):
    header = "<teiHeader><titleStmt><title>Corpus</title></titleStmt></teiHeader>"
    content = f"<teiCorpus>{header}{TEI.format('A', '<p>One</p>')}{TEI.format('B', '<p>Two</p>')}</teiCorpus>"
    [block] = block_reader(file_factory("a.tei", content))
    assert (block.titles, block.text) == (["A", "B"], b"One\n\nTwo")


def test_read_xml_tei_is_located_by_head_and_page(location_reader):
    body = '\n<p>One</p><div><head>The <hi>Storm</hi></head><p>red <pb n="2"/>tape</p></div><div><p>End</p></div>'
    assert location_reader("a.tei", TEI.format("A", body)) == [
        (2, "One"),
        ("The Storm", "The Storm\nred"),
        ("The Storm, page 2", "tape"),
        ("page 2", "End"),
    ]


def test_read_xml_random_markup_locates_every_word_at_its_line(location_reader):
    rng = random.Random(0)
    separators = [" ", "\n", "\r\n", " <!--\n--> ", " <x\n/>", "</p>\n<p>", "&#10;", " <i>\n</i>", "\n" * 200]
    fragments, line = [DECLARATION, "<a><p>"], 1
    for separator in rng.choices(separators, k=5000):
        fragments += f"w{line}", separator
        line += separator.count("\n")
    located_texts = location_reader("a.xml", "".join(fragments) + "</p></a>")
    words = [(word, location) for location, text in located_texts for word in text.split()]
    assert line > 1 << 16 and len(words) == 5000
    assert all(word == f"w{location}" for word, location in words)


@pytest.mark.parametrize("encoding", ["utf-16", "iso-8859-5", "shift_jis"])
def test_read_xml_declared_encoding_is_applied(text_reader, file_factory, encoding):
    content = f'<?xml version="1.0" encoding="{encoding}"?><a>Привет</a>'.encode(encoding)
    assert text_reader(file_factory("a.xml", content)) == "Привет"


def test_read_xml_external_entity_is_not_expanded(text_reader, file_factory):
    url = file_factory("entity.txt", "external").as_uri()
    content = f'<!DOCTYPE a SYSTEM "{url}" [<!ENTITY b SYSTEM "{url}">]><a>red &b; tape</a>'
    assert text_reader(file_factory("a.xml", content)) == "red […] tape"


def test_read_xml_exponential_entities_raise_error(text_reader, file_factory):
    entities = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9))
    with pytest.raises(IdiomineError, match="amplification"):
        text_reader(file_factory("a.xml", f'<!DOCTYPE a [<!ENTITY e0 "{"a" * 100}">{entities}]><a>&e9;</a>'))


@pytest.mark.parametrize("content", [DECLARATION + "<a>\n<b>text", "<TEI>\n<p>text", "<TEI>\nA & B</TEI>"])
def test_read_xml_malformed_file_raises_error_with_line(text_reader, file_factory, content):
    with pytest.raises(IdiomineError, match="not well-formed XML.* line 2"):
        text_reader(file_factory("a.tei", content))


def test_read_xml_deep_nesting_is_read_up_to_limit(text_reader, file_factory):
    assert text_reader(file_factory("a.tei", "<a>" * 5000 + "red tape" + "</a>" * 5000)) == "red tape"
    with pytest.raises(IdiomineError, match="nested over"):
        text_reader(file_factory("b.tei", "<a>" * (MAX_DEPTH + 1)))


def test_stream_events_long_input_is_consumed_incrementally():
    chunks = iter([b"<a>", *[b"<p>text</p>" * 1000] * 100, b"</a>"])
    assert any(stream_events(chunks, "a.xml"))
    assert len(list(chunks)) > 90
