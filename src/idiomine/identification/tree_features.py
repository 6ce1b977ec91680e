"""The numeric features of a candidate, from which the trees compute its probability."""

import numpy as np

from idiomine.identification.candidate_table import (
    CATEGORY,
    FROM_ENTRY,
    ORIGIN_COUNT,
    ORIGIN_NAMES,
    ORIGINS,
    WORD_MASK,
)
from idiomine.identification.entry_table import (
    COMPOSITIONALITY,
    FIRST_TAG,
    FORM_FILTER,
    IN_ANNOTATIONS,
    IN_IDIOM_LIST,
    IN_TRANSLATIONS,
    IN_WIKTIONARY,
    IN_WORDNET,
    IS_CAPITALIZED,
    LAST_TAG,
    LOG_COUNT,
    SOURCES,
    UNITHOOD,
    UNKNOWN,
    WORD_COUNT,
)
from idiomine.identification.sparse_features import KEY_NAMES, is_changed_form
from idiomine.identification.token_table import (
    CAPITALIZED,
    CONTENT_WORD,
    FLAGS,
    HAS_ATTACHED,
    HAS_DIGIT,
    LENGTH,
    LIGHT_VERB,
    NAME_WORD,
    SENTENCE_START,
    TAG,
    UPPERCASE,
    VECTOR_ROW,
    get_neighbor,
    has_tag,
)
from idiomine.identification.word_vectors import SIMILARITY_NAMES
from idiomine.patterns.model import ENTRY, FIRST, LINK, MAX_GAPPED_SPAN, STOP
from idiomine.pos import tags as pos
from idiomine.runtime.array_types import AnyArray, Float32Array, Int32Array, Int64Array
from idiomine.runtime.jit import kernel, subroutine

# How a corpus is annotated. Each has a linear model and counts of its own.
ANNOTATION_NAMES = ("complete", "partial", "idioms")
COMPLETE, PARTIAL, IDIOMS = range(3)
SCORE_NAMES = ("first_stage_score", *(f"{name}_score" for name in ANNOTATION_NAMES))

_STRUCTURE_NAMES = (
    *("category", "link", "word_count", "content_word_count", "letter_count", "min_word_length", "max_word_length"),
    *("gap_length", "gap_separator_count", "gap_verb_count", "gap_noun_count", "gap_adposition_count"),
    *("first_tag", "last_tag", "left_tag", "right_tag", "far_right_tag", "is_verb_first", "has_light_verb"),
    *("capital_share", "proper_noun_share", "is_first_capitalized", "is_last_capitalized", "is_uppercase"),
    *("has_digit", "is_left_name", "is_right_name", "is_sentence_start", "context_capital_count"),
    *("in_dictionary", "dictionary_count", "in_idiom_list", "has_scores"),
    *("unithood", "compositionality", "is_entry_capitalized"),
    *("inserted_word_count", "changed_word_count", "is_first_tag_changed", "is_last_tag_changed"),
    # The rest depend on the language or on its corpus.
    *("in_wordnet", "in_wiktionary", "in_translations", "in_annotations"),
    *("log_count", "min_word_rank", "max_word_rank"),
)
_RELATIONS = ("superset", "subset", "crossing")  # of a rival, which is a candidate that shares a word
_RIVAL_NAMES = (
    *(f"{relation}_entry_rank" for relation in _RELATIONS),
    *(f"{relation}_score_difference" for relation in _RELATIONS),
)
_COUNT_NAMES = tuple(
    f"{annotation}_{key}_{statistic}"
    for key in KEY_NAMES
    for annotation in ANNOTATION_NAMES
    for statistic in ("positives", "negatives", "share")
)
_ORIGIN_FEATURE_NAMES = tuple(f"from_{name}" for name in ORIGIN_NAMES)
FEATURE_NAMES = (
    *_STRUCTURE_NAMES,
    *_ORIGIN_FEATURE_NAMES,
    *_RIVAL_NAMES,
    *SCORE_NAMES,
    *SIMILARITY_NAMES,
    *_COUNT_NAMES,
)
NEUTRAL_FEATURE_NAMES = (*_STRUCTURE_NAMES[: _STRUCTURE_NAMES.index("in_wordnet")], *_RIVAL_NAMES[: len(_RELATIONS)])

_ORIGIN_COLUMN, _RIVAL_COLUMN, _SCORE_COLUMN, _SIMILARITY_COLUMN, _COUNT_COLUMN = (
    FEATURE_NAMES.index(names[0])
    for names in (_ORIGIN_FEATURE_NAMES, _RIVAL_NAMES, SCORE_NAMES, SIMILARITY_NAMES, _COUNT_NAMES)
)
_SUPERSET, _SUBSET, _CROSSING, _RELATION_COUNT = range(4)
_MISSING = -30.0  # less than any value of a feature
_UNKNOWN_WORD_RANK = 1 << 15
_CAPITAL_RADIUS = 4  # tokens
_SEPARATOR_TAGS = pos.create_tag_set(pos.PUNCT, pos.CCONJ, pos.SCONJ)
_NOUN_TAGS = pos.create_tag_set(pos.NOUN, pos.PROPN)
# The trees compare a tag's position in this order, in which similar tags are adjacent. The last is for a boundary.
_TAG_ORDER = (
    "X NUM PROPN NOUN ADJ DET POSSESSIVE PRON REFLEXIVE PARTICIPLE VERB AUX ADV PARTICLE PART ADP SCONJ CCONJ INTJ SYM "
    "PUNCT"
)
_TAG_RANKS = np.array([*map(_TAG_ORDER.split().index, pos.TAG_NAMES), pos.TAG_COUNT], np.int64)


