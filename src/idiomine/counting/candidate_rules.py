"""The rules that choose among proposals that differ only in a function word, and that drop incomplete ones."""

import numpy as np
import polars as pl

from idiomine.corpus.tagged import TaggedCorpus
from idiomine.corpus.word_types import WordTypes
from idiomine.counting.ngrams import Ngrams
from idiomine.counting.phrases import PADDING, Phrases
from idiomine.counting.proposal_keys import OPEN_DETERMINER_BIT, REFLEXIVE_BIT
from idiomine.patterns.grammar import BRACKET_ORDER
from idiomine.patterns.notation_words import list_role_words
from idiomine.pos.tags import ADP, AUX, DET, NOUN, PARTICIPLE, PARTICLE, POSSESSIVE, VERB
from idiomine.runtime.array_types import BoolArray, Int32Array, Int64Array, UInt8Array
from idiomine.text.function_words import WordClass

_MIN_FIXED_DETERMINER_SHARE = 0.7  # of a verb and a noun without a possessive: *take place*, but *make* a *decision*
_MIN_POSSESSIVE_SHARE = 0.5
_MIN_REFLEXIVE_SHARE = 0.6
_MIN_ARTICLE_SHARE = 0.3  # of the occurrences of the words after it, for a phrase to start with an article
_ARTICLE_ROLES = ("indefinite_articles", "definite_articles")
# A preposition fused with an article belongs to the noun phrase after it.
_CONTRACTIONS = {
    "de": "am ans aufs beim im ins vom zum zur",
    "es": "al del",
    "pt": "à às ao aos da das do dos dum duma na nas no nos num numa pela pelas pelo pelos",
}


def is_well_formed(tagged: TaggedCorpus, phrases: Phrases) -> BoolArray:
    """Whether each phrase has no digit, no incomplete last word, and no copula or auxiliary as its head."""
    words = tagged.words
    used_word_ids = np.unique(phrases.words[phrases.words >= 0])
    has_digit = np.zeros(len(words.counts) + 1, bool)  # NO_WORD indexes the last element
    has_digit[used_word_ids] = words.text.gather(used_word_ids).str.contains(r"\d").to_numpy()
    last_elements = (np.arange(len(phrases.tags)), (phrases.tags != PADDING).sum(axis=1) - 1)
    last_words, last_tags = phrases.words[last_elements], phrases.tags[last_elements]
    contractions = _find_word_ids(words, _CONTRACTIONS.get(words.settings.lang or "", "").split())
    is_incomplete = (last_words >= 0) & (words.is_elided[last_words] | np.isin(last_words, contractions))
    fixed_words = phrases.select_fixed_words().words
    is_joined = words.is_elided[fixed_words[:, :-1]] | (fixed_words[:, 1:] < 0)
    is_incomplete |= is_joined.all(axis=1) & (fixed_words[:, 1] >= 0)  # l'eau is written as one word
    for role in _ARTICLE_ROLES:
        is_incomplete |= (last_tags == DET) & np.isin(last_words, find_role_ids(words, role))
    if tagged.grammar.word_order == BRACKET_ORDER:  # the end of a clause, whose verbal pattern is proposed as well
        is_incomplete |= ~phrases.is_verbal & np.isin(last_tags, [PARTICLE, PARTICIPLE])
    head_classes = words.word_classes[phrases.words[:, 0]]
    is_auxiliary_word = 2 * tagged.tag_counts[:, AUX] > tagged.tag_counts.sum(axis=1)
    is_auxiliary = (head_classes == WordClass.AUXILIARY) | is_auxiliary_word.take(phrases.words[:, 0], mode="clip")
    is_auxiliary &= np.isin(phrases.select_fixed_words().tags[:, 1], [VERB, PARTICIPLE])
    lacks_main_verb = phrases.is_verbal & ((head_classes == WordClass.COPULA) | is_auxiliary)
    is_malformed: BoolArray = has_digit[phrases.words].any(axis=1) | is_incomplete | lacks_main_verb
    return ~is_malformed


