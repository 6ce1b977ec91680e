import pytest

from idiomine.errors import IdiomineError
from idiomine.io.zip_container import MIN_BYTES_FOR_RATIO_CHECK


@pytest.mark.parametrize("suffix", ["docx", "odt", "epub"])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\xd0\xcf\x11\xe0" + bytes(600), "password-protected"),
        (b"PK\x03\x04" + bytes(600), "corrupt or truncated"),
        (b"Plain text.", "not a zip container"),
    ],
    ids=["compound", "truncated", "text"],
)
def test_open_package_invalid_container_raises_error(text_reader, file_factory, suffix, content, message):
    with pytest.raises(IdiomineError, match=message):
        text_reader(file_factory(f"a.{suffix}", content))


def test_read_member_zip_bomb_raises_error(text_reader, file_factory, zip_factory):
    content = zip_factory({"content.xml": bytes(MIN_BYTES_FOR_RATIO_CHECK + 1)})
    with pytest.raises(IdiomineError, match="zip bomb"):
        text_reader(file_factory("a.odt", content))


@pytest.mark.parametrize(
    ("members", "message"),
    [({"a.txt": "Text"}, "has no 'content.xml'"), ({"content.xml": "<a>"}, "invalid XML")],
)
def test_parse_member_missing_or_malformed_raises_error(text_reader, file_factory, zip_factory, members, message):
    with pytest.raises(IdiomineError, match=message):
        text_reader(file_factory("a.odt", zip_factory(members)))


def test_parse_member_external_entity_is_not_expanded(text_reader, file_factory, zip_factory):
    url = file_factory("entity.txt", "external").as_uri()
    content = f'<!DOCTYPE a [<!ENTITY b SYSTEM "{url}">]><a><body><text>&b;</text></body></a>'
    with pytest.raises(IdiomineError, match="invalid XML"):
        text_reader(file_factory("a.odt", zip_factory({"content.xml": content})))
