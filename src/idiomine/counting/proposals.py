"""Proposal of possible expressions in a shard, by their parts of speech.

These rules only decide what is worth counting. The count in the lexicon comes from `patterns.search`.
"""

from pathlib import Path

import numpy as np

from idiomine.corpus.tagged import TaggedCorpus
from idiomine.counting.ngrams import open_trie
from idiomine.counting.proposal_keys import (
    FRAME_BITS,
    MAX_PREFIX_COUNT,
    MAX_VERB_ID,
    NODE_SHIFT,
    NON_VERBAL_DIRECTORY,
    OPEN_DETERMINER_BIT,
    PREFIX_SHIFT,
    REFLEXIVE_BIT,
    TAG_BITS,
    VERB_SHIFT,
    VERBAL_DIRECTORY,
)
from idiomine.counting.sorted_counts import save_sorted_counts
from idiomine.counting.trie import Trie, advance_nodes, find_child
from idiomine.patterns.clauses import find_clause
from idiomine.patterns.grammar import Grammar
from idiomine.patterns.links import MAX_ANCHORS, find_clause_prefix, find_clause_reflexive, write_anchors
from idiomine.patterns.model import (
    ADJACENT,
    AFTER_OBJECT,
    ATTACHED,
    FRONTED,
    OBJECT_HEAD,
    VERB_LEMMA,
    WORD,
    TaggedTokens,
)
from idiomine.pos.tags import (
    ADJ,
    ADP,
    ADV,
    AUX,
    CCONJ,
    DET,
    INTJ,
    NOUN,
    NUM,
    PART,
    PARTICIPLE,
    PARTICLE,
    POSSESSIVE,
    PRON,
    PROPN,
    PUNCT,
    REFLEXIVE,
    SCONJ,
    SYM,
    VERB,
    X,
    create_tag_set,
)
from idiomine.runtime.array_types import Int32Array, Int64Array, UInt8Array, UInt32Array
from idiomine.runtime.jit import kernel
from idiomine.text.tokenizer import BOUNDARY_MASK, ID_SHIFT

_BATCH_SIZE = 1024  # tokens
_NOUNS = create_tag_set(NOUN, PROPN)
_NOMINALS = create_tag_set(NOUN, PROPN, ADJ, NUM)
_CLAUSE_VERBS = create_tag_set(VERB, AUX)
_LINKERS = create_tag_set(ADP, SCONJ, PART)
_CONNECTIVE_STARTS = create_tag_set(ADP, ADV, SCONJ, ADJ, DET, PARTICLE, X)
_PHRASE_STARTS = create_tag_set(ADJ, ADP, ADV, NOUN, PROPN, NUM, DET, SCONJ, INTJ, X, PRON, PART, PARTICLE, POSSESSIVE)
_FREE_ENDS = create_tag_set(ADV, PRON, INTJ, X, REFLEXIVE, PARTICLE, PARTICIPLE)
_MODIFIER_STARTS = create_tag_set(ADV, ADJ, NOUN, X)
_BEFORE_ATTRIBUTE = create_tag_set(DET, ADJ, POSSESSIVE)
_BEFORE_MAIN_VERB = create_tag_set(AUX, ADV, PART, PRON)  # has *taken* place
_TAIL_BREAKS = create_tag_set(PUNCT, SYM, PROPN, AUX, INTJ)
_TAIL_STARTS = create_tag_set(PARTICLE, ADP, DET, POSSESSIVE, ADJ, NOUN, ADV, PRON, VERB, PARTICIPLE, CCONJ, SCONJ, NUM)
_STARTS_AFTER_OBJECT = create_tag_set(PARTICLE, ADP, ADJ, ADV)
_REDUPLICATION_TAGS = NOUN | ADP << TAG_BITS | NOUN << 2 * TAG_BITS
_FREE_TAIL_ENDS = create_tag_set(PARTICLE, ADV, REFLEXIVE)


