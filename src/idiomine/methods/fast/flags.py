"""The category and flag of a phrase, from its own statistics. `nesting` has the flag that compares phrases."""

import numpy as np
import polars as pl

from idiomine.counting.phrases import PADDING, gather_or_null
from idiomine.methods.fast.citation_forms import find_fixed_verb_forms
from idiomine.methods.fast.contexts import FIXED_POINT_SCALE, RIGHT_CONTEXT, WIDE_CONTEXT
from idiomine.methods.fast.features import estimate_concentration
from idiomine.methods.fast.statistics import PhraseStatistics, WordStatistics
from idiomine.methods.fast.unit_features import compute_name_capital_shares
from idiomine.methods.fast.unithood import MIN_UNITHOOD
from idiomine.methods.fast.usage import HAS_PROPER_NOUN
from idiomine.patterns.classification import classify_pattern, get_light_verbs
from idiomine.patterns.model import FIRST_SLOT, Element
from idiomine.pos.tags import NOUN, POSSESSIVE, PRON, PROPN
from idiomine.runtime.array_types import BoolArray
from idiomine.text.function_words import WordClass

NAME = "name"  # a category and a flag
NON_UNIT_FLAG = "low unithood"

_NAME_CAPITAL_SHARE = 0.7
_NAME_TAG_SHARE = 0.5  # where all nouns are capitalized
_COPIED_CONTEXT_RATIO = 0.6  # distinct local contexts per sampled occurrence
_TEMPLATE_WIDE_CONCENTRATION = 0.83
_TEMPLATE_TOTAL_CONCENTRATION = 1.36  # wide context plus right context
_TEMPLATE_MARGIN = 0.3  # above the median concentration of frequent words, for each context type
_BASELINE_WORD_COUNT = 1_000
_FRAGMENT_NEIGHBOR_SHARE = 0.8  # of occurrences with the same adjacent content word
_FRAGMENT_CAPITAL_SHARE = 0.6  # of a name's occurrences that continue with a capitalized word


def compute_categories(word_statistics: WordStatistics, statistics: PhraseStatistics) -> pl.Series:
    """Return each phrase's category, or null in a language without parts of speech."""
    tagged, phrases = word_statistics.tagged, statistics.phrases
    lang = tagged.words.settings.lang
    heads = gather_or_null(tagged.words.text, phrases.words[:, 0])
    is_light = heads.is_in(list(get_light_verbs(lang))).fill_null(False).to_numpy() & phrases.is_verbal
    # The capitals decide what is a name, and not the tagger.
    tags = np.where(phrases.tags == PROPN, NOUN, phrases.tags).astype(np.uint8)
    shapes = np.column_stack([tags, is_light]).view(f"V{tags.shape[1] + 1}")[:, 0]
    _, first_indices, shape_indices = np.unique(shapes, return_index=True, return_inverse=True)
    patterns = (
        tuple(Element(head if tag < FIRST_SLOT else "", tag) for tag in row if tag != PADDING)
        for head, row in zip(heads.gather(first_indices).fill_null("_"), tags[first_indices].tolist(), strict=True)
    )
    category = pl.Series([classify_pattern(pattern, lang) for pattern in patterns], dtype=pl.String)[shape_indices]
    is_gerund = pl.Series(find_fixed_verb_forms(tagged, phrases, statistics.form_choice, statistics.usage)[0])
    is_compound = pl.Series((statistics.fixed.tags[:, 1] == NOUN) & ((statistics.fixed.words >= 0).sum(axis=1) == 2))
    return pl.select(
        category=pl.when(pl.Series(_is_name(word_statistics, statistics)))
        .then(pl.lit(NAME))
        .when(is_gerund & (category == "verb-preposition"))  # according to
        .then(pl.lit("connective"))
        .when(is_gerund & is_compound)
        .then(pl.lit("nominal"))
        .otherwise(category)
    ).to_series()


