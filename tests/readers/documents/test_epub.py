from urllib.parse import quote

import pytest

from idiomine.errors import IdiomineError

ENCRYPTION = '<encryption><EncryptedData><CipherReference URI="{}"/></EncryptedData></encryption>'


@pytest.fixture
def epub_factory(zip_factory):
    """Builds a file from each document's body, in reading order. The archive has the opposite order."""

    def build_epub(bodies, nav=None, ncx=None, encrypted_name=None):
        members = {
            f"book/{name}": f"<html><head><title/></head><body>{bodies[name]}</body></html>"
            for name in reversed(bodies)
        }
        items = "".join(f'<item id="{name}" href="{quote(name)}"/>' for name in bodies)
        if nav:
            items += '<item id="nav" href="nav/toc" properties="nav"/>'
            members["book/nav/toc"] = f"<html><nav><ol>{nav}</ol></nav></html>"
        if ncx:
            items += '<item id="ncx" href="ncx" media-type="application/x-dtbncx+xml"/>'
            members["book/ncx"] = f"<ncx><navMap>{ncx}</navMap></ncx>"
        if encrypted_name:
            members["META-INF/encryption.xml"] = ENCRYPTION.format(encrypted_name)
        spine = "".join(f'<itemref idref="{name}"/>' for name in bodies)
        members["book/a.opf"] = f"<package><title>A Story</title>{items}<spine>{spine}</spine></package>"
        members["META-INF/container.xml"] = '<container><rootfile full-path="book/a.opf"/></container>'
        return zip_factory(members)

    return build_epub


def format_link(url, title, children=""):
    return f'<li><a href="../{url}">{title}</a><ol>{children}</ol></li>'


def test_read_epub_navigation_gives_chapters_in_spine_order(location_reader, epub_factory):
    bodies = {
        "title": "<p>A Story</p>",
        "z z": '<h1>I</h1><p>One</p><h2 id="s">Section</h2><p id="c">Two<br></p>',
        "continuation": "<p>Three</p>",
        "image": "<img/>",
        "a": "<p>Four</p>",
    }
    nav = format_link("title", "Section 1")
    nav += format_link("z%20z", "The&nbsp;Storm", format_link("z%20z#s", "Section"))
    nav += f"<li><span>Group</span><ol>{format_link('z%20z#c', 'Calm &amp; Sun')}</ol></li>"
    nav += format_link("image", "End")
    assert location_reader("a.epub", epub_factory(bodies, nav)) == [
        ("front matter", "A Story"),
        ("chapter 1: The Storm", "I\nOne\nSection"),
        ("chapter 2: Calm & Sun", "Two\nThree"),
        ("chapter 3: End", "Four"),
    ]


def test_read_epub_parts_are_not_numbered(location_reader, epub_factory):
    nav = format_link("a", "Part One", format_link("a#b", "Storm")) + format_link("c", "End")
    content = epub_factory({"a": '<h1>Part One</h1><h2 id="b">Storm</h2>', "c": "Text"}, nav)
    locations = [location for location, _ in location_reader("a.epub", content)]
    assert locations == ["Part One", "chapter 1: Storm", "chapter 2: End"]


def test_read_epub_ncx_gives_titles(location_reader, epub_factory):
    ncx = '<navPoint><navLabel><text>Storm</text></navLabel><content src="a"/></navPoint>'
    assert location_reader("a.epub", epub_factory({"a": "Text"}, ncx=ncx)) == [("chapter 1: Storm", "Text")]


def test_read_epub_without_navigation_uses_headings(location_reader, epub_factory):
    bodies = {"a": "<h2>Storm</h2><h3>Rain</h3><p>One</p><h2>Calm</h2>", "b": "<p>Two</p>"}
    assert location_reader("a.epub", epub_factory(bodies)) == [
        ("chapter 1: Storm", "Storm\nRain\nOne"),
        ("chapter 2: Calm", "Calm"),
        ("chapter 3", "Two"),
    ]


def test_read_epub_obfuscated_font_is_not_drm(block_reader, file_factory, epub_factory):
    [block] = block_reader(file_factory("a.epub", epub_factory({"a": "Text"}, encrypted_name="book/font.otf")))
    assert (block.titles, block.text) == (["A Story"], b"Text")


def test_extract_command_drm_is_reported(cli, file_factory, epub_factory):
    path = file_factory("a.epub", epub_factory({"a": "Text"}, encrypted_name="book/a"))
    assert "DRM" in cli("extract", path, ok=False).stderr


def test_read_epub_truncated_or_altered_file_never_crashes(text_reader, file_factory, epub_factory):
    content = epub_factory({"a": "<p>red tape</p>"})
    for index in range(1, len(content), 5):
        for variant in (content[:index], content[:index] + bytes([content[index] ^ 0xFF]) + content[index + 1 :]):
            try:
                assert text_reader(file_factory("a.epub", variant)) == "red tape"
            except IdiomineError as error:
                assert "a.epub" in str(error)
