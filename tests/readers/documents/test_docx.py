import re

import pytest

from idiomine.errors import IdiomineError

TRANSITIONAL = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
STRICT = "http://purl.oclc.org/ooxml/wordprocessingml/main"


def format_field(instruction, result):
    begin, separate, end = (f'<r><fldChar w:fldCharType="{name}"/></r>' for name in ("begin", "separate", "end"))
    return f"{begin}<r><instrText>{instruction}</instrText></r>{separate}{result}{end}"


@pytest.fixture
def docx_factory(zip_factory):
    """Builds a file from the content of its parts, in which [text] is a run."""

    def build_docx(body, namespace=TRANSITIONAL, **parts):
        members = {"docProps/core.xml": "<coreProperties><title>A Story</title></coreProperties>"}
        for name, content in {"document": f"<body>{body}</body>", **parts}.items():
            content = re.sub(r"\[(.*?)\]", r"<r><t>\1</t></r>", content)
            members[f"word/{name}.xml"] = f'<{name} xmlns="{namespace}" xmlns:w="{namespace}">{content}</{name}>'
        return zip_factory(members)

    return build_docx


@pytest.mark.parametrize("namespace", [TRANSITIONAL, STRICT])
@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("<p>[re]\n<hyperlink>[d ]</hyperlink><ins>[ta]</ins><sdt><sdtContent>[pe]</sdtContent></sdt></p>", "red tape"),
        ("<tbl><tr><tc><p>[red]</p></tc><tc><p>[tape]</p></tc></tr></tbl>", "red\ntape"),
        ("<p>[red ]<del><r><delText>a</delText><br/></r></del><moveFrom>[b]</moveFrom>[tape]</p>", "red tape"),
        ("<p><pPr><rPr><del/></rPr></pPr>[red ]</p><p>[tape]</p><p>[end]</p>", "red tape\nend"),
        ('<p><pPr><framePr w:dropCap="drop"/></pPr>[R]</p><p>[ed tape]</p>', "Red tape"),
        ("<p><r><t>a</t><tab/><t>b</t><noBreakHyphen/><t>c</t><softHyphen/><t>d</t><br/><t>e</t></r></p>", "a b-cd e"),
        ("<p>[red ]<r><rPr><vanish/></rPr><t>hidden</t></r>[tape]</p>", "red tape"),
        ('<p>[red]<r><rPr><vertAlign w:val="superscript"/></rPr><t>1</t></r>[ tape]</p>', "red tape"),
        ("<p><r><ruby><rt>[aka]</rt><rubyBase>[red]</rubyBase></ruby></r>[ tape]</p>", "red tape"),
        (f"<p>[red ]{format_field('HYPERLINK a', '[tape]')}</p>", "red tape"),
        (f"<p>{format_field(' TOC ', format_field('PAGEREF', '[1]') + '</p><p>[Storm]')}</p><p>[Text]</p>", "Text"),
        ('<p><r><fldChar w:fldCharType="begin"/></r></p><p>[Text]</p>', "Text"),
        ('<p><pPr><pStyle w:val="TOC1"/></pPr>[Storm]</p><p>[Text]</p>', "Text"),
        (
            "<p>[red]<r><AlternateContent><Choice><txbxContent><p>[Box]</p></txbxContent></Choice>"
            "<Fallback><txbxContent><p>[Box]</p></txbxContent></Fallback></AlternateContent></r>[ tape]</p>",
            "red tape\nBox",
        ),
    ],
)
def test_read_docx_markup_yields_running_text(text_reader, file_factory, docx_factory, namespace, body, expected):
    assert text_reader(file_factory("a.docx", docx_factory(body, namespace, header1="<p>[Header]</p>"))) == expected


def test_read_docx_localized_heading_and_note_are_located(location_reader, docx_factory):
    content = docx_factory(
        '<p><pPr><pStyle w:val="Kapitel"/></pPr>[Storm]</p><p/>'
        '<p>[red]<r><footnoteReference w:customMarkFollows="1" w:id="2"/><t>*</t></r>[ tape]</p>',
        styles='<style w:styleId="berschrift1"><name w:val="heading 1"/></style>'
        '<style w:styleId="Kapitel"><basedOn w:val="berschrift1"/></style>',
        footnotes='<footnote w:id="2"><p>[A note.]</p></footnote>',
    )
    assert location_reader("a.docx", content) == [
        ("Storm", "Storm"),
        ("Storm, paragraph 1", "red tape"),
        ("Storm, paragraph 1, note", "A note."),
    ]


def test_read_docx_core_properties_give_title(block_reader, file_factory, docx_factory):
    assert block_reader(file_factory("a.docx", docx_factory("<p>[Text]</p>")))[0].titles == ["A Story"]


def test_read_docx_deep_nesting_is_read_up_to_limit(text_reader, file_factory, docx_factory):
    def create_nested_file(depth):
        return file_factory("a.docx", docx_factory("<sdt>" * depth + "<p>[Text]</p>" + "</sdt>" * depth))

    assert text_reader(create_nested_file(1500)) == "Text"
    with pytest.raises(IdiomineError, match="nested over"):
        text_reader(create_nested_file(3000))


def test_extract_command_docx_prints_text(cli, file_factory, docx_factory):
    assert cli("extract", file_factory("a.docx", docx_factory("<p>[red ][tape]</p>"))).stdout.strip() == "red tape"
