"""The choice among proposals that differ in a determiner or a reflexive pronoun, on both sides of each threshold."""

import numpy as np
import polars as pl
import pytest

from idiomine.counting.candidate_rules import (
    _MIN_FIXED_DETERMINER_SHARE,
    _MIN_POSSESSIVE_SHARE,
    _MIN_REFLEXIVE_SHARE,
    is_well_formed,
    select_determiners,
    select_reflexives,
)
from idiomine.counting.phrases import PADDING, encode_pattern_texts
from idiomine.counting.proposal_keys import OPEN_DETERMINER_BIT, REFLEXIVE_BIT, VERB_SHIFT
from idiomine.pos.tags import TAG_NAMES
from idiomine.runs.artifacts import StoredArtifacts

WORD_TAGS = {"the": "DET", "a": "DET", "his": "POSSESSIVE", "bean": "NOUN", "milk": "NOUN", "of": "ADP", "hot": "ADJ"}
VERBS = ["spill", "count"]
FIXED_COUNT, POSSESSIVE_COUNT, REFLEXIVE_COUNT = (
    round(100 * share) for share in (_MIN_FIXED_DETERMINER_SHARE, _MIN_POSSESSIVE_SHARE, _MIN_REFLEXIVE_SHARE)
)


def list_selected_proposals(proposal_counts):
    """Each key of `proposal_counts` is a verb and its tail, in which * stands for an open determiner."""
    words, tags = (
        np.full((len(proposal_counts), 4), -1, np.int32),
        np.full((len(proposal_counts), 4), PADDING, np.uint8),
    )
    codes = []
    for row, proposal in enumerate(proposal_counts):
        verb, *tail = proposal.replace("* ", "").split()
        codes.append(VERBS.index(verb) << VERB_SHIFT | ("*" in proposal) * OPEN_DETERMINER_BIT)
        words[row, : len(tail)] = [list(WORD_TAGS).index(word) for word in tail]
        tags[row, : len(tail)] = [TAG_NAMES.index(WORD_TAGS[word]) for word in tail]
    is_selected = select_determiners(words, tags, np.array(codes), np.array(list(proposal_counts.values())))
    return np.array(list(proposal_counts))[is_selected].tolist()


@pytest.mark.parametrize(
    ("other_counts", "expected"),
    [
        ({}, ["spill * bean"]),
        ({"spill the bean": FIXED_COUNT + 1, "spill a bean": 5}, ["spill the bean", "spill a bean"]),
        ({"spill the bean": FIXED_COUNT - 1, "spill a bean": 5}, ["spill * bean"]),
        ({"spill bean": FIXED_COUNT + 1}, ["spill bean"]),
        ({"spill bean": FIXED_COUNT - 1}, ["spill * bean"]),
        ({"spill his bean": POSSESSIVE_COUNT + 1}, ["spill his bean"]),
        ({"spill his bean": POSSESSIVE_COUNT - 1}, ["spill * bean", "spill his bean"]),
        ({"spill his bean": 30, "spill the bean": 69}, ["spill his bean", "spill the bean"]),
        ({"spill the milk": 100, "count the bean": 100}, ["spill * bean", "spill the milk", "count the bean"]),
        ({"spill the hot bean": 95}, ["spill * bean", "spill the hot bean"]),
        ({"spill * bean of": 20, "spill a bean of": 19}, ["spill * bean", "spill a bean of"]),
        ({"spill * bean of": 20, "spill a bean of": 5}, ["spill * bean", "spill * bean of"]),
    ],
    ids=str,
)
def test_select_determiners_keeps_open_or_fixed_variants(other_counts, expected):
    assert list_selected_proposals({"spill * bean": 100} | other_counts) == expected


@pytest.mark.parametrize(("count", "is_reflexive"), [(REFLEXIVE_COUNT + 1, True), (REFLEXIVE_COUNT - 1, False)])
def test_select_reflexives_keeps_one_variant_of_each_verb_and_tail(count, is_reflexive):
    verb, other_verb = 1 << VERB_SHIFT, 2 << VERB_SHIFT
    proposals = [  # the tail's node, the verb code and the count
        (7, verb, 100),
        (7, verb | REFLEXIVE_BIT, count),
        (8, verb, 1000),
        (7, other_verb, 1000),
        (-1, verb | REFLEXIVE_BIT, 5),
    ]
    assert select_reflexives(*np.transpose(proposals)).tolist() == [not is_reflexive, is_reflexive, True, True, True]


def test_is_well_formed_rejects_digits_final_articles_and_auxiliary_heads(sample_run):
    expected = {
        "red/ADJ tape/NOUN": True,
        "have/VERB <determiner> effect/NOUN": True,
        "after/ADP all/DET": True,
        "find/VERB <reflexive>": True,
        "1990/NUM budget/NOUN": False,
        "the/DET 20th/ADJ century/NOUN": False,
        "provide/VERB for/ADP the/DET": False,
        "before/ADP a/DET": False,
        "be/VERB red/ADJ": False,
        "have/VERB taken/PARTICIPLE": False,
    }
    tagged = StoredArtifacts(sample_run).tagged
    phrases = encode_pattern_texts(tagged.words, pl.Series(list(expected)))
    assert phrases.is_encoded.all()
    assert dict(zip(expected, is_well_formed(tagged, phrases).tolist(), strict=True)) == expected
