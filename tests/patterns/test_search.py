"""Non-verbal patterns against a brute-force search, and properties of the search on random text."""

import pickle
import random

import numpy as np
import pytest

from idiomine.patterns.grammar import build_grammar, list_grammar_words
from idiomine.patterns.index import build_pattern_index, open_pattern_index, save_pattern_index
from idiomine.patterns.model import (
    ENTRY,
    FIRST_SLOT,
    MAX_ELEMENTS,
    MAX_GAPPED_SPAN,
    MODIFIER_SLOT,
    NO_WORD,
    OPTIONAL_WORD_SLOT,
    PREFIX,
    REFLEXIVE_SLOT,
    WORD_SLOT,
    Element,
    TaggedTokens,
    encode_patterns,
    parse_pattern,
)
from idiomine.patterns.search import find_matches
from idiomine.pos.tags import (
    ADJ,
    ADP,
    ADV,
    AUX,
    CCONJ,
    DET,
    NOUN,
    PARTICIPLE,
    PROPN,
    REFLEXIVE,
    SCONJ,
    TAG_COUNT,
    VERB,
    X,
)
from idiomine.runtime.jit import interpret_kernels
from idiomine.text.tokenizer import BOUNDARY_MASK, ID_SHIFT, PARAGRAPH, SENTENCE

WORDS = ["red", "tape", "hand", "leave", "left", "tape's", "the", "it"]
GAP_WORDS = ["the", "it"]
# The word, the verb lemma, the attached word and the host of each form. The word `unknown` has no id.
READINGS = [
    *((word, None, None, None) for word in ("red", "tape", "the", "it", "unknown")),
    ("hand", "hand", None, None),
    ("left", "leave", None, None),
    ("tape's", None, None, "tape"),
]


def create_word_ids(lang):
    return {word: word_id for word_id, word in enumerate(dict.fromkeys(WORDS + list_grammar_words(lang)))}


def build_index(patterns, lang="en"):
    word_ids = create_word_ids(lang)

    def get_word_id(word):
        return word_ids.get(word, NO_WORD)

    return build_pattern_index(encode_patterns(patterns, get_word_id), len(word_ids), build_grammar(lang, get_word_id))


def create_text(forms, tags=None, boundaries=0, readings=READINGS, lang="en"):
    word_ids = create_word_ids(lang)
    form_table = np.array([[word_ids.get(word, NO_WORD) for word in reading] for reading in readings], np.int32)
    tokens = (np.array(forms, np.int64) << ID_SHIFT | boundaries).astype(np.uint32)
    return TaggedTokens(tokens, np.array(tags or [X] * len(forms), np.uint8), form_table)


def enumerate_fixed_positions(pattern, text, position, fixed_positions=(), is_after_gap=False):
    """Yield the positions of the fixed words for each way in which `pattern` matches from `position`."""
    if not pattern:
        yield fixed_positions
        return
    (word, tag), rest = pattern[0], pattern[1:]
    if tag in (OPTIONAL_WORD_SLOT, MODIFIER_SLOT):
        yield from enumerate_fixed_positions(rest, text, position, fixed_positions, is_after_gap)
    if position == len(text.tokens):
        return
    token_word, verb, _, host = READINGS[text.tokens[position] >> ID_SHIFT]
    if text.tags[position] in (ADP, CCONJ, DET, SCONJ):
        verb = host = None
    boundary = text.tokens[position] & BOUNDARY_MASK if fixed_positions else 0
    if boundary >= (SENTENCE if is_after_gap or tag >= FIRST_SLOT else PARAGRAPH):
        return
    if tag == MODIFIER_SLOT:
        if text.tags[position] in (ADJ, ADV, PARTICIPLE):
            yield from enumerate_fixed_positions(pattern, text, position + 1, fixed_positions, True)
    elif tag in (WORD_SLOT, OPTIONAL_WORD_SLOT):
        if token_word in GAP_WORDS:
            yield from enumerate_fixed_positions(rest, text, position + 1, fixed_positions, True)
    elif tag == REFLEXIVE_SLOT:
        if text.tags[position] == REFLEXIVE:
            yield from enumerate_fixed_positions(rest, text, position + 1, (*fixed_positions, position))
    elif word == token_word or (word == verb and tag in (X, VERB, PARTICIPLE, AUX)) or (word == host and not rest):
        yield from enumerate_fixed_positions(rest, text, position + 1, (*fixed_positions, position))


def find_matches_by_brute_force(patterns, text):
    matches = set()
    for entry, pattern in patterns:
        if any(word == "unknown" for word, _ in pattern) or not any(word for word, _ in pattern):
            continue
        indices = [index for index, (word, tag) in enumerate(pattern) if word or tag == REFLEXIVE_SLOT]
        pattern = pattern[indices[0] : indices[-1] + 1]
        excludes_verbs = pattern[0].tag == NOUN and pattern[-1].tag not in (NOUN, PROPN, ADJ)
        for first in range(len(text.tokens)):
            if excludes_verbs and text.tags[first] in (VERB, PARTICIPLE, AUX):
                continue
            for positions in enumerate_fixed_positions(pattern, text, first):
                gaps = sum(1 << gap - first for gap in range(first, positions[-1]) if gap not in positions)
                matches.add((first, positions[-1] + 1, entry, gaps, 0))
    return sorted(map(list, matches))


