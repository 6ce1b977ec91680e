"""Synthesis as a beam search over the t-tree.

Spanish is generated left to right. A step selects an item of the current node, descends to a slot and selects one of
its options. A node is completed before its parent continues, so every subtree becomes a contiguous phrase.
"""

from typing import NamedTuple

import numpy as np

from idiomine.mt.analysis.slots import CONTEXT_SIZE, END_CHILD, FIRST_CHILD, FIRST_SLOT, PARENT
from idiomine.mt.decoding.transfer import (
    CLASS_MODEL,
    JUMPS,
    MAXENT,
    NETWORK,
    ORDER,
    SHORTLIST_SIZE,
    SWAPS,
    WORD_MODEL,
    ModelArrays,
    PhraseTable,
    Shortlists,
)
from idiomine.mt.hashing import mix_hash
from idiomine.mt.models import language_model, network, ordering
from idiomine.mt.models.options import OptionTable
from idiomine.runtime.array_types import Float32Array, Float64Array, Int32Array, Int64Array, UInt32Array
from idiomine.runtime.jit import kernel

BEAM_SIZE = 30

_BEAM_MARGIN = 4.0  # a hypothesis that scores more than this below the best is pruned
_MIN_ORDER_LOG_ODDS = -6.0  # relative to the most probable sibling
_ARCS_PER_STATE = 20
_NGRAM_HISTORY_SIZE = language_model.ORDER - 1

# The columns of `Lattice.arcs`. RANK is the option's index in the slot's shortlist.
PREDECESSOR, SLOT, RANK, NEXT_ALTERNATIVE = range(4)


class LayoutArrays(NamedTuple):
    """The fields of a `Layout` that a kernel can take."""

    context: UInt32Array
    controllers: Int32Array
    items: Int32Array


class Lattice(NamedTuple):
    """A state is identified by its best arc. NEXT_ALTERNATIVE links its other incoming arcs. Arc 0 is the start."""

    arcs: Int32Array  # (arcs, 4)
    scores: Float64Array  # (arcs): of the best path that ends with the arc
    features: Float32Array  # (arcs, MAXENT)
    final_state: int


