"""Derivation of a Spanish sentence from an English t-tree: the words of each slot, and the order of each node."""

from typing import NamedTuple

import numpy as np

from idiomine.mt.analysis.slots import END_SLOT, FIRST_SLOT, FORMEME, MAIN_SLOT, PARENT, Layout
from idiomine.mt.data.alignment import Alignment
from idiomine.mt.spanish.morphology import ARTICLES_AND_PREPOSITIONS, CONJUNCTIONS, encode_word, is_content_word
from idiomine.runtime.array_types import Int32Array, UInt32Array

_UNASSIGNED = -1
_MAX_GAP = 2  # unassigned words inside a slot's phrase


class Derivation(NamedTuple):
    texts: list[str]  # the Spanish phrase of each slot
    item_ranks: Int32Array  # each item's index among its siblings, in Spanish order
    slot_order: Int32Array  # the slots in Spanish order
    preceding_words: UInt32Array  # (slots, 3, 2): the words before each slot, nearest first, from `encode_word`


def extract_derivation(layout: Layout, target: list[str], alignment: Alignment) -> Derivation:
    """`target` has the normalized Spanish words."""
    items = layout.items.tolist()
    word_slots = _assign_aligned_words(layout, target, alignment)
    _assign_unaligned_words(word_slots, layout, items, target)
    slot_positions: list[list[int]] = [[] for _ in layout.keys]
    for position, slot in enumerate(word_slots):
        if slot != _UNASSIGNED:
            slot_positions[slot].append(position)
    item_ranks, slot_order = _sort_items(items, slot_positions)
    starts, end = [0] * len(slot_positions), 0
    for slot in slot_order:
        positions = slot_positions[slot]
        starts[slot], end = (positions[0], positions[-1] + 1) if positions else (end, end)
    padded_words = np.array([(0, 0)] * 3 + [encode_word(word) for word in target], np.uint32)
    return Derivation(
        [" ".join(target[positions[0] : positions[-1] + 1]) if positions else "" for positions in slot_positions],
        np.array(item_ranks, np.int32),
        np.array(slot_order, np.int32),
        padded_words[np.array(starts)[:, None] + (2, 1, 0)],
    )


def _assign_aligned_words(layout: Layout, target: list[str], alignment: Alignment) -> list[int]:
    """Return a slot for each Spanish word. Each slot gets one contiguous run: that with the most reliable links."""
    is_bidirectional = [
        source_position >= 0 and alignment.target_positions[source_position] == position
        for position, source_position in enumerate(alignment.source_positions)
    ]

    def score_run(run: list[int], is_content_slot: bool) -> float:
        return sum(
            2 * is_bidirectional[position] + (is_content_word(target[position]) == is_content_slot) + 0.1
            for position in run
        )

    word_slots = [_UNASSIGNED] * len(target)
    for slot, runs in _find_aligned_runs(layout, alignment).items():
        key = layout.keys[slot]
        best_run = max(runs, key=lambda run: score_run(run, key.is_content)) if len(runs) > 1 else runs[0]
        first, last = best_run[0], best_run[-1]
        if key.is_content and key.tag[:2] in ("NN", "VB", "CD"):  # their prepositions and articles belong to formemes
            while first < last and target[first] in ARTICLES_AND_PREPOSITIONS:
                first += 1
            while first < last and target[last] in ARTICLES_AND_PREPOSITIONS:
                last -= 1
        word_slots[first : last + 1] = [slot] * (last + 1 - first)
    return word_slots


def _find_aligned_runs(layout: Layout, alignment: Alignment) -> dict[int, list[list[int]]]:
    """Return each slot's runs of Spanish positions that are linked to it in either direction."""
    source_slots = {position: slot for slot, positions in enumerate(layout.word_positions) for position in positions}
    word_slots = [source_slots.get(position, _UNASSIGNED) for position in alignment.source_positions]
    for source_position, position in enumerate(alignment.target_positions):
        if position >= 0 and word_slots[position] == _UNASSIGNED:
            word_slots[position] = source_slots[source_position]
    slot_runs: dict[int, list[list[int]]] = {}
    for position, slot in enumerate(word_slots):
        if slot == _UNASSIGNED:
            continue
        runs = slot_runs.setdefault(slot, [])
        gap = word_slots[runs[-1][-1] + 1 : position] if runs else None
        if gap is not None and len(gap) <= _MAX_GAP and gap.count(_UNASSIGNED) == len(gap):
            runs[-1].append(position)
        else:
            runs.append([position])
    return slot_runs


