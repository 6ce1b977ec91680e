import pytest

from idiomine.errors import IdiomineError

PREFIX = "urn:oasis:names:tc:opendocument:xmlns"
CONTENT = (
    f'<office:document xmlns="{PREFIX}:text:1.0" xmlns:text="{PREFIX}:text:1.0" xmlns:office="{PREFIX}:office:1.0" '
    f'xmlns:draw="{PREFIX}:drawing:1.0" xmlns:table="{PREFIX}:table:1.0" xmlns:style="{PREFIX}:style:1.0">'
    '<office:automatic-styles><style:style style:name="T1" style:family="text">'
    '<style:text-properties style:text-position="super 58%"/></style:style></office:automatic-styles>'
    "<office:body><office:text>{}</office:text></office:body></office:document>"
)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("<p>r<span>ed</span><s/><a>ta</a><soft-page-break/>pe<tab/>is<line-break/>slow</p>", "red tape is slow"),
        ("<list><list-item><p>red</p></list-item></list><table:table-cell><p>tape</p></table:table-cell>", "red\ntape"),
        ("<p>red<office:annotation><p>Comment</p></office:annotation> tape</p>", "red tape"),
        ("<tracked-changes><deletion><p>Old</p></deletion></tracked-changes><p>red <change/>tape</p>", "red tape"),
        ("<table-of-content><p>Storm</p></table-of-content><p>Text</p>", "Text"),
        ('<section text:display="none"><p>Hidden</p></section><p>Text</p>', "Text"),
        ("<p><ruby><ruby-base>red</ruby-base><ruby-text>aka</ruby-text></ruby> tape</p>", "red tape"),
        ('<p>red<span text:style-name="T1">1</span> tape</p>', "red tape"),
        ("<p>red<draw:frame><draw:text-box><p>Box</p></draw:text-box></draw:frame> tape</p>", "red tape\nBox"),
    ],
)
def test_read_odt_markup_yields_running_text(text_reader, file_factory, zip_factory, body, expected):
    assert text_reader(file_factory("a.odt", zip_factory({"content.xml": CONTENT.format(body)}))) == expected
    assert text_reader(file_factory("a.xml", '<?xml version="1.0"?>' + CONTENT.format(body))) == expected


def test_read_odt_heading_and_note_are_located(location_reader, zip_factory):
    body = "<h>Storm</h><p>red<note><note-citation>1</note-citation><note-body><p>Note</p></note-body></note> tape</p>"
    assert location_reader("a.odt", zip_factory({"content.xml": CONTENT.format(body)})) == [
        ("Storm", "Storm"),
        ("Storm, paragraph 1", "red tape"),
        ("Storm, paragraph 1, note", "Note"),
    ]


def test_read_odt_encrypted_file_raises_error(text_reader, file_factory, zip_factory):
    members = {"META-INF/manifest.xml": "<manifest><encryption-data/></manifest>", "content.xml": b"\x93\x01"}
    with pytest.raises(IdiomineError, match="password"):
        text_reader(file_factory("a.odt", zip_factory(members)))
