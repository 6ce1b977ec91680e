"""Kernels that write after the first `size` bytes of `output`, and return the new size."""

import numpy as np

from idiomine.runtime.array_types import UInt8Array
from idiomine.runtime.jit import kernel

_HEX_DIGITS = tuple(b"0123456789abcdef")
_ZERO = ord("0")


@kernel(interpretable=True, inline="llvm")
def append_bytes(output: UInt8Array, size: np.int64, source: UInt8Array, start: int, end: int) -> np.int64:
    for index in range(end - start):
        output[np.uint64(size + index)] = source[np.uint64(start + index)]
    return size + end - start


@kernel(interpretable=True, inline="llvm")
def append_literal(output: UInt8Array, size: np.int64, literal: tuple[int, ...]) -> np.int64:
    for byte in literal:
        output[np.uint64(size)] = byte
        size += 1
    return size


@kernel(interpretable=True, inline="llvm")
def append_hex_byte(output: UInt8Array, size: np.int64, byte: int) -> np.int64:
    output[size], output[size + 1] = _HEX_DIGITS[byte >> 4], _HEX_DIGITS[byte & 15]
    return size + 2


@kernel(interpretable=True, inline="llvm")
def append_integer(output: UInt8Array, size: np.int64, value: int) -> np.int64:
    end, power = size + 1, 10
    while power <= value:
        end, power = end + 1, power * 10
    quotient = np.uint64(value)
    for index in range(end - 1, size - 1, -1):
        output[np.uint64(index)] = np.uint64(_ZERO) + quotient % np.uint64(10)
        quotient //= np.uint64(10)
    return end
