"""The layout of a t-tree: its flat representation for transfer.

Each node has slots: one for its lemma, one for its formeme (preposition, subordinator and article), and one for each
run of auxiliaries and each punctuation mark. A slot yields zero or more Spanish words. A node's slots and its children
are its *items*. Translation chooses an order for the items of each node.
"""

import sys
from typing import NamedTuple

import numpy as np

from idiomine.mt.analysis.dependencies import SyntacticRole
from idiomine.mt.analysis.ttree import SUBJECT_RELATIONS, Node, Tree, infer_agreement
from idiomine.mt.hashing import hash_to_symbol
from idiomine.runtime.array_types import Int32Array, UInt32Array

# The kinds of slot. Their values are stored in a model and hashed into its features.
LEMMA, FORMEME, AUXILIARY, PUNCTUATION, COMPOSITE = "L", "F", "A", "P", "C"
CONTENT_KINDS = (LEMMA, COMPOSITE)

# The columns of `Layout.context`: a slot's features. Their indices are hashed into a model's tables.
(
    FORM_KEY, LEMMA_KEY, TAG, SHAPE, PREVIOUS_WORD, PREVIOUS_WORD_2, NEXT_WORD, NEXT_WORD_2, NEXT_WORD_3,
    PREVIOUS_TAG, NEXT_TAG, NODE_LEMMA, NODE_FORM, NODE_TAG, NODE_FORMEME, GRAMMATEMES, RELATION, FUNCTION_WORDS,
    PARENT_LEMMA, PARENT_FORMEME, PARENT_GRAMMATEMES, SUBJECT_LEMMA, SUBJECT_AGREEMENT,
    LEFT_LEMMA, LEFT_FORMEME, RIGHT_LEMMA, RIGHT_FORMEME, SENTENCE_END,
) = range(CONTEXT_SIZE := 28)  # fmt: skip

# The columns of `Layout.items`. Item 0 is the root, a node's items are consecutive rows, and a slot has END_CHILD 0.
FIRST_SLOT, END_SLOT, MAIN_SLOT, PARENT, FIRST_CHILD, END_CHILD = range(6)

_SLOT_KIND_BY_ROLE = {
    SyntacticRole.MARKER: FORMEME,
    SyntacticRole.ARTICLE: FORMEME,
    SyntacticRole.PUNCTUATION: PUNCTUATION,
}


class SlotKey(NamedTuple):
    """A slot's key in the dictionary."""

    kind: str
    form: str  # its words, normalized
    lemma: str
    category: str  # the node's part of speech, or its formeme if the slot has no words
    tag: str

    @property
    def is_content(self) -> bool:
        return self.kind in CONTENT_KINDS


class Layout(NamedTuple):
    """A t-tree as arrays. Slots are numbered in English order."""

    keys: list[SlotKey]
    word_positions: list[tuple[int, ...]]  # of each slot's English words
    context: UInt32Array  # (slots, CONTEXT_SIZE) symbols
    controllers: Int32Array  # (slots, 2): the slot it agrees with, and the lemma slot that governs it; -1 for none
    items: Int32Array  # (items, 6)


class _Slot(NamedTuple):
    position: float  # the sort key among the node's items
    kind: str
    word_positions: tuple[int, ...]
    node: Node


def build_layout(tree: Tree) -> Layout:
    slots: list[_Slot] = []
    node_items: dict[Node, list[Node | int]] = {}  # children and slot indices
    slot_ranges: dict[Node, tuple[int, int]] = {}
    lemma_slots: dict[Node | None, int] = {None: -1}
    formeme_slots: dict[Node, int] = {}

    def visit_node(node: Node) -> None:
        first_slot, items = len(slots), node_items.setdefault(node, [])
        for item in _list_items(node, tree):
            if isinstance(item, Node):
                items.append(item)
                visit_node(item)
                continue
            if item.kind == FORMEME:
                formeme_slots.setdefault(node, len(slots))
            elif item.kind in CONTENT_KINDS:
                lemma_slots[node] = len(slots)
            items.append(len(slots))
            slots.append(item)
        slot_ranges[node] = first_slot, len(slots)

    visit_node(tree.root)
    queue: list[tuple[Node | int, int]] = [(tree.root, -1)]
    item_rows = []
    for index, (item, parent) in enumerate(queue):
        if isinstance(item, int):
            item_rows.append((item, item + 1, item, parent, 0, 0))
        else:
            children = node_items[item]
            item_rows.append((*slot_ranges[item], lemma_slots[item], parent, len(queue), len(queue) + len(children)))
            queue.extend([(child, index) for child in children])

    subjects = {node: _find_subject(node) for node in node_items}
    controllers = []
    for slot in slots:
        node = slot.node
        if slot.kind in CONTENT_KINDS and node.part_of_speech == "n":
            agreement_slot = formeme_slots.get(node, -1)
        else:
            agreement_slot = lemma_slots[subjects[node]]
        controllers.append((agreement_slot, lemma_slots[node.parent]))
    keys = [_build_key(slot, tree) for slot in slots]
    return Layout(
        keys,
        [slot.word_positions for slot in slots],
        _build_context(slots, keys, subjects, tree),
        np.array(controllers, np.int32),
        np.array(item_rows, np.int32),
    )


