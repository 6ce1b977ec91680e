"""A minimal acyclic automaton that maps strings to integers. It is compact, and is searched without being unpacked.

A state is a run of arcs, and an arc is `target << TARGET_SHIFT | LAST_ARC_FLAG | byte`. The target of an arc whose
byte is VALUE_BYTE is the value of the string that leads to its state. Item 0 is an arc to the start state.
"""

from collections.abc import Mapping
from itertools import islice
from typing import Any

import numpy as np

from idiomine.runtime.array_types import Int32Array
from idiomine.runtime.jit import kernel

BYTE_MASK, LAST_ARC_FLAG, TARGET_SHIFT = 0xFF, 0x100, 9
VALUE_BYTE = 0xFF  # does not occur in UTF-8
_LABEL_MASK = BYTE_MASK | LAST_ARC_FLAG
MAX_ARC_COUNT = 1 << (31 - TARGET_SHIFT)


def build_automaton(values: Mapping[str, int]) -> Int32Array:
    """Return the arcs for `values`, by the incremental algorithm for sorted input of Daciuk et al. (2000)."""
    arcs, previous_key = [0], b""
    state_offsets: dict[tuple[int, ...], int] = {}
    open_states: list[list[int]] = [[]]  # those on the path of `previous_key`

    def register_state(state: list[int]) -> int:
        state[-1] |= LAST_ARC_FLAG
        if (offset := state_offsets.setdefault(tuple(state), len(arcs))) == len(arcs):
            arcs.extend(state)
        return offset << TARGET_SHIFT

    def close_states(depth: int) -> None:
        for byte in reversed(previous_key[depth:]):
            arc = register_state(open_states.pop()) | byte
            open_states[-1].append(arc)

    for string in sorted(values):
        key = string.encode()
        depth = count_common_prefix(key, previous_key)
        close_states(depth)
        open_states.extend([] for _ in islice(key, depth, None))
        open_states[-1].append(values[string] << TARGET_SHIFT | VALUE_BYTE)
        previous_key = key
    close_states(0)
    arcs[0] = register_state(open_states[0] or [VALUE_BYTE]) | LAST_ARC_FLAG
    if len(arcs) > MAX_ARC_COUNT:
        raise OverflowError(f"an automaton has at most {MAX_ARC_COUNT} arcs, got {len(arcs)}")
    return np.array(arcs, np.int32)


def count_common_prefix[Text: (str, bytes)](first: Text, second: Text) -> int:
    length = 0
    for first_item, second_item in zip(first, second, strict=False):
        if first_item != second_item:
            break
        length += 1
    return length


def compress_arcs(arcs: Int32Array) -> Int32Array:
    """Replace each target offset with a state number plus 1, or with 0 for the previous state. These repeat more."""
    states = _number_states(arcs)
    is_value = arcs & BYTE_MASK == VALUE_BYTE
    targets = states[np.where(is_value, 0, arcs >> TARGET_SHIFT)]
    codes = np.where(targets == states - 1, 0, targets + 1)
    return np.where(is_value, arcs, codes << TARGET_SHIFT | arcs & _LABEL_MASK).astype(np.int32)


def decompress_arcs(arcs: Int32Array) -> Int32Array:
    """Invert `compress_arcs`. Raise IndexError for a state number that is out of bounds."""
    offsets = np.append(np.int32(0), np.flatnonzero(arcs & LAST_ARC_FLAG).astype(np.int32) + 1)
    is_value, codes = arcs & BYTE_MASK == VALUE_BYTE, arcs >> TARGET_SHIFT
    targets = offsets[np.where(codes == 0, _number_states(arcs), codes * ~is_value) - 1]
    return np.where(is_value, arcs, targets << TARGET_SHIFT | arcs & _LABEL_MASK)


def _number_states(arcs: Int32Array) -> Int32Array:
    """Return the number of each arc's state."""
    is_last = arcs & LAST_ARC_FLAG > 0
    return is_last.cumsum(dtype=np.int32) - is_last


def is_valid_automaton(arcs: Int32Array, value_count: int) -> bool:
    """Whether `find_value` stays inside `arcs`, and returns less than `value_count`."""
    if arcs.ndim != 1 or len(arcs) == 0 or arcs.min() < 0 or not arcs[-1] & LAST_ARC_FLAG:
        return False
    limits = np.where(arcs & BYTE_MASK == VALUE_BYTE, np.int32(value_count), np.int32(len(arcs)))
    return bool((arcs >> TARGET_SHIFT < limits).all() and arcs[0] >> TARGET_SHIFT < len(arcs))


@kernel(interpretable=True, allocates=False)
def find_value(arcs: Any, text: Any, start: int, end: int) -> int:
    """Return the value of the UTF-8 string `text[start:end]`, or 0. Interpreted, it also takes memoryviews."""
    target = arcs[0] >> TARGET_SHIFT
    for position in range(start, end + 1):
        byte = int(text[position]) if position < end else VALUE_BYTE
        while arcs[target] & BYTE_MASK != byte:
            if arcs[target] & LAST_ARC_FLAG:
                return 0
            target += 1
        target = arcs[target] >> TARGET_SHIFT
    return int(target)
