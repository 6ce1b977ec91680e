"""The words that fill a phrase's slots. An object counts as the lemma of its head, also where no slot stands for it."""

import numpy as np
import polars as pl

from idiomine.corpus.tagged import TaggedCorpus
from idiomine.corpus.word_types import normalize_forms
from idiomine.counting.occurrences import Occurrences
from idiomine.counting.phrases import PADDING, Phrases, gather_or_null
from idiomine.patterns.grammar import BRACKET_ORDER, PERIOD, ROMANCE_ORDER, Grammar
from idiomine.patterns.links import MAX_ANCHORS, find_anchors
from idiomine.patterns.model import (
    AFTER_OBJECT,
    DETERMINER_SLOT,
    FIRST_SLOT,
    FRONTED,
    HOST,
    MAX_GAPPED_SPAN,
    MODIFIER_SLOT,
    OBJECT_HEAD,
    OBJECT_SLOT,
    POSSESSIVE_SLOT,
    PREFIX,
    REFLEXIVE_SLOT,
    VERB_LEMMA,
    WORD,
    WORD_SLOT,
    TaggedTokens,
)
from idiomine.patterns.noun_phrases import MAX_OBJECT_LENGTH, find_phrase_start, parse_object
from idiomine.patterns.token_classes import (
    ADJECTIVES,
    ADVERBS,
    NUMBERS,
    PARTICIPLES,
    POSSESSIVES,
    PUNCTUATION,
    get_classes,
    get_word,
    read_left,
    read_right,
)
from idiomine.pos.tags import ADP, PARTICIPLE, PARTICLE, PROPN, VERB
from idiomine.runtime.array_types import Int32Array, Int64Array, IntegerArray, UInt8Array
from idiomine.runtime.jit import kernel, subroutine

FILLERS_SCHEMA = {"phrase": pl.Int64(), "fillers": pl.List(pl.Struct({"text": pl.String, "count": pl.Int64}))}
MAX_FILLER_COUNT = 10  # for each phrase

_MAX_OCCURRENCE_FILLERS = 8
_MAX_POSSESSOR_DISTANCE = 6  # tokens
_PHRASE_SHIFT = 32  # a key is a phrase index and a word id


class FillerCounter:
    def __init__(self, tagged: TaggedCorpus) -> None:
        self._tagged = tagged
        # The most frequent surface form of each word that equals its lemma but for case, as German nouns need; or -1.
        self._base_forms = np.full(len(tagged.words.counts), -1, np.int32)
        form_ids = np.flatnonzero(tagged.form_priorities == 1)[::-1]
        self._base_forms[tagged.form_table[form_ids, WORD]] = form_ids

    def count_in_shard(self, shard: int, phrases: Phrases, occurrences: Occurrences) -> Int64Array:
        """Return (2, fillers): each key and its count."""
        keys = np.empty(len(occurrences.starts) * _MAX_OCCURRENCE_FILLERS, np.int64)
        buffers = np.empty((4, max(MAX_ANCHORS, phrases.tags.shape[1])), np.int32)
        text = self._tagged.load_text(shard)
        key_count = _write_keys(text, self._tagged.grammar, *phrases, occurrences, buffers, keys)
        return np.stack(np.unique_counts(keys[:key_count]))

    def select_fillers(self, shard_counts: IntegerArray) -> pl.DataFrame:
        """Return the most frequent fillers of each phrase, from the concatenated results of `count_in_shard`."""
        keys, indices = np.unique_inverse(shard_counts[0])
        counts = np.bincount(indices, shard_counts[1]).astype(np.int64)
        phrase_indices, word_ids = np.divmod(keys, 1 << _PHRASE_SHIFT)
        order = np.lexsort((word_ids, -counts, phrase_indices))
        ranks = np.arange(len(order)) - np.searchsorted(phrase_indices[order], phrase_indices[order])
        order = order[ranks < MAX_FILLER_COUNT]
        base_forms = normalize_forms(
            gather_or_null(self._tagged.corpus.surface_forms, self._base_forms[word_ids[order]])
        )
        texts = base_forms.fill_null(self._tagged.words.text.gather(word_ids[order]))
        table = pl.DataFrame({"phrase": phrase_indices[order], "text": texts, "count": counts[order]})
        return table.group_by("phrase").agg(fillers=pl.struct("text", "count"))


