"""Candidates that no list needs to have: names, compounds, and verbs with a particle, a reflexive or an object."""

from idiomine.identification.candidate_table import (
    FROM_COMPOUND,
    FROM_LIGHT_VERB,
    FROM_NAME,
    FROM_OTHER,
    FROM_PARTICLE,
    FROM_REFLEXIVE,
    LIGHT_VERB_CONSTRUCTION,
    MODIFIER,
    NAME,
    NOMINAL,
    VERB_PARTICLE,
    VERB_REFLEXIVE,
    get_span_mask,
    merge_candidate,
    merge_pair,
)
from idiomine.identification.token_table import (
    FLAGS,
    HAS_DIGIT,
    HAS_HOST,
    HYPHEN,
    IS_SYMBOL,
    LIGHT_VERB,
    NAME_CONNECTOR,
    NAME_WORD,
    SENTENCE_START,
    SENTENCE_STOP,
    TAG,
    get_neighbor,
    has_tag,
)
from idiomine.patterns.clauses import find_clause
from idiomine.patterns.grammar import Grammar
from idiomine.patterns.links import find_clause_prefix, find_clause_reflexive, write_anchors
from idiomine.patterns.model import ADJACENT, AFTER_OBJECT, TaggedTokens
from idiomine.pos import tags as pos
from idiomine.runtime.array_types import Int32Array
from idiomine.runtime.jit import subroutine

_MAX_NAME_LENGTH = 8  # tokens
_MAX_CONNECTOR_COUNT = 2  # in a row: Secretary *of the* Interior
_MAX_COMPOUND_LENGTH = 4
_MAIN_VERB_TAGS = pos.create_tag_set(pos.VERB, pos.PARTICIPLE)
_NOUN_TAGS = pos.create_tag_set(pos.NOUN, pos.PROPN)
_PREMODIFIER_TAGS = _NOUN_TAGS | pos.create_tag_set(pos.ADJ, pos.NUM, pos.PARTICIPLE)


@subroutine()
def add_contiguous_candidates(table: Int32Array, rows: Int32Array, heads: Int32Array) -> None:
    """Merge names, compounds, hyphenated words and bare prepositional phrases into the candidates `rows`."""
    for first in range(len(table) - 1):
        if table[first, FLAGS] & NAME_WORD:
            _add_names(table, first, rows, heads)
        if has_tag(table, first, _PREMODIFIER_TAGS):
            for last in range(first + 1, min(first + _MAX_COMPOUND_LENGTH, table[first, SENTENCE_STOP])):
                if has_tag(table, last, _NOUN_TAGS):
                    word_mask = get_span_mask(last + 1 - first)
                    merge_candidate(rows, heads, first, last + 1, word_mask, ADJACENT, FROM_COMPOUND, NOMINAL)
                elif not has_tag(table, last, _PREMODIFIER_TAGS):
                    break
        second, third = get_neighbor(table, first, 1), get_neighbor(table, first, 2)
        if table[first, TAG] == pos.ADP and table[second, TAG] == pos.NOUN and table[third, TAG] != pos.NOUN:
            merge_pair(rows, heads, first, second, ADJACENT, FROM_OTHER, MODIFIER)
        is_hyphenated = table[second, FLAGS] & HYPHEN and third == first + 2
        if is_hyphenated and not (table[first, FLAGS] | table[third, FLAGS]) & IS_SYMBOL:
            category = NOMINAL if table[third, TAG] == pos.NOUN else MODIFIER
            merge_candidate(rows, heads, first, third + 1, get_span_mask(3), ADJACENT, FROM_OTHER, category)


@subroutine()
def add_verbal_candidates(
    table: Int32Array,
    text: TaggedTokens,
    grammar: Grammar,
    positions: Int32Array,
    links: Int32Array,
    rows: Int32Array,
    heads: Int32Array,
) -> None:
    """Merge the pairs of a verb and a word that is linked to it. `positions` and `links` are buffers of MAX_ANCHORS."""
    for verb in range(len(table) - 1):
        if not has_tag(table, verb, _MAIN_VERB_TAGS):
            continue
        clause = find_clause(text, grammar, verb)
        prefix = find_clause_prefix(text, grammar, verb, clause)
        if prefix >= 0:
            merge_pair(rows, heads, verb, prefix, ADJACENT, FROM_PARTICLE, VERB_PARTICLE)
        reflexive = find_clause_reflexive(text, grammar, verb, clause)
        if reflexive >= 0:
            merge_pair(rows, heads, verb, reflexive, ADJACENT, FROM_REFLEXIVE, VERB_REFLEXIVE)
        for index in range(write_anchors(text, grammar, verb, clause, False, positions, links)):
            word, link = int(positions[index]), int(links[index])
            if table[word, TAG] == pos.PARTICLE and link in (ADJACENT, AFTER_OBJECT):
                merge_pair(rows, heads, verb, word, link, FROM_PARTICLE, VERB_PARTICLE)
            elif table[word, TAG] == pos.NOUN and table[verb, FLAGS] & LIGHT_VERB and link != AFTER_OBJECT:
                merge_pair(rows, heads, verb, word, link, FROM_LIGHT_VERB, LIGHT_VERB_CONSTRUCTION)


@subroutine()
def _add_names(table: Int32Array, first: int, rows: Int32Array, heads: Int32Array) -> None:
    """Merge the names that start at `first`. Only a sentence's first word is split off a run of proper nouns."""
    is_in_name = table[first, TAG] == pos.PROPN and table[get_neighbor(table, first, -1), TAG] == pos.PROPN
    if is_in_name and first > table[first, SENTENCE_START] + 1:
        return
    if table[first, FLAGS] & HAS_HOST and not is_in_name:  # we ate at *Alan's*
        merge_pair(rows, heads, first, first, ADJACENT, FROM_NAME, NAME)
    connector_count = 0
    for last in range(first + 1, min(first + _MAX_NAME_LENGTH, table[first, SENTENCE_STOP])):
        if table[last, FLAGS] & (NAME_WORD | HAS_DIGIT):
            connector_count = 0
            if table[last, TAG] != pos.PROPN or table[get_neighbor(table, last, 1), TAG] != pos.PROPN:
                merge_candidate(
                    rows, heads, first, last + 1, get_span_mask(last + 1 - first), ADJACENT, FROM_NAME, NAME
                )
        elif table[last, FLAGS] & NAME_CONNECTOR and connector_count < _MAX_CONNECTOR_COUNT:
            connector_count += 1
        else:
            return