def compute_flags(word_statistics: WordStatistics, statistics: PhraseStatistics, features: pl.DataFrame) -> pl.Series:
    """Return the first flag that applies to each phrase, or null. `features` also has `category` and `unithood`."""
    is_name, is_copied = pl.col("category") == NAME, pl.col("distinct_contexts") <= _COPIED_CONTEXT_RATIO
    has_fixed_neighbor = pl.any_horizontal(
        (pl.col(f"{side}_dominance") >= _FRAGMENT_NEIGHBOR_SHARE)
        & (pl.col(f"{side}_dominant_class") == int(WordClass.OPEN))
        for side in ("left", "right")
    )
    capital_shares, is_element = statistics.usage.capital_shares, statistics.phrases.tags != PADDING
    last_capital_shares = capital_shares[np.arange(len(is_element)), is_element.sum(axis=1) - 1]
    has_lowercase_edge = pl.Series(np.minimum(capital_shares[:, 0], last_capital_shares) < 0.5)
    continues_name = pl.max_horizontal("left_capital", "right_capital") >= _FRAGMENT_CAPITAL_SHARE
    flag = pl.coalesce(
        _assign_flag("fragment", is_name & (has_fixed_neighbor | has_lowercase_edge | continues_name)),
        _assign_flag(NAME, is_name),
        _assign_flag("boilerplate", pl.Series(_is_templated(word_statistics, statistics)) | is_copied),
        _assign_flag("fragment", has_fixed_neighbor),
        _assign_flag(NON_UNIT_FLAG, pl.col("unithood").fill_null(0) < MIN_UNITHOOD),
    )
    return features.select(flag=flag).to_series()


def _assign_flag(flag: str, condition: pl.Series | pl.Expr) -> pl.Expr:
    return pl.when(condition).then(pl.lit(flag))


def _is_name(word_statistics: WordStatistics, statistics: PhraseStatistics) -> BoolArray:
    """A capital only on the first word makes no name if a content word follows: Molotov cocktail, Achilles heel."""
    words, usage = statistics.phrases.words, statistics.usage
    is_content_word = (word_statistics.tagged.words.word_classes[words] == WordClass.OPEN) & (words >= 0)
    is_capitalized = compute_name_capital_shares(word_statistics, statistics) > _NAME_CAPITAL_SHARE
    is_capitalized &= ~np.isin(statistics.phrases.tags, [PRON, POSSESSIVE])  # I, I'll, Sie
    is_name = is_capitalized[:, 1:].any(axis=1) | (is_capitalized[:, 0] & ~is_content_word[:, 1:].any(axis=1))
    if word_statistics.has_capitalized_nouns:
        is_name |= usage.totals[HAS_PROPER_NOUN] > _NAME_TAG_SHARE * usage.sample_sizes
        is_name |= (usage.capital_shares[:, :2] > _NAME_CAPITAL_SHARE).all(axis=1)
    return np.where(statistics.phrases.is_verbal, is_capitalized[:, 0], is_name)  # a title: Shooting Star


def _is_templated(word_statistics: WordStatistics, statistics: PhraseStatistics) -> BoolArray:
    """Whether the contexts are as similar as in generated text. The thresholds are higher in a narrow-domain corpus."""
    word_means = word_statistics.load_mean_contexts()[:_BASELINE_WORD_COUNT].astype(np.float32) / FIXED_POINT_SCALE
    baselines = np.median(np.sqrt(np.vecdot(word_means, word_means)), axis=0)
    wide_threshold = max(_TEMPLATE_WIDE_CONCENTRATION, baselines[WIDE_CONTEXT] + _TEMPLATE_MARGIN)
    total_threshold = max(_TEMPLATE_TOTAL_CONCENTRATION, baselines.sum() + 2 * _TEMPLATE_MARGIN)
    wide_concentrations = estimate_concentration(statistics, WIDE_CONTEXT)
    total_concentrations = wide_concentrations + estimate_concentration(statistics, RIGHT_CONTEXT)
    is_templated: BoolArray = (wide_concentrations > wide_threshold) | (total_concentrations > total_threshold)
    return is_templated