def _assign_unaligned_words(word_slots: list[int], layout: Layout, items: list[list[int]], target: list[str]) -> None:
    """Assign unaligned function words to the formeme of the phrase that they begin, and other words to a neighbor."""
    slot_starts: dict[int, int] = {}
    for position, slot in enumerate(word_slots):
        slot_starts.setdefault(slot, position)
    start = 0  # of the current run of unassigned words
    for end, next_slot in enumerate(word_slots):
        if next_slot == _UNASSIGNED:
            continue
        if start < end:
            if start and layout.keys[word_slots[start - 1]].is_content:
                content_positions = (position for position in range(start, end) if is_content_word(target[position]))
                content_end = max(content_positions, default=start - 1) + 1
                word_slots[start:content_end] = [word_slots[start - 1]] * (content_end - start)
                start = content_end
            elif start and layout.keys[word_slots[start - 1]].kind == FORMEME:
                while start < end and target[start] in ARTICLES_AND_PREPOSITIONS:
                    word_slots[start] = word_slots[start - 1]
                    start += 1
            formemes = _find_empty_formemes(next_slot, end, slot_starts, layout, items)
            nominal_formemes = [slot for slot in formemes if not layout.keys[slot].category.startswith("v")]
            slot = next_slot
            for position in reversed(range(start, end)):
                word = target[position]
                if word in ARTICLES_AND_PREPOSITIONS and formemes:
                    slot = max(slot, (nominal_formemes or formemes)[-1], key=[next_slot, *formemes].index)
                elif formemes and (word in CONJUNCTIONS or not word[-1].isalnum()):
                    slot = formemes[-1]
                word_slots[position] = slot
        start = end + 1
    if start:
        word_slots[start:] = [word_slots[start - 1]] * (len(word_slots) - start)


def _find_empty_formemes(
    slot: int, position: int, slot_starts: dict[int, int], layout: Layout, items: list[list[int]]
) -> list[int]:
    """Return the empty formeme slots of the nodes whose Spanish phrase begins with `slot`, deepest node first."""
    key = layout.keys[slot]
    if key.kind == FORMEME and not key.category.startswith("n"):
        return []
    formemes = []
    node = next(item[PARENT] for item in reversed(items) if item[MAIN_SLOT] == slot)
    while node >= 0:
        first_slot, end_slot, _, parent, first_child, end_child = items[node]
        if any(slot_starts.get(descendant, position) < position for descendant in range(first_slot, end_slot)):
            break
        for child_slot, _, _, _, _, has_children in items[first_child:end_child]:
            if not has_children and layout.keys[child_slot].kind == FORMEME and child_slot not in slot_starts:
                formemes.append(child_slot)
                break
        node = parent
    if key.kind == FORMEME:
        return [formeme for formeme in formemes if layout.keys[formeme].category.startswith("v")]
    return formemes


def _sort_items(items: list[list[int]], slot_positions: list[list[int]]) -> tuple[list[int], list[int]]:
    """Sort each node's items by median Spanish position. An item without words follows its English predecessor."""
    item_ranks, slot_order = [0] * len(items), []
    stack = [0]
    while stack:
        slot, _, _, _, first_child, end_child = items[stack.pop()]
        if not end_child:
            slot_order.append(slot)
            continue
        medians, median = {}, -1
        for child in range(first_child, end_child):
            phrases = slot_positions[items[child][FIRST_SLOT] : items[child][END_SLOT]]
            positions = sorted([position for phrase in phrases for position in phrase])
            median = medians[child] = positions[len(positions) // 2] if positions else median
        sorted_children = sorted(medians, key=medians.__getitem__)
        for rank, child in enumerate(sorted_children):
            item_ranks[child] = rank
        stack.extend(reversed(sorted_children))
    return item_ranks, slot_order