def count_proposals(directory: Path, tagged: TaggedCorpus, trie_directory: Path, shard: int, max_length: int) -> None:
    """Store the sorted counts of a shard's non-verbal keys and of its verbal keys."""
    text, trie = tagged.load_text(shard), open_trie(trie_directory, tagged.words)
    word_ids = _read_word_ids(text.tokens, text.tags, tagged.words.form_to_word, *tagged.pronoun_ids)
    keys = np.empty(max_length * len(word_ids), np.int64)
    key_count = _propose_non_verbal(text.tokens, text.tags, word_ids, tagged.pronoun_ids[0], trie, max_length, keys)
    save_sorted_counts(directory / NON_VERBAL_DIRECTORY, keys[:key_count])
    prefix_numbers = np.zeros(len(tagged.words.counts) + 1, np.uint8)  # NO_WORD indexes the last element
    prefix_words = tagged.attached_words[:MAX_PREFIX_COUNT]
    prefix_numbers[prefix_words] = np.arange(1, len(prefix_words) + 1)
    while (key_count := _propose_verbal(text, tagged.grammar, word_ids, prefix_numbers, trie, max_length, keys)) < 0:
        keys = np.empty(2 * len(keys) + 1, np.int64)
    save_sorted_counts(directory / VERBAL_DIRECTORY, keys[:key_count])


@kernel()
def _read_word_ids(
    tokens: UInt32Array, tags: UInt8Array, form_to_word: Int32Array, possessive_id: int, reflexive_id: int
) -> Int32Array:
    """Return each token's id in n-grams; -1 for no word, and for a pronoun whose tag disagrees with its id."""
    word_ids = np.empty(len(tokens), np.int32)
    for position in range(len(tokens)):
        word, tag = form_to_word[tokens[position] >> ID_SHIFT], tags[position]
        disagrees = ((word == possessive_id) & (tag != POSSESSIVE)) | ((word == reflexive_id) & (tag != REFLEXIVE))
        word_ids[position] = -1 if disagrees else word
    return word_ids


@kernel(inline="llvm")
def _get_next_tag(tokens: UInt32Array, tags: UInt8Array, position: int) -> int:
    """Return the tag at `position`, or PUNCT if a sentence ends before it."""
    if position >= len(tokens) or tokens[np.uint64(position)] & BOUNDARY_MASK:
        return PUNCT
    return np.int64(tags[np.uint64(position)])  # type: ignore[return-value]


@kernel(inline="llvm")
def _is_non_verbal_phrase(previous_tag: int, first_tag: int, last_tag: int, next_tag: int, tag_set: int) -> bool:
    """Whether words with the tags in `tag_set` can be a whole expression between their neighbors."""
    if tag_set & _CLAUSE_VERBS or first_tag == CCONJ:  # a formula: you bet, and so on
        is_whole_clause = next_tag == PUNCT and (previous_tag == PUNCT or not tag_set & _CLAUSE_VERBS)
        return is_whole_clause and first_tag != VERB and not tag_set >> PROPN & 1
    if not _PHRASE_STARTS >> first_tag & 1 or (_NOMINALS >> first_tag & 1 and _NOUNS >> previous_tag & 1):
        return False
    if tag_set >> PROPN & 1 and not (_NOMINALS >> first_tag & 1 and _NOMINALS >> last_tag & 1):
        return False
    if _NOUNS >> last_tag & 1:
        return not _NOUNS >> next_tag & 1
    if _LINKERS >> last_tag & 1:
        return bool(_CONNECTIVE_STARTS >> first_tag & 1 or previous_tag == PUNCT)
    if last_tag in (ADJ, NUM, DET):
        return not _NOMINALS >> next_tag & 1 or (last_tag == ADJ and bool(_MODIFIER_STARTS >> first_tag & 1))
    return bool(_FREE_ENDS >> last_tag & 1)


