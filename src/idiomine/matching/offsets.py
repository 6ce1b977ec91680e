"""Conversion of the tokens' byte offsets to code points."""

import numpy as np

from idiomine.runtime.array_types import Int32Array, UInt8Array
from idiomine.runtime.jit import kernel
from idiomine.text.tokenizer import Tokens


def get_character_offsets(text: bytes, tokens: Tokens) -> tuple[Int32Array, Int32Array]:
    """Return the start and the end of each token in code points."""
    if text.isascii():
        return tokens.starts, tokens.ends
    starts, ends = tokens.starts.copy(), tokens.ends.copy()
    _convert_offsets(np.frombuffer(text, np.uint8), starts, ends)
    return starts, ends


@kernel(interpretable=True, allocates=False)
def _convert_offsets(text: UInt8Array, starts: Int32Array, ends: Int32Array) -> None:
    """Subtract from each offset the number of UTF-8 continuation bytes before it."""
    position, continuation_count = 0, 0
    for index in range(2 * len(starts)):
        offsets = ends if index & 1 else starts
        while position < offsets[index >> 1]:
            continuation_count += int(text[position] & 0xC0 == 0x80)
            position += 1
        offsets[index >> 1] = position - continuation_count