@kernel(fastmath=True)
def run_beam_search(
    arrays: ModelArrays,
    weights: Float64Array,
    options: OptionTable,
    phrases: PhraseTable,
    layout: LayoutArrays,
    shortlists: Shortlists,
) -> Lattice:
    """Translate one slot per step. Hypotheses with the same coverage, last slot and last words are recombined."""
    context, controllers, items = layout
    slot_count, step_capacity = len(context), BEAM_SIZE * _ARCS_PER_STATE
    precedence = ordering.compute_precedence(arrays.ordering_weights, context, items)
    arcs, scores = np.full((slot_count * step_capacity + 1, 4), -1, np.int32), np.zeros(slot_count * step_capacity + 1)
    features = np.empty((len(arcs), MAXENT), np.float32)
    # The state arrays are double-buffered: their first axis alternates between the old beam and the new one.
    best_arcs, coverage = np.zeros((2, BEAM_SIZE), np.int64), np.zeros((2, BEAM_SIZE), np.uint64)
    # The option of each slot, or -1. The last column stays -1, for a slot without a controller.
    assignments = np.full((2, BEAM_SIZE, slot_count + 1), -1, np.int64)
    words = np.zeros((2, BEAM_SIZE, 2, _NGRAM_HISTORY_SIZE), np.uint32)
    backoffs = np.zeros((2, BEAM_SIZE, 2, _NGRAM_HISTORY_SIZE), np.float32)
    language_model.reset_state(arrays.word_language_model, words[0, 0, 0], backoffs[0, 0, 0])
    language_model.reset_state(arrays.class_language_model, words[0, 0, 1], backoffs[0, 0, 1])
    next_words = np.empty((2, _NGRAM_HISTORY_SIZE), np.uint32)
    next_backoffs = np.empty((2, _NGRAM_HISTORY_SIZE), np.float32)
    arc_origins, arc_keys = np.empty(step_capacity, np.int64), np.empty(step_capacity, np.uint64)
    state_keys = np.empty(BEAM_SIZE, np.uint64)  # for recombination
    moves, history = np.empty((len(items), 3)), np.empty(network.HISTORY_SIZE, np.uint32)
    hidden = np.empty(shortlists.hidden_inputs.shape[1], np.float32)
    network_scores = np.empty(SHORTLIST_SIZE, np.float32)
    slot_items = np.zeros(slot_count + 1, np.int64)
    for item in range(len(items)):
        if not items[item, END_CHILD]:
            slot_items[items[item, FIRST_SLOT]] = item
    state_count, arc_count = 1, 1
    for step in range(slot_count):
        old, new, first_arc, min_score = step % 2, 1 - step % 2, arc_count, -1e30
        for state in range(state_count):
            predecessor, assignment = best_arcs[old, state], assignments[old, state]
            previous_slot = np.int64(arcs[predecessor, SLOT])
            for move in range(_list_moves(items, precedence, assignment, slot_items[previous_slot], moves)):
                next_item, order_score, swap_count = np.int64(moves[move, 0]), moves[move, 1], moves[move, 2]
                slot = items[next_item, FIRST_SLOT]
                is_jump = slot != previous_slot + 1
                move_score = (
                    scores[predecessor]
                    + weights[ORDER] * order_score
                    + weights[SWAPS] * swap_count
                    + weights[JUMPS] * is_jump
                )
                if items[next_item, END_CHILD] or move_score + shortlists.scores[slot].max() < min_score:
                    continue
                factor_rows = (
                    assignment[previous_slot],
                    assignment[controllers[slot, 0]],
                    assignment[controllers[slot, 1]],
                )
                network.extract_history(
                    words[old, state].T, context, options.factors, previous_slot, factor_rows, history
                )
                _score_shortlist(arrays.network_input_vectors, shortlists, slot, history, hidden, network_scores)
                for rank in range(shortlists.sizes[slot]):
                    score = move_score + shortlists.scores[slot, rank] + weights[NETWORK] * network_scores[rank]
                    if score < min_score or arc_count - first_arc == step_capacity:
                        continue
                    _copy_state(words[old, state], backoffs[old, state], next_words, next_backoffs)
                    option, is_last = shortlists.options[slot, rank], step == slot_count - 1
                    word_score, class_score, history_hash = _append_phrase(
                        arrays, phrases, option, is_last, next_words, next_backoffs
                    )
                    score += weights[WORD_MODEL] * word_score + weights[CLASS_MODEL] * class_score
                    if score < min_score:
                        continue
                    min_score = max(min_score, score - _BEAM_MARGIN)
                    arcs[arc_count, PREDECESSOR], arcs[arc_count, SLOT], arcs[arc_count, RANK] = predecessor, slot, rank
                    scores[arc_count] = score
                    features[arc_count, WORD_MODEL], features[arc_count, CLASS_MODEL] = word_score, class_score
                    features[arc_count, NETWORK], features[arc_count, ORDER] = network_scores[rank], order_score
                    features[arc_count, SWAPS], features[arc_count, JUMPS] = swap_count, is_jump
                    arc_origins[arc_count - first_arc] = state
                    arc_keys[arc_count - first_arc] = (
                        0 if is_last else mix_hash(mix_hash(history_hash, slot), coverage[old, state])
                    )
                    arc_count += 1
        state_count = 0
        for index in np.argsort(-scores[first_arc:arc_count]):
            arc, state = first_arc + index, 0
            if scores[arc] < min_score:
                break
            while state < state_count and state_keys[state] != arc_keys[index]:
                state += 1
            if state < state_count:
                best_arc = best_arcs[new, state]
                arcs[arc, NEXT_ALTERNATIVE], arcs[best_arc, NEXT_ALTERNATIVE] = arcs[best_arc, NEXT_ALTERNATIVE], arc
            elif state_count < BEAM_SIZE:
                state_count += 1
                origin, slot = arc_origins[index], arcs[arc, SLOT]
                option = shortlists.options[slot, arcs[arc, RANK]]
                state_keys[state], best_arcs[new, state] = arc_keys[index], arc
                coverage[new, state] = coverage[old, origin] ^ mix_hash(1, slot)
                for other_slot in range(slot_count):
                    assignments[new, state, other_slot] = assignments[old, origin, other_slot]
                assignments[new, state, slot] = option
                _copy_state(words[old, origin], backoffs[old, origin], words[new, state], backoffs[new, state])
                _append_phrase(arrays, phrases, option, False, words[new, state], backoffs[new, state])
    return Lattice(arcs[:arc_count], scores[:arc_count], features[:arc_count], best_arcs[slot_count % 2, 0])