@kernel(allocates=False, interpretable=True)
def _write_keys(
    text: TaggedTokens,
    grammar: Grammar,
    phrase_words: Int32Array,
    phrase_tags: UInt8Array,
    occurrences: Occurrences,
    buffers: Int32Array,
    keys: Int64Array,
) -> int:
    """Write a key for each filler of each occurrence, and return their number."""
    key_count, positions, fillers = 0, buffers[0], buffers[1]
    for index in range(len(occurrences.starts)):
        phrase, start = int(occurrences.phrases[index]), int(occurrences.starts[index])
        words, tags = phrase_words[phrase], phrase_tags[phrase]
        span, gap_mask = int(occurrences.spans[index]), int(occurrences.gap_masks[index])
        length = _locate_elements(text, words, tags, start, span, gap_mask, positions)
        filler_count = _write_slot_fillers(text, grammar, tags, positions, length, fillers)
        link = int(occurrences.links[index])
        head = _find_object(text, grammar, tags, positions, length, link, buffers[2], buffers[3])
        if head >= 0:
            fillers[filler_count], filler_count = head, filler_count + 1
        for filler in range(min(filler_count, _MAX_OCCURRENCE_FILLERS)):
            position = int(fillers[filler])
            if not get_classes(text, grammar, position) & PUNCTUATION:
                keys[key_count] = phrase << _PHRASE_SHIFT | get_word(text, position, WORD)
                key_count += 1
    return key_count


@subroutine()
def _locate_elements(
    text: TaggedTokens, words: Int32Array, tags: UInt8Array, start: int, span: int, gap_mask: int, positions: Int32Array
) -> int:
    """Write the position of each element, or -1 for a slot or an attached prefix. Return the number of elements."""
    length = 0
    while length < len(tags) and tags[length] != PADDING:
        positions[length] = -1
        for offset in range(min(span, MAX_GAPPED_SPAN) if tags[length] < FIRST_SLOT else 0):
            word, position = words[length], start + offset
            is_word = get_word(text, position, WORD) == word or get_word(text, position, VERB_LEMMA) == word
            if not gap_mask >> offset & 1 and (is_word or get_word(text, position, HOST) == word):
                positions[length], gap_mask = position, gap_mask | 1 << offset
                break
        length += 1
    return length


@subroutine()
def _write_slot_fillers(
    text: TaggedTokens, grammar: Grammar, tags: UInt8Array, positions: Int32Array, length: int, fillers: Int32Array
) -> int:
    """Write the positions of the fillers of all slots but a verb's object, and return their number."""
    count = 0
    for element in range(length):
        slot, previous, following = int(tags[element]), -1, -1
        if slot < FIRST_SLOT or count >= _MAX_OCCURRENCE_FILLERS:
            continue
        for other in range(element):
            previous = int(positions[other]) if positions[other] >= 0 else previous
        for other in range(length - 1, element, -1):
            following = int(positions[other]) if positions[other] >= 0 else following
        first = last = -1  # the fillers are the tokens from `first` to `last`
        if slot == OBJECT_SLOT and not (tags[0] == VERB and _is_verb_object(tags, element)):
            limit = following - previous - 1 if following > previous else MAX_OBJECT_LENGTH
            first = last = _find_head(text, grammar, previous + 1, limit)
        elif slot == POSSESSIVE_SLOT:
            first = last = _find_possessor(text, grammar, previous, following)
        elif slot >= WORD_SLOT and following - previous == 2:
            first = last = previous + 1
        elif slot == DETERMINER_SLOT and following >= 0:
            first, last = find_phrase_start(text, grammar, following), following - 1
        elif slot == MODIFIER_SLOT and following >= 0:
            first, last = following, following - 1
            while last - first < 3 and read_left(text, grammar, first - 1) & (ADJECTIVES | ADVERBS | PARTICIPLES):
                first -= 1
        if first >= 0:
            for position in range(max(first, previous + 1) if previous <= last else first, last + 1):
                fillers[count], count = position, count + 1
        has_modifiers = slot in (DETERMINER_SLOT, MODIFIER_SLOT) and following == positions[length - 1] >= 0
        if (
            has_modifiers
            and grammar.word_order == ROMANCE_ORDER
            and read_right(text, grammar, following + 1) & ADJECTIVES
        ):
            fillers[count], count = following + 1, count + 1
    return count