@kernel()
def _propose_non_verbal(
    tokens: UInt32Array,
    tags: UInt8Array,
    word_ids: Int32Array,
    possessive_id: int,
    trie: Trie,
    max_length: int,
    keys: Int64Array,
) -> int:
    """Write the keys to `keys`, of size max_length * len(tokens), and return their number.

    The tags select the n-grams first. Those of one batch then descend the trie together, so that cache misses overlap.
    """
    buffers = np.empty((5, _BATCH_SIZE), np.int64)
    nodes, starts, length_sets, next_words, scratch = buffers[0], buffers[1], buffers[2], buffers[3], buffers[4]
    packed_tags = np.empty(_BATCH_SIZE, np.int64)
    key_count = 0
    for batch_start in range(0, len(tokens), _BATCH_SIZE):
        active_count = 0
        for start in range(batch_start, min(batch_start + _BATCH_SIZE, len(tokens))):
            if word_ids[start] < 0 or word_ids[start] == possessive_id:
                continue
            previous_tag = PUNCT if start == 0 or tokens[start] & BOUNDARY_MASK else np.int64(tags[start - 1])
            first_tag, next_tag = np.int64(tags[start]), _get_next_tag(tokens, tags, start + 1)
            is_attribute = (first_tag == PARTICIPLE and not _BEFORE_MAIN_VERB >> previous_tag & 1) or (
                first_tag == VERB and _BEFORE_ATTRIBUTE >> previous_tag & 1
            )
            if is_attribute and next_tag == NOUN:  # barbed wire, a running joke
                first_tag = np.int64(ADJ)
            tag_set, packed, length_set = 1 << first_tag, first_tag, 0
            for length in range(2, max_length + 1):
                if next_tag == PUNCT or word_ids[start + length - 1] < 0:
                    break
                last_tag, next_tag = next_tag, _get_next_tag(tokens, tags, start + length)
                tag_set, packed = tag_set | 1 << last_tag, packed | last_tag << TAG_BITS * (length - 1)
                is_repeated = length == 3 and word_ids[start] == word_ids[start + 2] and first_tag in (NOUN, VERB)
                if is_repeated and _LINKERS >> tags[start + 1] & 1:  # face to face, however it is tagged
                    packed, length_set = np.int64(_REDUPLICATION_TAGS), 1 << length
                    break
                length_set |= _is_non_verbal_phrase(previous_tag, first_tag, last_tag, next_tag, tag_set) << length
            nodes[active_count], starts[active_count], length_sets[active_count] = word_ids[start], start, length_set
            packed_tags[start - batch_start] = packed
            active_count += length_set != 0
        for length in range(2, max_length + 1):
            for index in range(active_count):
                next_words[index] = word_ids[starts[index] + length - 1]
            advance_nodes(trie, nodes, next_words, active_count, scratch)
            write_index = 0
            for index in range(active_count):
                node, start_position, lengths = nodes[index], starts[index], length_sets[index]
                tag_bits = packed_tags[start_position - batch_start] & (1 << TAG_BITS * length) - 1
                keys[key_count] = node << NODE_SHIFT | tag_bits
                key_count += (node >= 0) & (lengths >> length & 1)
                nodes[write_index], starts[write_index], length_sets[write_index] = node, start_position, lengths
                write_index += (node >= 0) & (lengths >> length > 1)
            active_count = write_index
    return key_count


@kernel(inline="llvm")
def _ends_tail(tag: int, next_tag: int, length: int, link: int) -> bool:
    if tag == NOUN:
        return not _NOUNS >> next_tag & 1
    if tag in (ADJ, DET, NUM):
        return not _NOMINALS >> next_tag & 1 and (tag == ADJ or (length > 1 and link == ADJACENT))
    if tag == PRON:  # make it, take it easy; but no subject of a next clause
        return link == ADJACENT and not _CLAUSE_VERBS >> next_tag & 1
    return tag in (ADP, VERB, PARTICIPLE) or bool(_FREE_TAIL_ENDS >> tag & 1)