@kernel(allocates=False)
def _list_moves(
    items: Int32Array, precedence: Float32Array, assignment: Int64Array, last_item: int, moves: Float64Array
) -> int:
    """Fill `moves` (items, 3) with (item, order log odds, swap count) for each possible next item. Return the count."""
    node = last_item
    while node and not _has_untranslated_items(items, assignment, node):
        node = items[node, PARENT]
    moves[0, 0], moves[0, 1], moves[0, 2] = node, 0, 0
    move_count, move = 1, 0
    while move < move_count:
        parent = np.int64(moves[move, 0])
        start, max_order_score = move_count, -1e30
        for item in range(items[parent, FIRST_CHILD], items[parent, END_CHILD]):
            if assignment[items[item, FIRST_SLOT]] >= 0:
                continue
            order_score, swap_count = 0.0, 0
            for sibling in range(items[parent, FIRST_CHILD], items[parent, END_CHILD]):
                if assignment[items[sibling, FIRST_SLOT]] < 0:
                    order_score += precedence[item, sibling]
                    swap_count += sibling < item
            max_order_score = max(max_order_score, order_score)
            moves[move_count, 0] = item
            moves[move_count, 1], moves[move_count, 2] = moves[move, 1] + order_score, moves[move, 2] + swap_count
            move_count += 1
        end, move_count = move_count, start
        for index in range(start, end):  # the best move is never pruned, so the beam cannot become empty
            if moves[index, 1] >= moves[move, 1] + max_order_score + _MIN_ORDER_LOG_ODDS:
                for column in range(3):
                    moves[move_count, column] = moves[index, column]
                move_count += 1
        move += 1
    return move_count


@kernel(allocates=False)
def _has_untranslated_items(items: Int32Array, assignment: Int64Array, node: int) -> bool:
    untranslated_count = 0
    for item in range(items[node, FIRST_CHILD], items[node, END_CHILD]):
        untranslated_count += assignment[items[item, FIRST_SLOT]] < 0
    return untranslated_count > 0


@kernel(fastmath=True, allocates=False)
def _score_shortlist(
    input_vectors: Float32Array,
    shortlists: Shortlists,
    slot: int,
    history: UInt32Array,
    hidden: Float32Array,
    scores: Float32Array,
) -> None:
    """Fill `scores` (SHORTLIST_SIZE) with the network's log probability of each option. `hidden` is a buffer."""
    for unit in range(len(hidden)):
        hidden[unit] = shortlists.hidden_inputs[slot, unit]
    network.add_vectors(input_vectors, history, CONTEXT_SIZE, hidden)
    for unit in range(len(hidden)):
        hidden[unit] = max(hidden[unit], np.float32(0))
    max_logit, total = np.float32(-1e30), np.float32(0)
    for rank in range(shortlists.sizes[slot]):
        row = slot * SHORTLIST_SIZE + rank
        scores[rank] = shortlists.biases[slot, rank] + network.compute_dot_product(
            shortlists.output_vectors, row, hidden
        )
        max_logit = max(max_logit, scores[rank])
    for rank in range(shortlists.sizes[slot]):
        total += np.exp(scores[rank] - max_logit)
    for rank in range(shortlists.sizes[slot]):
        scores[rank] -= max_logit + np.log(total)