def _list_items(node: Node, tree: Tree) -> list[Node | _Slot]:
    """Return the items in English order. A noun or verb always has a formeme slot: Spanish may add `de la` or `que`."""
    runs: list[tuple[str, list[int]]] = []
    possessives = []
    for position in node.function_positions:
        role = tree.roles[position]
        kind = _SLOT_KIND_BY_ROLE.get(role, AUXILIARY)
        if role == SyntacticRole.POSSESSIVE:
            possessives.append(position)
        elif runs and kind != PUNCTUATION and runs[-1][0] == kind and runs[-1][1][-1] == position - 1:
            runs[-1][1].append(position)
        else:
            runs.append((kind, [position]))
    formeme_run = next((run for kind, run in runs if kind == FORMEME), None)
    slots = [_Slot(node.position, COMPOSITE if node.expression else LEMMA, tuple(node.lemma_positions), node)]
    slots += [_Slot(run[0], kind, (*run, *(possessives if run is formeme_run else ())), node) for kind, run in runs]
    is_noun_or_verb = node.part_of_speech == "v" or tree.parse.tags[node.position][:2] in ("NN", "CD")
    if formeme_run is None and (possessives or is_noun_or_verb):
        starts = [slot.position for slot in slots if slot.kind != PUNCTUATION]
        starts += [child.position for child in node.children if child.relation != "cc"]
        slots.append(_Slot(min(starts) - 0.5, FORMEME, tuple(possessives), node))
    items: list[Node | _Slot] = [*slots, *node.children]
    return sorted(items, key=lambda item: item.position)


def _find_subject(node: Node) -> Node | None:
    """Return the noun that a verb or adjective agrees with."""
    for child in node.children:
        if child.relation in SUBJECT_RELATIONS:
            return node.parent if node.relation == "relcl" and child.lemma in ("that", "which", "who") else child
    if node.parent is None:
        return None
    return node.parent if node.parent.part_of_speech == "n" else _find_subject(node.parent)


def _build_key(slot: _Slot, tree: Tree) -> SlotKey:
    node = slot.node
    form = sys.intern(" ".join([tree.normalized_words[position] for position in slot.word_positions]))
    if slot.kind in CONTENT_KINDS:
        lemma = node.expression or node.lemma
        return SlotKey(slot.kind, form, lemma, node.part_of_speech, tree.parse.tags[node.position])
    category = "" if slot.kind != FORMEME else node.part_of_speech if form else node.formeme
    return SlotKey(slot.kind, form, form, category, "")


def _build_context(
    slots: list[_Slot], keys: list[SlotKey], subjects: dict[Node, Node | None], tree: Tree
) -> UInt32Array:
    word_count = len(tree.normalized_words)
    words = [*map(hash_to_symbol, tree.normalized_words), 0, 0, 0]  # negative indices also reach the padding
    tags = [*map(hash_to_symbol, tree.parse.tags), 0, 0, 0]
    node_features = _extract_node_features(subjects, words, tags, tree)
    starts, next_start = {}, word_count
    for index in reversed(range(len(slots))):
        positions = slots[index].word_positions
        next_start = starts[index] = positions[0] if positions else next_start
    rows = []
    for index, (slot, key) in enumerate(zip(slots, keys, strict=True)):
        start, node, positions = starts[index], slot.node, slot.word_positions
        end = positions[-1] + 1 if slot.kind != FORMEME else min(start + len(positions), word_count)
        if slot.kind == COMPOSITE:  # it agrees and is ordered like its head word
            key = SlotKey(LEMMA, tree.normalized_words[node.position], node.lemma, key.category, key.tag)
            start, end = node.position, node.position + 1
        rows.append(
            (
                hash_to_symbol(f"{key.kind}{key.category} {key.form}"),
                hash_to_symbol(f"{key.kind}{key.category} {key.lemma}"),
                hash_to_symbol(key.kind + key.tag),
                hash_to_symbol(_classify_shape(tree.parse.words[node.position], node.position)),
                words[start - 1],
                words[start - 2],
                *words[end : end + 3],
                tags[start - 1],
                tags[end],
                *node_features[node],
            )
        )
    return np.array(rows, np.uint32)


def _extract_node_features(
    subjects: dict[Node, Node | None], words: list[int], tags: list[int], tree: Tree
) -> dict[Node, tuple[int, ...]]:
    """Return the context columns from NODE_LEMMA on, which all slots of a node share."""
    last_word = tree.normalized_words[-1]
    sentence_end = hash_to_symbol("" if last_word.isalnum() else last_word)
    symbols = {
        node: (hash_to_symbol(node.lemma), hash_to_symbol(node.formeme), hash_to_symbol(node.grammatemes))
        for node in subjects
    }
    features: dict[Node, tuple[int, ...]] = {}
    for node, subject in subjects.items():
        left_children = [child for child in node.children if child.position < node.position]
        right_children = node.children[len(left_children) :]
        function_words = [
            tree.normalized_words[position]
            for position in node.function_positions
            if tree.roles[position] != SyntacticRole.PUNCTUATION
        ]
        lemma, formeme, grammatemes = symbols[node]
        features[node] = (
            lemma,
            words[node.position],
            tags[node.position],
            formeme,
            grammatemes,
            hash_to_symbol(node.relation),
            hash_to_symbol(" ".join(function_words)),
            *(symbols[node.parent] if node.parent else (0, 0, 0)),
            *((symbols[subject][0], hash_to_symbol(infer_agreement(subject, tree))) if subject else (0, 0)),
            *(symbols[left_children[-1]][:2] if left_children else (0, 0)),
            *(symbols[right_children[0]][:2] if right_children else (0, 0)),
            sentence_end,
        )
    return features


def _classify_shape(word: str, position: int) -> str:
    if not word.isalpha():
        return "number" if word[0].isdigit() else "code"
    if word.islower():
        return "lower"
    return "upper" if not word[1:].islower() else "title" if position else "first"