@subroutine()
def _is_verb_object(tags: UInt8Array, element: int) -> bool:
    """Whether `element` of a verbal pattern is the first of its tail."""
    tail_start = 2 if tags[1] == PREFIX else 1
    return element == tail_start or (element == tail_start + 1 and tags[tail_start] == REFLEXIVE_SLOT)


@subroutine()
def _find_possessor(text: TaggedTokens, grammar: Grammar, previous: int, following: int) -> int:
    """Return the position of the possessive before `following` or, if that is -1, after `previous`; or -1."""
    for distance in range(1, _MAX_POSSESSOR_DISTANCE + 1):
        position = following - distance if following >= 0 else previous + distance
        token = read_left(text, grammar, position) if following >= 0 else read_right(text, grammar, position)
        if not token or position == previous:
            break
        if token & POSSESSIVES or get_word(text, position, HOST) >= 0:
            return position
    return -1


@subroutine()
def _find_head(text: TaggedTokens, grammar: Grammar, start: int, max_length: int) -> int:
    """Return the position of the head noun or the pronoun of the noun phrase at `start`, or -1."""
    lengths, heads = parse_object(text, grammar, start, False, False)
    for offset in range(min(max_length, MAX_OBJECT_LENGTH)):
        if heads >> offset & 1 or (not heads & (1 << max_length) - 1 and lengths >> offset + 1 & 1):
            return start + offset
    return -1


@subroutine()
def _find_object(
    text: TaggedTokens,
    grammar: Grammar,
    tags: UInt8Array,
    positions: Int32Array,
    length: int,
    link: int,
    anchors: Int32Array,
    links: Int32Array,
) -> int:
    """Return the head of the verb's object or, if that has no slot, of a final preposition's object; or -1."""
    verb, tail, last, has_slot = int(positions[0]), -1, int(positions[0]), False
    for element in range(length - 1, 0, -1):
        tail, last = int(positions[element]) if positions[element] >= 0 else tail, max(last, int(positions[element]))
        has_slot = has_slot or (tags[element] == OBJECT_SLOT and _is_verb_object(tags, element))
    if tags[length - 1] == ADP and positions[length - 1] >= 0 and not (has_slot and tags[0] == VERB):
        return _find_head(text, grammar, int(positions[length - 1]) + 1, MAX_OBJECT_LENGTH)
    is_particle_verb = length == 2 and tags[1] in (PARTICLE, PREFIX)
    if tags[0] != VERB or verb < 0 or not (has_slot or is_particle_verb or link == AFTER_OBJECT):
        return -1
    has_free_order = grammar.word_order >= BRACKET_ORDER
    if not has_free_order:
        if link == AFTER_OBJECT:
            return _find_head(text, grammar, verb + 1, tail - verb - 1)
        head = -1 if tags[length - 1] == ADP else _find_head(text, grammar, last + 1, MAX_OBJECT_LENGTH)
        if head >= 0:
            return head
    # Without case marking, the last noun of the clause is the likeliest object, unless it precedes a finite verb.
    head = -1
    for anchor in range(find_anchors(text, grammar, verb, anchors, links)):
        position = int(anchors[anchor])
        is_object = has_free_order and links[anchor] == OBJECT_HEAD and not position < verb < last
        if is_object and (text.tags[position] == PROPN or _is_in_date(text, grammar, position)):
            continue
        for element in range(length):
            is_object = is_object and positions[element] != position
        if is_object or (links[anchor] == FRONTED and (has_free_order or text.tags[verb] == PARTICIPLE)):
            head = max(head, position)
    return head


@subroutine()
def _is_in_date(text: TaggedTokens, grammar: Grammar, position: int) -> bool:
    """Whether the noun at `position` is next to a number, as in *24. Mai* and *Jahr 1990*."""
    is_after_ordinal = position > 0 and get_classes(text, grammar, position - 1) & PERIOD != 0
    return is_after_ordinal or read_right(text, grammar, position + 1) & NUMBERS != 0
