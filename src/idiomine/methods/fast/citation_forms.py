"""The citation form of a mined phrase, which inflects only what varies in the corpus.

The head verb is shown as its lemma. The other words come from one attested occurrence, so that they agree with each
other: the most frequent, with a preference for a noun's base form (*make a decision*, but *spill the beans*).
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from idiomine.corpus.tagged import ARTICLE_FORM, BASE_FORM, OBLIQUE_FORM, TaggedCorpus
from idiomine.corpus.word_types import join_rows, normalize_forms
from idiomine.counting.phrases import PADDING, Phrases, gather_or_null
from idiomine.methods.fast.context_windows import WINDOW_RADIUS, ContextWindows
from idiomine.methods.fast.gaps import TAG_MASK
from idiomine.methods.fast.groups import sum_weights_by_key, summarize_groups
from idiomine.methods.fast.usage import LONG_GAP, PARTICIPLE_HEAD, SHORT_GAP, UsageCounts
from idiomine.patterns.citation import format_citation
from idiomine.patterns.model import (
    DETERMINER_SLOT,
    FIRST_SLOT,
    FRONTED,
    OBJECT_SLOT,
    POSSESSIVE_SLOT,
    PREFIX,
    Element,
)
from idiomine.pos.tags import ADJ, AUX, CCONJ, DET, NOUN, NUM, POSSESSIVE, PRON, PROPN, VERB, create_tag_set
from idiomine.runtime.array_types import BoolArray, Float32Array, Int8Array, Int32Array, Int64Array, UInt64Array
from idiomine.runtime.hashing import mix_hash
from idiomine.runtime.jit import kernel
from idiomine.text.tokenizer import ID_SHIFT

_NO_FORM = -1
# An occurrence's weight in the vote for the citation form is multiplied by these percentages.
_UNIT_WEIGHT = 10_000
_BASE_NOUN_FACTOR, _BASE_OBJECT_FACTOR = 300, 200  # the base form of a nominal's noun, or of a verb's object
_OBLIQUE_FACTOR = 12  # an adjective that looks like an oblique case
_BARE_BASE_FACTOR, _NON_ARTICLE_FACTOR, _MODIFIED_FACTOR = 110, 25, 6  # what stands in a determiner slot
_FRONTED_FACTOR = 6
_MIN_FIXED_SHARE, _MIN_FIXED_SAMPLE_SIZE = 0.95, 20  # for a verb form or a possessive to be shown as it is
_MIN_PARTICIPLE_SAMPLE_SIZE = 8
_MIN_GERUND_SHARE = 0.8  # lower, because *according to* shares its pattern with *accorded to*
_MIN_MODIFIER_SHARE = 0.7  # of a gerund before a noun
_MIN_CAPITAL_SHARE = 0.7
_MIN_TITLE_SHARE = 0.3  # of a head verb's capitals, for those of its tail to be due to a title
_MIN_PERSONAL_SHARE = 0.5  # of the objects
_MODIFIER_TAGS = create_tag_set(ADJ, NOUN, PROPN, NUM, POSSESSIVE)
_PERSONAL_OBJECTS = {"en": "someone"}


class FormChoice(NamedTuple):
    form_ids: Int32Array  # (phrases, elements): the surface form to show, or _NO_FORM
    verb_shares: Float32Array  # (phrases,): the share of the head verb's most frequent form
    tail_shares: Float32Array  # (phrases,): the share of the most frequent forms of the other words
    filler_shares: Float32Array  # (phrases,): the share of the most frequent possessive
    personal_shares: Float32Array  # (phrases,): the share of pronouns and names among the objects


def choose_forms(tagged: TaggedCorpus, windows: ContextWindows, phrases: Phrases, positions: Int8Array) -> FormChoice:
    """`positions` is the result of `align_elements`."""
    impersonal_id = int(tagged.impersonal_pronoun_id)
    form_ids, keys, weights, object_counts = _read_forms(
        windows, phrases, positions, tagged.form_priorities, tagged.words.form_to_word, impersonal_id
    )
    keys[1:] = _merge_case_variants(tagged.corpus.surface_forms, keys[1:].view(np.int64))
    sample_sizes = np.add.reduceat(np.append(windows.is_sampled, 0), windows.offsets[:-1]).clip(1)
    summaries = [summarize_groups(keys[index], windows.is_sampled, windows.offsets) for index in range(3)]
    tail_shares, verb_shares, filler_shares = ((summary[1] / sample_sizes).astype(np.float32) for summary in summaries)
    best_windows = _find_heaviest_windows(sum_weights_by_key(keys[0], weights, windows.offsets), windows.offsets)
    chosen_ids = np.vstack([form_ids, np.full((1, form_ids.shape[1]), _NO_FORM, np.int32)])[best_windows]
    chosen_ids[phrases.is_verbal, 0] = summaries[1][2, phrases.is_verbal] - 1
    chosen_ids = np.where(phrases.tags == POSSESSIVE_SLOT, summaries[2][2, :, None] - 1, chosen_ids)
    personal_shares = (object_counts[1] / object_counts.sum(axis=0).clip(1)).astype(np.float32)
    return FormChoice(chosen_ids, verb_shares, tail_shares, filler_shares, personal_shares)


def find_fixed_verb_forms(
    tagged: TaggedCorpus, phrases: Phrases, choice: FormChoice, usage: UsageCounts
) -> tuple[BoolArray, BoolArray]:
    """Return whether an English head verb is nearly always a gerund (*according to*), or a participle (*known as*).

    Before a noun a majority suffices, because the tagger takes such a modifier for a verb: *eating disorder*.
    """
    verb_forms = tagged.corpus.surface_forms.gather(choice.form_ids[:, 0].clip(0)).str.to_lowercase()
    is_inflected = (verb_forms != tagged.words.text.gather(phrases.words[:, 0].clip(0))).to_numpy()
    is_inflected = (
        is_inflected & phrases.is_verbal & (choice.form_ids[:, 0] >= 0) & (tagged.words.settings.lang == "en")
    )
    fixed_tags = phrases.select_fixed_words().tags
    precedes_noun = (fixed_tags[:, 1] == NOUN) & ((fixed_tags != PADDING).sum(axis=1) == 2)
    precedes_noun &= 2 * (usage.totals[SHORT_GAP] + usage.totals[LONG_GAP]) < usage.sample_sizes
    is_gerund = is_inflected & verb_forms.str.ends_with("ing").to_numpy()
    is_gerund &= choice.verb_shares >= np.where(precedes_noun, _MIN_MODIFIER_SHARE, _MIN_GERUND_SHARE)
    is_participle = is_inflected & (usage.totals[PARTICIPLE_HEAD] >= _MIN_FIXED_SHARE * usage.sample_sizes)
    return is_gerund, is_participle & (usage.sample_sizes >= _MIN_PARTICIPLE_SAMPLE_SIZE)


def format_citation_forms(
    tagged: TaggedCorpus, phrases: Phrases, choice: FormChoice, usage: UsageCounts, has_capitalized_nouns: bool
) -> pl.Series:
    lang, tags, form_ids = tagged.words.settings.lang, phrases.tags, choice.form_ids.copy()
    form_ids[phrases.is_verbal & ~np.logical_or(*find_fixed_verb_forms(tagged, phrases, choice, usage)), 0] = _NO_FORM
    has_fixed_filler = (choice.filler_shares >= _MIN_FIXED_SHARE) & (usage.sample_sizes >= _MIN_FIXED_SAMPLE_SIZE)
    has_fixed_filler |= np.isin(tags, [VERB, AUX]).any(axis=1)  # in a saying, it agrees with the subject
    has_fixed_filler &= ~phrases.is_verbal
    form_ids[(tags == PREFIX) | ((tags == POSSESSIVE_SLOT) & ~has_fixed_filler[:, None])] = _NO_FORM
    is_element = (tags != PADDING) & ((tags != DETERMINER_SLOT) | (form_ids != _NO_FORM))
    forms = gather_or_null(tagged.corpus.surface_forms, form_ids[is_element])
    forms = normalize_forms(forms.fill_null(gather_or_null(tagged.words.text, phrases.words[is_element])).fill_null(""))
    keeps_case = (usage.capital_shares > _MIN_CAPITAL_SHARE) | ((tags == PROPN) & (usage.capital_shares[:, 1:2] > 0.5))
    keeps_case[phrases.is_verbal & (usage.capital_shares[:, 0] > _MIN_TITLE_SHARE)] = False  # Face the Music
    keeps_case |= (tags == NOUN) & has_capitalized_nouns  # even if it always starts a sentence
    keeps_case[phrases.is_verbal, 0] = False
    is_first_person = (forms == "I") & (lang == "en")
    forms = forms.zip_with(pl.Series(keeps_case[is_element]) | is_first_person, forms.str.to_lowercase())
    is_personal = (tags == OBJECT_SLOT) & (choice.personal_shares[:, None] > _MIN_PERSONAL_SHARE)
    forms = forms.scatter(np.flatnonzero(is_personal[is_element]), _PERSONAL_OBJECTS.get(lang or "", ""))
    citations = join_rows(forms, np.where(is_element, np.cumsum(is_element).reshape(tags.shape) - 1, -1))
    # The grammar decides the order of a verbal phrase's words, and how slots are written.
    is_structured = phrases.is_verbal | (is_element & (tags >= FIRST_SLOT)).any(axis=1)
    is_selected = pl.Series((is_element & is_structured[:, None])[is_element])
    texts = forms.filter(is_selected).to_list()
    words = gather_or_null(tagged.words.text, phrases.words[is_element]).filter(is_selected).fill_null("").to_list()
    elements = list(map(Element, words, tags[is_element & is_structured[:, None]].tolist(), strict=True))
    offsets = np.cumsum([0, *is_element[is_structured].sum(axis=1)]).tolist()
    structured_citations = [
        format_citation(tuple(elements[start:stop]), texts[start:stop], lang) for start, stop in pairwise(offsets)
    ]
    return citations.scatter(np.flatnonzero(is_structured), pl.Series(structured_citations, dtype=pl.String))


def _merge_case_variants(surface_forms: pl.Series, keys: Int64Array) -> Int64Array:
    """Give forms that differ only in case the lowest of their `keys`, each of which is a form id + 1, or 0."""
    merged_keys = np.zeros(len(surface_forms) + 1, np.int64)
    merged_keys[keys] = keys
    used_keys = np.flatnonzero(merged_keys)
    table = pl.DataFrame({"key": used_keys, "form": surface_forms.gather(used_keys - 1).str.to_lowercase()})
    merged_keys[used_keys] = table.select(pl.col("key").min().over("form")).to_series().to_numpy()
    return merged_keys[keys]


@kernel()
def _read_forms(
    windows: ContextWindows,
    phrases: Phrases,
    positions: Int8Array,
    form_priorities: Int8Array,
    form_to_word: Int32Array,
    impersonal_id: int,
) -> tuple[Int32Array, UInt64Array, Int32Array, Int32Array]:
    """Return each window's forms, its keys and its weight, and the (2, phrases) counts of other and personal objects.

    The keys are (3, windows): a hash of all but the verb and possessive, and those two as their form id + 1.
    """
    form_ids = np.full(positions.shape, _NO_FORM, np.int32)
    keys, weights = np.zeros((3, len(positions)), np.uint64), np.zeros(len(positions), np.int32)
    object_counts = np.zeros((2, len(phrases.tags)), np.int32)
    for phrase in range(len(phrases.tags)):
        first_tag, last_tag, has_conjunction = phrases.tags[phrase, 0], PADDING, False
        for element_tag in phrases.tags[phrase]:
            last_tag = last_tag if element_tag == PADDING else element_tag
            has_conjunction |= element_tag == CCONJ
        is_nominal = first_tag in (NOUN, ADJ) and last_tag in (NOUN, ADJ) and not has_conjunction
        for window in range(windows.offsets[phrase], windows.offsets[phrase + 1]):
            if not windows.is_sampled[window]:
                continue
            weight = _UNIT_WEIGHT * (_FRONTED_FACTOR if windows.links[window] == FRONTED else 100) // 100
            base_form_factor = _BASE_NOUN_FACTOR if is_nominal else 100  # for the next noun
            for element in range(positions.shape[1]):
                position, pattern_tag = np.int64(positions[window, element]), phrases.tags[phrase, element]
                if position < -1:
                    continue
                form = np.int64(windows.tokens[window, WINDOW_RADIUS + position] >> ID_SHIFT)
                tag = np.int64(windows.tags[window, 1 + position] & TAG_MASK)
                if element == 0 and pattern_tag == VERB:
                    keys[1, window] = form + 1
                elif pattern_tag == POSSESSIVE_SLOT:
                    keys[2, window] = form + 1
                elif pattern_tag == OBJECT_SLOT:
                    is_personal = tag == PROPN or (tag == PRON and form_to_word[form] != impersonal_id)
                    object_counts[np.int64(is_personal), phrase] += 1
                elif pattern_tag == DETERMINER_SLOT and tag != DET:
                    weight = weight * (_MODIFIED_FACTOR if _MODIFIER_TAGS >> tag & 1 else 100) // 100
                    base_form_factor = _BARE_BASE_FACTOR if first_tag == VERB else 100
                elif pattern_tag < PREFIX or pattern_tag == DETERMINER_SLOT:
                    factor = 100
                    if pattern_tag == DETERMINER_SLOT:
                        factor = 100 if form_priorities[form] == ARTICLE_FORM else _NON_ARTICLE_FACTOR
                        base_form_factor = _BASE_OBJECT_FACTOR
                    elif pattern_tag == NOUN and form_priorities[form] == BASE_FORM:
                        factor, base_form_factor = base_form_factor, 100
                    elif first_tag == ADJ and element == 0 and form_priorities[form] == OBLIQUE_FORM:
                        factor = _OBLIQUE_FACTOR
                    weight = weight * factor // 100
                    form_ids[window, element] = form
                    keys[0, window] = mix_hash(keys[0, window], form)
            weights[window] = max(weight, 1)
    return form_ids, keys, weights, object_counts


@kernel()
def _find_heaviest_windows(totals: Int64Array, offsets: Int64Array) -> Int64Array:
    """Return the index of the largest positive total in each group, or -1."""
    indices = np.full(len(offsets) - 1, -1, np.int64)
    for group in range(len(indices)):
        max_total = 0
        for index in range(offsets[group], offsets[group + 1]):
            if totals[index] > max_total:
                indices[group], max_total = index, totals[index]
    return indices
