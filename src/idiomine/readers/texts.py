"""Texts given from Python. They are copied to the spool, with an index of their offsets and their numbers."""

import math
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, repeat

import numpy as np

from idiomine.errors import IdiomineError
from idiomine.io.streams import open_binary
from idiomine.readers.blocks import BLOCK_BYTES, Block, Locations
from idiomine.readers.segments import Boundary, Segment, encode_paragraphs, pack_segments
from idiomine.readers.source import ReadOptions, Source, TextLayout, create_source
from idiomine.readers.spool import Spool
from idiomine.readers.wrapping import unwrap_document

_SEPARATOR = Boundary.DOCUMENT.value
# The name, the options and the format are part of the input fingerprint.
_SOURCE_NAME = "texts"
_SOURCE_OPTIONS = ReadOptions(layout="lines")


def is_missing_value(item: object) -> bool:
    """Whether `item` is None, NaN or pandas' NA."""
    return item is None or type(item).__name__ == "NAType" or (isinstance(item, float) and math.isnan(item))


def spool_texts(texts: Iterable[object], layout: TextLayout, spool: Spool) -> Source:
    index = array("q")  # the offset and the number of each non-empty text

    def encode_texts() -> Iterator[bytes]:
        offset = 0
        for number, text in enumerate(texts, 1):
            if isinstance(text, str):
                if document := encode_paragraphs(unwrap_document(text, layout)):
                    index.extend((offset, number))
                    offset += len(document) + len(_SEPARATOR)
                    yield document + _SEPARATOR
            elif not is_missing_value(text):
                raise IdiomineError(f"Text {number} is of type {type(text).__name__}. Give each text as one string.")

    source = create_source(spool.write_file(encode_texts()), _SOURCE_NAME, _SOURCE_OPTIONS)
    return replace(source, format="text", detected_format="texts", index_path=spool.write_file([index.tobytes()]))


def read_texts(source: Source) -> Iterator[Block]:
    """Yield the texts that start in the source's byte range. The location of each is "text N"."""
    assert source.index_path
    index = np.memmap(source.index_path, np.int64, "r").reshape(-1, 2)
    first, stop = bisect_left(index[:, 0], source.start), bisect_left(index[:, 0], source.end)
    end_offset = index[stop, 0] if stop < len(index) else source.file_size
    offsets, numbers = np.append(index[first:stop, 0], end_offset), index[first:stop, 1].tolist()
    with open_binary(source.path) as file:
        file.seek(offsets[0])
        start = 0
        while start < len(numbers):
            end = max(start + 1, int(offsets.searchsorted(offsets[start] + BLOCK_BYTES, "right")) - 1)
            text = file.read(offsets[end] - offsets[start])
            labels = [f"text {number}" for number in numbers[start:end]]
            if len(text) > BLOCK_BYTES:
                sizes = chain([len(text)], repeat(0))
                yield from pack_segments([Segment(text.decode(), labels[0])], source.name, sizes.__next__)
            else:
                locations = Locations(offsets[start:end] - offsets[start], labels)
                yield Block(text.removesuffix(_SEPARATOR), source.name, consumed_bytes=len(text), locations=locations)
            start = end
