"""The primitives with which the tokenizer's kernels read UTF-8."""

from typing import Any

import numpy as np

from idiomine.runtime.array_types import UInt8Array
from idiomine.runtime.jit import kernel
from idiomine.text.characters import CLASS_TABLE_SIZE, INVISIBLE, SPACE, UNSPACED

CASE_BIT = 32  # set in lowercase ASCII letters
LOWER_A_BYTE, LOWER_Z_BYTE = b"az"

_MAX_PACKED_BYTES = 7


def pack_words(words: str) -> tuple[int, ...]:
    """Return the `pack_word` key of each space-separated word."""
    return tuple(int.from_bytes(bytes(byte | CASE_BIT for byte in word.encode())) for word in words.split())


def create_letter_mask(letters: str) -> int:
    """Return a set of lowercase ASCII letters, for `is_letter_in_mask`."""
    return sum(1 << (ord(letter) - LOWER_A_BYTE) for letter in letters)


@kernel(interpretable=True, inline="llvm")
def read_character(text: UInt8Array, position: int, classes: UInt8Array) -> tuple[int | np.int64, int]:
    """Return the class of the character at `position`, and the offset of the next character."""
    if position >= len(text):
        return SPACE, position
    lead_byte = np.int64(text[np.uint64(position)])
    if lead_byte < 0x80:
        return np.int64(classes[np.uint64(lead_byte)]), position + 1
    byte_count = 2 if lead_byte < 0xE0 else 3 if lead_byte < 0xF0 else 4
    end = min(position + byte_count, len(text))
    code_point = lead_byte & (0x7F >> byte_count)
    for index in range(position + 1, end):
        code_point = code_point << 6 | (text[index] & 0x3F)
    if code_point >= CLASS_TABLE_SIZE:
        return (UNSPACED if code_point < 0xE0000 else INVISIBLE), end
    return np.int64(classes[code_point]), end


@kernel(interpretable=True, inline="llvm")
def read_byte(text: UInt8Array, position: int) -> Any:
    """Return the byte at `position`, or 0 after the end of `text`."""
    return np.int64(text[np.uint64(position)]) if position < len(text) else 0


@kernel(interpretable=True, inline="llvm")
def is_letter_in_mask(byte: int, mask: int) -> bool:
    """Whether `byte` is an ASCII letter of either case in the result of `create_letter_mask`."""
    letter = np.int64(byte) | CASE_BIT
    return bool(LOWER_A_BYTE <= letter <= LOWER_Z_BYTE and mask >> (letter - LOWER_A_BYTE) & 1)


@kernel(interpretable=True, inline="llvm")
def pack_word(text: UInt8Array, start: int, end: int) -> np.int64:
    """Return a key for `text[start:end]` that ignores ASCII case, or 0 if the slice is too long to pack."""
    key = np.int64(0)
    if end - start <= _MAX_PACKED_BYTES:
        for index in range(start, end):
            key = key << 8 | np.int64(text[index]) | CASE_BIT
    return key