def compute_features(
    table: Int32Array,
    candidates: Int32Array,
    entry_table: Int64Array,
    scores: Float32Array,
    similarities: Float32Array,
    counts: AnyArray,
) -> Float32Array:
    """Return the features (candidates, FEATURE_NAMES).

    Args:
        table: The token table.
        candidates: A candidate table, sorted by FIRST.
        entry_table: The table of the candidates' entries.
        scores: (candidates, SCORE_NAMES).
        similarities: (candidates, SIMILARITY_NAMES).
        counts: The result of `KeyCounts.get_counts`.
    """
    features = np.empty((len(candidates), len(FEATURE_NAMES)), np.float32)
    _fill_structure_features(table, candidates, entry_table, features)
    _fill_model_features(candidates, entry_table, scores, similarities, counts, features)
    return features


@kernel(interpretable=True, allocates=False, checks_division=False)
def _fill_structure_features(
    table: Int32Array, candidates: Int32Array, entry_table: Int64Array, features: Float32Array
) -> None:
    for row in range(len(candidates)):
        first, last = int(candidates[row, FIRST]), int(candidates[row, STOP]) - 1
        is_entry, entry = candidates[row, ENTRY] >= 0, entry_table[candidates[row, ENTRY]]
        token_count = word_count = content_count = letter_count = capital_count = proper_count = changed_count = 0
        gap_length = separator_count = verb_count = noun_count = adposition_count = max_length = max_rank = flags = 0
        min_length = min_rank = _UNKNOWN_WORD_RANK
        for token in range(first, min(last + 1, first + MAX_GAPPED_SPAN)):
            tag, is_verb = table[token, TAG], has_tag(table, token, pos.VERB_TAGS)
            if not candidates[row, WORD_MASK] >> token - first & 1:
                gap_length += 1
                separator_count += has_tag(table, token, _SEPARATOR_TAGS)
                verb_count += is_verb
                noun_count += has_tag(table, token, _NOUN_TAGS)
                adposition_count += int(tag == pos.ADP)
                continue
            token_flags, length = int(table[token, FLAGS]), int(table[token, LENGTH])
            flags |= token_flags
            token_count += 1
            word_count += 2 if token_flags & HAS_ATTACHED else 1
            letter_count, min_length, max_length = (
                letter_count + length,
                min(min_length, length),
                max(max_length, length),
            )
            capital_count += token_flags & NAME_WORD != 0
            proper_count += int(tag == pos.PROPN)
            changed_count += not is_verb and is_changed_form(table, token, entry[FORM_FILTER])
            if token_flags & CONTENT_WORD:
                rank = int(table[token, VECTOR_ROW]) if table[token, VECTOR_ROW] else _UNKNOWN_WORD_RANK
                content_count, min_rank, max_rank = content_count + 1, min(min_rank, rank), max(max_rank, rank)
        context_capital_count = 0
        for distance in range(1, _CAPITAL_RADIUS + 1):
            context_capital_count += int(table[get_neighbor(table, first, -distance), FLAGS] & NAME_WORD != 0)
            context_capital_count += int(table[get_neighbor(table, last, distance), FLAGS] & NAME_WORD != 0)
        left, right, sources = get_neighbor(table, first, -1), get_neighbor(table, last, 1), int(entry[SOURCES])
        dictionary_count = (sources & IN_WORDNET != 0) + (sources & (IN_WIKTIONARY | IN_TRANSLATIONS) != 0)
        is_verb_first = has_tag(table, first, pos.VERB_TAGS)
        token_values = (
            np.float64(candidates[row, CATEGORY]),
            np.float64(candidates[row, LINK]),
            np.float64(word_count),
            np.float64(content_count),
            np.float64(letter_count),
            np.float64(min_length),
            np.float64(max_length),
            np.float64(gap_length),
            np.float64(separator_count),
            np.float64(verb_count),
            np.float64(noun_count),
            np.float64(adposition_count),
            np.float64(_TAG_RANKS[table[first, TAG]]),
            np.float64(_TAG_RANKS[table[last, TAG]]),
            np.float64(_TAG_RANKS[table[left, TAG]]),
            np.float64(_TAG_RANKS[table[right, TAG]]),
            np.float64(_TAG_RANKS[table[get_neighbor(table, last, 2), TAG]]),
            np.float64(is_verb_first),
            np.float64(flags & LIGHT_VERB != 0),
            capital_count / token_count,
            proper_count / token_count,
            np.float64(table[first, FLAGS] & CAPITALIZED != 0),
            np.float64(table[last, FLAGS] & NAME_WORD != 0),
            np.float64(table[first, FLAGS] & table[last, FLAGS] & UPPERCASE != 0),
            np.float64(flags & HAS_DIGIT != 0),
            np.float64(table[left, FLAGS] & NAME_WORD != 0),
            np.float64(table[right, FLAGS] & NAME_WORD != 0),
            np.float64(first == table[first, SENTENCE_START]),
            np.float64(context_capital_count),
        )
        entry_values = (
            np.float64(sources != 0) if is_entry else _MISSING,
            np.float64(dictionary_count),
            np.float64(sources & IN_IDIOM_LIST != 0),
            np.float64(entry[UNITHOOD] != UNKNOWN),
            np.float64(entry[UNITHOOD]),
            np.float64(entry[COMPOSITIONALITY]),
            np.float64(entry[IS_CAPITALIZED]),
            np.float64(last + 1 - first - entry[WORD_COUNT]) if is_entry else _MISSING,
            np.float64(changed_count),
            np.float64(entry[FIRST_TAG] != table[first, TAG] and not is_verb_first) if is_entry else _MISSING,
            np.float64(entry[LAST_TAG] != table[last, TAG]) if is_entry else _MISSING,
            np.float64(sources & IN_WORDNET != 0),
            np.float64(sources & IN_WIKTIONARY != 0),
            np.float64(sources & IN_TRANSLATIONS != 0),
            np.float64(sources & IN_ANNOTATIONS != 0),
            np.float64(entry[LOG_COUNT]),
            np.float64(min_rank),
            np.float64(max_rank),
        )
        values = token_values + entry_values  # Numba cannot compile a longer tuple display with conditions
        for column in range(_ORIGIN_COLUMN):
            features[row, column] = values[column]
        for bit in range(ORIGIN_COUNT):
            features[row, _ORIGIN_COLUMN + bit] = candidates[row, ORIGINS] >> bit & 1


