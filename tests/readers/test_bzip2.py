import bz2
import io
import random
from itertools import pairwise

from idiomine.readers.bzip2 import decompress_byte_range


def test_decompress_byte_range_adjacent_ranges_concatenate_to_content():
    data = random.Random(2).randbytes(1_300_000)
    compressed = bz2.compress(data, 1) + bz2.compress(b"") + bz2.compress(b"end")
    file, size = io.BytesIO(compressed), len(compressed)
    for offsets in ([0, size], [0, 4, 5, 100_000, 1_048_577, size - 3, size]):
        chunks = [chunk for start, end in pairwise(offsets) for chunk in decompress_byte_range(file, "x", start, end)]
        assert b"".join(chunks) == data + b"end"