@kernel(allocates=False)
def _copy_state(
    words: UInt32Array, backoffs: Float32Array, target_words: UInt32Array, target_backoffs: Float32Array
) -> None:
    """Copy the states of both language models. All shapes are (2, _NGRAM_HISTORY_SIZE)."""
    for model in range(2):
        for index in range(_NGRAM_HISTORY_SIZE):
            target_words[model, index], target_backoffs[model, index] = words[model, index], backoffs[model, index]


@kernel(allocates=False)
def _append_phrase(
    arrays: ModelArrays, phrases: PhraseTable, option: int, is_last: bool, words: UInt32Array, backoffs: Float32Array
) -> tuple[float, float, np.uint64]:
    """Append `option` to both language models' states. Return their scores and a hash of the last three words."""
    word_score = class_score = 0.0
    end = phrases.word_offsets[option + 1]
    for index in range(phrases.word_offsets[option], end + is_last):
        word = phrases.words[index, 0] if index < end else np.uint32(language_model.END_SYMBOL)
        word_class = phrases.words[index, 1] if index < end else np.uint32(language_model.END_SYMBOL)
        word_score += language_model.score_word(arrays.word_language_model, words[0], backoffs[0], word)
        class_score += language_model.score_word(arrays.class_language_model, words[1], backoffs[1], word_class)
    history_hash = mix_hash(mix_hash(words[0, 0], words[0, 1]), words[0, 2] if backoffs[0, 2] else words[1, 2])
    return word_score, class_score, history_hash


@kernel()
def sample_paths(
    lattice: Lattice, shortlists: Shortlists, phrases: PhraseTable, path_count: int, seed: int
) -> tuple[Int64Array, Int64Array, Float32Array]:
    """Return the slots, options and features of the best path and of `path_count - 1` sampled paths.

    The shapes are (paths, slots), (paths, slots) and (paths, FEATURES). An incoming arc is sampled with a probability
    proportional to exp(score / temperature).
    """
    slot_count = len(shortlists.sizes)
    slots, options = np.empty((path_count, slot_count), np.int64), np.empty((path_count, slot_count), np.int64)
    features = np.zeros((path_count, MAXENT + 1 + phrases.features.shape[1]), np.float32)
    random_state = mix_hash(seed, 0)
    for path in range(path_count):
        state, temperature = lattice.final_state, 0.2 + 0.6 * path / path_count
        for step in range(slot_count - 1, -1, -1):
            arc, alternative, total_odds = state, lattice.arcs[state, NEXT_ALTERNATIVE], 1.0
            while path and alternative >= 0:
                odds = np.exp((lattice.scores[alternative] - lattice.scores[state]) / temperature)
                total_odds, random_state = total_odds + odds, mix_hash(random_state, step)
                if (random_state >> np.uint64(11)) * 2.0**-53 * total_odds < odds:
                    arc = alternative
                alternative = lattice.arcs[alternative, NEXT_ALTERNATIVE]
            state, slot, rank = lattice.arcs[arc, PREDECESSOR], lattice.arcs[arc, SLOT], lattice.arcs[arc, RANK]
            slots[path, step], options[path, step] = slot, shortlists.options[slot, rank]
            for feature in range(MAXENT):
                features[path, feature] += lattice.features[arc, feature]
            features[path, MAXENT] += shortlists.maxent_scores[slot, rank]
            for feature in range(phrases.features.shape[1]):
                features[path, MAXENT + 1 + feature] += phrases.features[options[path, step], feature]
    return slots, options, features
