import bz2
import gzip
import random
from itertools import permutations

import pytest

from idiomine.errors import IdiomineError
from idiomine.readers.wikipedia import mediawiki


@pytest.fixture(scope="module")
def articles():
    rng = random.Random(1)
    return [" ".join(f"w{rng.randrange(9999)}" for _ in range(rng.choice([3, 300, 3000]))) for _ in range(90)]


def compress_multistream(data):
    return b"".join(bz2.compress(data[start : start + 150_000], 1) for start in range(0, len(data), 150_000))


def test_read_mediawiki_mixed_pages_yields_last_revision_of_articles(file_factory, dump_factory, block_reader):
    path = file_factory(
        "dump",
        dump_factory(
            '<page><title>Empty</title><ns>0</ns><revision><text bytes="0"/></revision></page>',
            "It rained. [[Kategoria:Euria|E]]",
            '<page><title>R</title><ns>0</ns><redirect title="A"/><revision><text>moved</text></revision></page>',
            "<page><title>T</title><ns>1</ns><revision><text>talk</text></revision></page>",
            "<page><title>Eztabaida:Old</title><revision><text>talk</text></revision></page>",
            "<page><title>A &amp; B</title><revision><text>old</text></revision><revision><text>new</text></revision>"
            "</page>",
        ),
    )
    [block] = block_reader(path)
    assert (block.text, block.titles) == (b"It rained.\n\nnew", ["Page 1", "A & B"])


def test_read_mediawiki_revisions_in_any_order_yields_newest(file_factory, dump_factory, text_reader):
    revisions = [
        f"<revision><id>{revision_id}</id><timestamp>{year}-01-01T00:00:00Z</timestamp><text>{text}</text></revision>"
        for revision_id, year, text in [(500, 2003, "imported"), (99, 2020, "old"), (100, 2020, "new")]
    ]
    pages = [f"<page><title>A</title><ns>0</ns>{''.join(order)}</page>" for order in permutations(revisions)]
    assert text_reader(file_factory("dump", dump_factory(*pages))).split() == ["new"] * 6


def test_read_mediawiki_utf16_dump_is_detected(file_factory, dump_factory, text_reader):
    assert (
        text_reader(file_factory("a.xml.bz2", bz2.compress(dump_factory("Здравей").decode().encode("utf-16"))))
        == "Здравей"
    )


@pytest.mark.parametrize("compress", [bytes, gzip.compress, compress_multistream, lambda data: bz2.compress(data, 1)])
@pytest.mark.parametrize("partition_bytes", [15_000, 90_001])
def test_read_mediawiki_byte_ranges_yield_each_article_once(
    file_factory, dump_factory, text_reader, articles, compress, partition_bytes, monkeypatch
):
    monkeypatch.setattr(mediawiki, "BLOCK_BYTES", 50_000)
    assert text_reader(
        file_factory("dump", compress(dump_factory(*articles))), partition_bytes=partition_bytes
    ) == "\n\n".join(articles)


@pytest.mark.parametrize("partition_bytes", [90_001, 1 << 24])
def test_read_mediawiki_corrupt_dump_raises(file_factory, dump_factory, text_reader, articles, partition_bytes):
    xml = dump_factory(*articles)
    compressed = compress_multistream(xml)
    second_stream_start = compressed.index(b"BZh1", 10)
    corrupt_dumps = [xml[:-5000], xml.removesuffix(b"\n</mediawiki>\n"), xml.replace(b"</title>", b"", 1), xml[:200]]
    corrupt_dumps += [compressed[:-5000], compressed[:second_stream_start], compressed[: second_stream_start + 8]]
    corrupt_dumps += [
        compressed[:offset] + b"\x55\xaa" + compressed[offset + 2 :]
        for offset in (second_stream_start, second_stream_start + 5, second_stream_start - 8, len(compressed) // 2)
    ]
    for content in corrupt_dumps:
        with pytest.raises(IdiomineError, match="dump is corrupt or truncated"):
            text_reader(file_factory("dump", content), partition_bytes=partition_bytes)


def test_read_mediawiki_page_over_limit_raises(file_factory, dump_factory, text_reader, monkeypatch):
    monkeypatch.setattr(mediawiki, "BLOCK_BYTES", 1000)
    monkeypatch.setattr(mediawiki, "MAX_PAGE_BYTES", 5000)
    with pytest.raises(IdiomineError, match="pages-articles"):
        text_reader(file_factory("dump", dump_factory("word " * 2000)))