def select_articles(ngrams: Ngrams, rows: Int32Array, counts: Int64Array) -> BoolArray:
    """Drop the n-grams whose first word is an article that the rest does not need. *A bit* and *the other day* stay."""
    starts_indefinite, starts_definite = (
        np.isin(rows[:, 0], find_role_ids(ngrams.words, role)) for role in _ARTICLE_ROLES
    )
    indices = np.flatnonzero(starts_indefinite | starts_definite)
    remainder_nodes = ngrams.find_nodes(np.ascontiguousarray(rows[indices, 1:]))
    is_typical = counts[indices] >= _MIN_ARTICLE_SHARE * ngrams.load_node_counts()[remainder_nodes]
    is_selected = np.ones(len(rows), bool)
    is_selected[indices] = is_typical & (starts_indefinite[indices] | ((rows[indices] >= 0).sum(axis=1) > 2))
    return is_selected


def select_determiners(
    tail_words: Int32Array, tail_tags: UInt8Array, codes: Int64Array, counts: Int64Array
) -> BoolArray:
    """Keep either a verb and noun with an open determiner, or their variants with a fixed one or with none.

    A variant with a possessive is always kept.
    """
    words, tags = Phrases(tail_words, tail_tags).resize(4)
    has_determiner = (tags[:, 0] == DET) | (tags[:, 0] == POSSESSIVE)
    shifted_words, shifted_tags = (
        np.where(has_determiner[:, None], array[:, 1:], array[:, :-1]) for array in (words, tags)
    )
    is_open = pl.col("code") & OPEN_DETERMINER_BIT > 0
    table = pl.DataFrame(
        {"code": codes, "count": counts, "is_possessive": tags[:, 0] == POSSESSIVE}
        | {"noun": shifted_words[:, 0], "adposition": shifted_words[:, 1]}
    )
    ends_after_noun = (shifted_tags[:, 1] == PADDING) | (
        np.isin(shifted_tags[:, 1], [ADP, PARTICLE]) & (shifted_tags[:, 2] == PADDING)
    )
    table = table.with_row_index("row").filter(
        (shifted_tags[:, 0] == NOUN) & ends_after_noun | (codes & OPEN_DETERMINER_BIT > 0)
    )
    group = (pl.col("code") | OPEN_DETERMINER_BIT, "noun", "adposition")
    open_count, fixed_count, possessive_count = (
        (pl.col("count") * condition).max().over(group)
        for condition in (is_open, ~is_open & ~pl.col("is_possessive"), pl.col("is_possessive"))
    )
    keeps_open = (fixed_count < _MIN_FIXED_DETERMINER_SHARE * (open_count - possessive_count)) & (
        possessive_count < _MIN_POSSESSIVE_SHARE * open_count
    )
    is_selected = np.ones(len(codes), bool)
    is_selected[table.filter(is_open != keeps_open, ~pl.col("is_possessive"))["row"].to_numpy()] = False
    return is_selected


def select_reflexives(nodes: Int64Array, codes: Int64Array, counts: Int64Array) -> BoolArray:
    """Of a verb and tail with and without a reflexive pronoun, keep one: *darse cuenta*, but *llevar a cabo*."""
    table = pl.DataFrame({"node": nodes, "code": codes, "count": counts})
    is_reflexive, group = pl.col("code") & REFLEXIVE_BIT > 0, ("node", pl.col("code") | REFLEXIVE_BIT)
    keeps_reflexive = (pl.col("count") * is_reflexive).max().over(group) >= _MIN_REFLEXIVE_SHARE * pl.col(
        "count"
    ).max().over(group)
    return table.select(is_reflexive == keeps_reflexive).to_series().to_numpy()


def find_role_ids(words: WordTypes, role: str) -> Int32Array:
    """Return the ids of the words that have `role`, a field of `patterns.notation_words.NotationWords`."""
    return _find_word_ids(words, list_role_words(words.settings.lang, role))


def _find_word_ids(words: WordTypes, texts: list[str]) -> Int32Array:
    word_ids = words.find_ids(pl.Series(texts, dtype=pl.String))
    return word_ids[word_ids >= 0]