@kernel(interpretable=True, allocates=False, checks_division=False)
def _fill_model_features(
    candidates: Int32Array,
    entry_table: Int64Array,
    scores: Float32Array,
    similarities: Float32Array,
    counts: AnyArray,
    features: Float32Array,
) -> None:
    for row in range(len(candidates)):
        for relation in range(_RELATION_COUNT):
            features[row, _RIVAL_COLUMN + relation] = 0
            features[row, _RIVAL_COLUMN + _RELATION_COUNT + relation] = _MISSING
        for column in range(scores.shape[1]):
            features[row, _SCORE_COLUMN + column] = scores[row, column]
        for column in range(similarities.shape[1]):
            features[row, _SIMILARITY_COLUMN + column] = similarities[row, column]
        column = _COUNT_COLUMN
        for key in range(counts.shape[1]):
            for annotation in range(counts.shape[2]):
                negatives, positives = float(counts[row, key, annotation, 0]), float(counts[row, key, annotation, 1])
                features[row, column], features[row, column + 1] = positives, negatives
                features[row, column + 2] = (positives + 0.25) / (positives + negatives + 0.5)
                column += 3
    for row in range(len(candidates)):
        for other in range(row + 1, len(candidates)):
            offset = int(candidates[other, FIRST] - candidates[row, FIRST])
            if candidates[other, FIRST] >= candidates[row, STOP] or offset >= MAX_GAPPED_SPAN:
                break
            words, other_words = int(candidates[row, WORD_MASK]), int(candidates[other, WORD_MASK]) << offset
            if words & other_words and words != other_words:
                is_subset, is_superset = other_words & ~words == 0, words & ~other_words == 0
                relation = _SUBSET if is_subset else _SUPERSET if is_superset else _CROSSING
                inverse_relation = _SUPERSET if is_subset else _SUBSET if is_superset else _CROSSING
                _record_rival(candidates, entry_table, scores, features, row, other, relation)
                _record_rival(candidates, entry_table, scores, features, other, row, inverse_relation)


@subroutine()
def _record_rival(
    candidates: Int32Array,
    entry_table: Int64Array,
    scores: Float32Array,
    features: Float32Array,
    row: int,
    rival: int,
    relation: int,
) -> None:
    """An entry's rank is 1 if it was only mined, 2 if a dictionary has it, and 3 if an idiom list has it."""
    if candidates[rival, ORIGINS] & FROM_ENTRY:
        sources = entry_table[candidates[rival, ENTRY], SOURCES]
        rank = np.float32(3 if sources & IN_IDIOM_LIST else 2 if sources else 1)
        features[row, _RIVAL_COLUMN + relation] = max(features[row, _RIVAL_COLUMN + relation], rank)
    column = _RIVAL_COLUMN + _RELATION_COUNT + relation
    features[row, column] = max(features[row, column], scores[rival, 1 + COMPLETE] - scores[row, 1 + COMPLETE])