@kernel(allocates=False, widens_integers=True)
def _propose_tails(
    text: TaggedTokens,
    word_ids: Int32Array,
    trie: Trie,
    start: int,
    link: int,
    verb_code: int,
    max_length: int,
    keys: Int64Array,
    key_count: int,
) -> int:
    """Append the keys of the tails of up to `max_length` words that begin at `start`. Return the new `key_count`."""
    first_tag, node = np.int64(text.tags[start]), np.int64(word_ids[start])
    has_open_determiner = link in (OBJECT_HEAD, FRONTED)
    if has_open_determiner:
        if first_tag != NOUN:
            return key_count
        verb_code, max_length = verb_code | OPEN_DETERMINER_BIT, min(max_length, 2 if link == OBJECT_HEAD else 1)
    elif not (_STARTS_AFTER_OBJECT if link == AFTER_OBJECT else _TAIL_STARTS) >> first_tag & 1:
        return key_count
    low_bits = verb_code << FRAME_BITS | first_tag << 1 | (link == AFTER_OBJECT)
    tag = first_tag
    for length in range(1, max_length + 1):
        if node < 0:
            break
        next_tag = _get_next_tag(text.tokens, text.tags, start + length)
        if _ends_tail(tag, next_tag, length, link):
            keys[key_count] = node + 1 << NODE_SHIFT | low_bits
            key_count += 1
        if length == max_length or _TAIL_BREAKS >> next_tag & 1 or (has_open_determiner and next_tag != ADP):
            break
        tag, node = np.int64(next_tag), np.int64(find_child(trie, node, np.int64(word_ids[start + length])))
    return key_count


@kernel()
def _propose_verbal(
    text: TaggedTokens,
    grammar: Grammar,
    word_ids: Int32Array,
    prefix_numbers: UInt8Array,
    trie: Trie,
    max_length: int,
    keys: Int64Array,
) -> int:
    """Write the keys to `keys`, and return their number, or -1 if they do not fit.

    A verb with a reflexive pronoun is proposed both with and without it.
    """
    anchors, links = np.empty(MAX_ANCHORS, np.int32), np.empty(MAX_ANCHORS, np.int32)
    tokens, tags, form_table = text
    key_count = 0
    for position in range(len(tokens)):
        if tags[position] != VERB and tags[position] != PARTICIPLE:
            continue
        verb = np.int64(form_table[tokens[position] >> ID_SHIFT, VERB_LEMMA])
        if not 0 <= verb <= MAX_VERB_ID:
            continue
        verb_code, tail_length = verb << VERB_SHIFT, max_length - 1
        clause = find_clause(text, grammar, position)
        prefix_position = find_clause_prefix(text, grammar, position, clause)
        if prefix_position >= 0:
            prefix = form_table[tokens[prefix_position] >> ID_SHIFT, ATTACHED if prefix_position == position else WORD]
            if not prefix_numbers[prefix]:
                continue
            verb_code, tail_length = verb_code | np.int64(prefix_numbers[prefix]) << PREFIX_SHIFT, tail_length - 1
        reflexive_position = find_clause_reflexive(text, grammar, position, clause)
        anchor_count = write_anchors(text, grammar, position, clause, False, anchors, links)
        if key_count + 4 * (anchor_count + 1) * max_length > len(keys):
            return -1
        for reflexive_count in range(1 + (reflexive_position >= 0)):
            code = verb_code | reflexive_count * REFLEXIVE_BIT
            if code != verb << VERB_SHIFT and reflexive_count <= tail_length:
                keys[key_count] = code << FRAME_BITS
                key_count += 1
            for anchor in range(anchor_count):
                start, link, length = np.int64(anchors[anchor]), np.int64(links[anchor]), tail_length - reflexive_count
                if reflexive_count and link == AFTER_OBJECT and start == reflexive_position + 1:
                    link = np.int64(ADJACENT)
                elif reflexive_count and start == reflexive_position:
                    continue
                key_count = _propose_tails(text, word_ids, trie, start, link, code, length, keys, key_count)
                if link == ADJACENT and tags[start] == NOUN:  # an open determiner may be absent
                    key_count = _propose_tails(text, word_ids, trie, start, OBJECT_HEAD, code, length, keys, key_count)
    return key_count
