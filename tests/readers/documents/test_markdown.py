import pytest

from idiomine.errors import IdiomineError


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("*red* ta**p**e and\r\n[ends](melting-pot 'a') ![b](c) meet", "red tape and ends meet"),
        ("- red\n- tape\n\n| red | tape |\n|--|--|", "red\ntape\nred\ntape"),
        ("```\nred tape\n```\n\n    red tape\n\n<!-- red tape -->\n\nText", "Text"),
        ("red[^a] tape\n\n[^a]: Note.\n\n[^b]: Unreferenced.", "red tape\nNote.\nUnreferenced."),
        ("red^[A *note*.] tape", "red tape\nA note."),
        ("red <https://example.org/melting-pot> tape", "red […] tape"),
        ("make ends  \nmeet", "make ends meet"),
        ("The <title> tag.\n\nText", "The <title> tag.\nText"),
        ("---\n\nText\n\n---\n\nEnd", "Text\nEnd"),
        ("+++\ntopic = 'red tape'\n+++\nText", "Text"),
        ("# Storm {#red-tape}", "Storm"),
        (">" * 150 + " red tape", "red tape"),
    ],
)
def test_read_markdown_markup_yields_running_text(text_reader, file_factory, content, expected):
    assert text_reader(file_factory("a.md", content)) == expected


@pytest.mark.parametrize("content", ['\ufeff---\r\ntitle: "A Story"\r\n---\r\nText', "# A Story\nText"])
def test_read_markdown_front_matter_or_heading_gives_title(block_reader, file_factory, content):
    assert block_reader(file_factory("a.md", content))[0].titles == ["A Story"]


def test_read_markdown_headings_locate_paragraphs(location_reader):
    assert location_reader("a.md", "Storm\n===\n\nOne\n\nTwo")[-1] == ("Storm, paragraph 2", "Two")


@pytest.mark.parametrize("prefix", [">", "- ", "[^a]: "])
def test_read_markdown_deep_nesting_raises_error(text_reader, file_factory, prefix):
    with pytest.raises(IdiomineError, match="nested over"):
        text_reader(file_factory("a.md", prefix * 1000 + "red tape"))