@pytest.mark.parametrize("seed", range(30))
def test_find_matches_non_verbal_equals_brute_force(seed):
    rng = random.Random(seed)
    slots = [Element("", tag) for tag in (WORD_SLOT, OPTIONAL_WORD_SLOT, MODIFIER_SLOT, REFLEXIVE_SLOT)]
    elements = [Element(word, tag) for word in [*WORDS, "unknown"] for tag in (X, NOUN, ADV, PARTICIPLE)]
    elements += slots * 3 * (seed % 2)
    patterns = [(rng.randrange(40), tuple(rng.choices(elements, k=rng.randint(1, 5)))) for _ in range(3 * seed)]
    text = create_text(
        rng.choices(range(len(READINGS)), k=200),
        rng.choices([X, NOUN, VERB, ADJ, ADP, REFLEXIVE], k=200),
        np.array(rng.choices(range(4), [20, 2, 1, 1], k=200)),
    )
    with interpret_kernels(seed % 3 == 0):
        assert find_matches(build_index(patterns), text).tolist() == find_matches_by_brute_force(patterns, text)


@pytest.mark.parametrize("lang", ["en", "de", "es", "cs"])
@pytest.mark.parametrize("is_lenient", [False, True])
def test_find_matches_random_verbal_patterns_are_independent_and_well_formed(lang, is_lenient):
    rng = random.Random(lang)
    readings = [(word, "hand", None, None) for word in ("hand", "red", "tape")] * 8 + [("left", "hand", "red", None)]
    readings += [(word, None, None, None) for word in rng.sample(list_grammar_words(lang), 20)]
    elements = [Element(word, tag) for word in ("red", "tape") for tag in range(TAG_COUNT)]
    elements += [Element("red", PREFIX), *(Element("", tag) for tag in range(FIRST_SLOT, OPTIONAL_WORD_SLOT + 1))] * 4
    patterns = [(entry, (Element("hand", VERB), *rng.choices(elements, k=rng.randint(1, 4)))) for entry in range(60)]
    tags = rng.choices([*range(TAG_COUNT), *[NOUN, VERB] * 3], k=300)
    boundaries = np.array(rng.choices(range(2), [40, 1], k=300))
    text = create_text(rng.choices(range(len(readings)), k=300), tags, boundaries, readings, lang)
    index = build_index(patterns, lang)
    matches = find_matches(index, text, is_lenient)
    assert len(matches) > 50
    with interpret_kernels():  # which also checks the bounds of arrays
        assert find_matches(index, text, is_lenient).tolist() == matches.tolist()
    for entry, pattern in patterns:
        entry_matches = find_matches(build_index([(entry, pattern)], lang), text, is_lenient)
        assert entry_matches.tolist() == matches[matches[:, ENTRY] == entry].tolist()
    rows = [tuple(row[:4]) for row in matches.tolist()]
    assert rows == sorted(set(rows))
    for first, stop, _, gaps in rows:
        assert 0 <= first < stop <= min(len(tags), first + MAX_GAPPED_SPAN)
        assert gaps % 2 == 0 and gaps >> stop - first - 1 == 0


@pytest.mark.parametrize("first_tag", [X, VERB])
@pytest.mark.parametrize(("length", "expected_count"), [(31, 100), (32, 99), (MAX_ELEMENTS, 4), (MAX_ELEMENTS + 1, 0)])
def test_find_matches_long_pattern_matches_up_to_max_elements(first_tag, length, expected_count):
    index = build_index([(0, (Element("hand", first_tag), *[Element("hand", X)] * (length - 1)))])
    assert len(find_matches(index, create_text([5] * 130, [VERB] * 130))) == expected_count


def test_find_matches_many_slots_terminates():
    index = build_index([(0, parse_pattern(" <modifier> ".join(["red/ADJ"] * 14)))])
    assert len(find_matches(index, create_text([0] * 100, [ADJ] * 100))) >= 87


def test_find_matches_more_matches_than_tokens_returns_all():
    index = build_index([(entry, parse_pattern("red/X red/X")) for entry in range(500)])
    assert find_matches(index, create_text([0] * 5))[:, ENTRY].tolist() == list(range(500)) * 4


def test_find_matches_empty_text_returns_no_rows():
    assert find_matches(build_index([(0, parse_pattern("red/X tape/X"))]), create_text([])).shape == (0, 5)


def test_pattern_index_saved_or_pickled_finds_same_matches(tmp_path):
    index = build_index([(3, parse_pattern("red/X <word> tape/X")), (4, parse_pattern("hand/VERB red/PARTICLE"))])
    text = create_text([5, 0, 2, 1], [VERB, X, X, X])
    save_pattern_index(tmp_path, index)
    for loaded_index in (open_pattern_index(tmp_path), pickle.loads(pickle.dumps(index))):
        assert find_matches(loaded_index, text).tolist() == [[0, 2, 4, 0, 0], [1, 4, 3, 2, 0]]
