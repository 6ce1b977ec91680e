import random
import re
from bisect import bisect_right

import pytest

from idiomine.readers import plain, segments
from idiomine.readers.segments import Boundary, Segment, pack_segments


@pytest.mark.parametrize("seed", range(20))
def test_pack_segments_every_word_keeps_its_location_and_document(monkeypatch, seed):
    for module in (plain, segments):
        monkeypatch.setattr(module, "BLOCK_BYTES", 200)
    monkeypatch.setattr(plain, "BOUNDARY_SEARCH_BYTES", 100)
    rng = random.Random(seed)
    items, expected, document_title = [], [], ""
    for index in range(100):
        boundary = rng.choice(list(Boundary)) if index else Boundary.DOCUMENT
        title = f"title {index}" if boundary is Boundary.DOCUMENT else None
        document_title = title or document_title
        words = [f"<é{index}:{position}>" for position in range(rng.choice([0, 0, 1, 3, 8, 90]))]
        text = "".join(rng.choice([" ", " ", "\n", "\r\n \n", "\0"]) + word for word in words) + rng.choice(["", " \n"])
        items.append(Segment(text, f"page {index}", boundary, title))
        expected += ((word, f"page {index}", document_title) for word in words)
    actual, previous_title = [], None
    for block in pack_segments(items, "name", lambda: 0):
        assert len(block.text) <= 400
        assert block.text == block.text.strip()
        assert len(block.titles) == block.text.count(b"\n\n") + 1
        assert block.continues == (block.titles[0] == previous_title)
        offsets, values = block.get_locations()
        for word in re.finditer(rb"<.*?>", block.text):
            title = block.titles[block.text.count(b"\n\n", 0, word.start())]
            actual.append((word[0].decode(), values[bisect_right(offsets, word.start()) - 1], title))
        previous_title = block.titles[-1]
    assert actual == expected


def test_pack_segments_boundary_separates_texts():
    items = [Segment("a", 1), *(Segment("b", 1, boundary) for boundary in Boundary)]
    assert [block.text for block in pack_segments(items, "name", lambda: 0)] == [b"ab b\nb\n\nb"]
