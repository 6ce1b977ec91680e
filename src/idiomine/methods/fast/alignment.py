"""Alignment of sampled occurrences with the elements of their patterns."""

import numpy as np

from idiomine.counting.phrases import PADDING, Phrases
from idiomine.methods.fast.context_windows import WINDOW_RADIUS, ContextWindows
from idiomine.methods.fast.gaps import FIXED_WORD, ROLE_SHIFT
from idiomine.patterns.model import DETERMINER_SLOT, FIRST_SLOT, FORM_TABLE_WIDTH, REFLEXIVE_SLOT
from idiomine.runtime.array_types import Int8Array, Int32Array
from idiomine.runtime.jit import kernel
from idiomine.text.tokenizer import ID_SHIFT

UNALIGNED = -2  # position -1 is the token before the occurrence


@kernel()
def align_elements(windows: ContextWindows, phrases: Phrases, form_table: Int32Array) -> Int8Array:
    """Return (windows, elements): each element's position in the compact occurrence, or UNALIGNED.

    A slot is aligned with the token before the next fixed word: a determiner slot with any such token, and another
    with the last token of a gap. Windows that are not sampled are left unaligned.
    """
    positions = np.full((len(windows.spans), phrases.tags.shape[1]), UNALIGNED, np.int8)
    for phrase in range(len(phrases.tags)):
        for window in range(windows.offsets[phrase], windows.offsets[phrase + 1]):
            if not windows.is_sampled[window]:
                continue
            used_positions = 0
            for element in range(phrases.tags.shape[1]):
                if phrases.tags[phrase, element] == PADDING:
                    break
                if phrases.tags[phrase, element] >= FIRST_SLOT:
                    continue
                word = phrases.words[phrase, element]
                for position in range(windows.spans[window]):
                    if used_positions >> position & 1 or windows.tags[window, 1 + position] >> ROLE_SHIFT != FIXED_WORD:
                        continue
                    form, is_match = windows.tokens[window, WINDOW_RADIUS + position] >> ID_SHIFT, False
                    for column in range(FORM_TABLE_WIDTH):
                        is_match |= form_table[form, column] == word
                    if is_match:
                        positions[window, element], used_positions = position, used_positions | 1 << position
                        slot = phrases.tags[phrase, element - 1] if element else 0
                        follows_gap = windows.tags[window, position] >> ROLE_SHIFT != FIXED_WORD
                        if slot == DETERMINER_SLOT or (slot >= FIRST_SLOT and slot != REFLEXIVE_SLOT and follows_gap):
                            positions[window, element - 1] = position - 1
                        break
    return positions
