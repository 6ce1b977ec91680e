"""A corpus with parts of speech, and its two vocabularies of lemmas.

`words` reads every token as if it were no verb (*left*, *took*, *hand* for *hands*). N-grams and patterns use its ids,
and it also has the verb lemmas and the punctuation, with a count of 0 if no token is read that way. `lemmas` reads each
surface form as the tagger mostly does in this corpus (*take* for *took*). Word vectors and profiles use its ids.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import polars as pl

from idiomine.corpus.encoded import FORM_COLUMN, Corpus
from idiomine.corpus.word_types import (
    BREAK,
    WordTypes,
    WordTypeSettings,
    find_indices,
    normalize_forms,
    rank_words,
    save_form_properties,
    save_word_types,
)
from idiomine.io.arrays import open_array, save_arrays
from idiomine.patterns import model
from idiomine.patterns.grammar import Grammar, build_grammar, list_grammar_words
from idiomine.patterns.model import FORM_TABLE_WIDTH, NO_WORD, TaggedTokens
from idiomine.patterns.notation_words import list_role_words
from idiomine.pos.tagger import PosTagger, load_tagger, read_tagger
from idiomine.pos.tags import AUX, NOUN, PARTICIPLE, POSSESSIVE, REFLEXIVE, TAG_COUNT, VERB
from idiomine.runtime.array_types import AnyArray, Int8Array, Int32Array, Int64Array, UInt8Array, UInt32Array
from idiomine.runtime.jit import kernel
from idiomine.text.tokenizer import ID_SHIFT, WORD

# In n-grams, these stand for every possessive pronoun and every reflexive pronoun. No token is spelled like them.
POSSESSIVE_WORD, REFLEXIVE_WORD = "<possessive>", "<reflexive>"

# These values and names are part of the file format.
OBLIQUE_FORM, OTHER_FORM, BASE_FORM, ARTICLE_FORM = range(-1, 3)
TYPES_DIRECTORY = "types"
TAGS_DIRECTORY = "tags"
_WORDS_DIRECTORY, _LEMMAS_DIRECTORY = "words", "lemmas"
_TAGS_ARRAY, _FEATURES_ARRAY = "tags", "features"

_MAX_PROFILED_FORMS = 500_000  # rarer forms are read as no verb in `lemmas`
_MAX_PROFILED_WORDS = 1 << 17
_MAX_CACHED_SHARDS = 100
_MIN_PRONOUN_SHARE = 0.3  # of a form's tags, for it to count as POSSESSIVE_WORD or REFLEXIVE_WORD
_OBLIQUE_FORM_PATTERNS = {"de": "e[nm]$"}


@dataclass(frozen=True)
class TaggedCorpus:
    corpus: Corpus
    directory: Path

    def __reduce__(self) -> tuple[type[TaggedCorpus], tuple[Corpus, Path]]:
        return TaggedCorpus, (self.corpus, self.directory)

    @cached_property
    def words(self) -> WordTypes:
        return WordTypes(self.corpus, self.directory / TYPES_DIRECTORY / _WORDS_DIRECTORY)

    @cached_property
    def lemmas(self) -> WordTypes:
        return WordTypes(self.corpus, self.directory / TYPES_DIRECTORY / _LEMMAS_DIRECTORY)

    @cached_property
    def form_table(self) -> Int32Array:
        """As in `TaggedTokens`."""
        return self._open_array("form_table")

    @cached_property
    def form_priorities(self) -> Int8Array:
        """How suitable each surface form is for a citation form: one of OBLIQUE_FORM to ARTICLE_FORM."""
        return self._open_array("form_priorities")

    @cached_property
    def tag_counts(self) -> Int64Array:
        """(frequent words + 1, TAG_COUNT): how often each word's tokens have each tag. The last row is for the rest."""
        return self._open_array("tag_counts")

    @cached_property
    def verb_counts(self) -> Int64Array:
        """For each word, the tokens that are tagged as a verb and have it as their verb lemma."""
        return self._open_array("verb_counts")

    @cached_property
    def word_to_lemma(self) -> Int32Array:
        """(words, 2): the lemma id of each word's tokens, and that of the word as a verb lemma; or BREAK."""
        return self._open_array("word_to_lemma")

    @cached_property
    def lemma_to_word(self) -> Int32Array:
        return self._open_array("lemma_to_word")

    @cached_property
    def attached_words(self) -> Int32Array:
        """The ascending ids of the separable prefixes and clitics."""
        return self._open_array("attached_words")

    @cached_property
    def has_only_word_classes(self) -> bool:
        """Whether the language has no trained tagger, so that every content word has the tag X."""
        return not self.tag_counts[:, NOUN].any()

    @cached_property
    def pronoun_ids(self) -> tuple[int, int]:
        """The word ids of POSSESSIVE_WORD and REFLEXIVE_WORD."""
        possessive_id, reflexive_id = self._open_array("pronoun_ids").tolist()
        return possessive_id, reflexive_id

    @cached_property
    def impersonal_pronoun_id(self) -> int:
        """The word id of English *it*, or BREAK."""
        return int(self._open_array("impersonal_pronoun_id")[0])

    @cached_property
    def grammar(self) -> Grammar:
        return create_grammar(self.words)

    @cached_property
    def load_tags(self) -> Callable[[int], UInt8Array]:
        """A function from a shard index to its tags."""
        return lru_cache(_MAX_CACHED_SHARDS)(
            lambda shard: open_array(get_tags_directory(self.directory, shard), _TAGS_ARRAY)
        )

    def load_text(self, shard: int) -> TaggedTokens:
        return TaggedTokens(self.corpus.load_tokens(shard), self.load_tags(shard), self.form_table)

    def get_tag_counts(self, word_ids: Int32Array) -> Int64Array:
        """Return the row of `tag_counts` for each of `word_ids`. It is zeros for a rare word or a negative id."""
        last_row = len(self.tag_counts) - 1
        return self.tag_counts[np.where(word_ids < 0, last_row, np.minimum(word_ids, last_row))]

    def _open_array(self, name: str) -> AnyArray:
        return open_array(self.directory / TYPES_DIRECTORY, name)


def create_grammar(words: WordTypes) -> Grammar:
    grammar_words = list_grammar_words(words.settings.lang)
    ids = dict(zip(grammar_words, words.find_ids(pl.Series(grammar_words, dtype=pl.String)).tolist(), strict=True))
    return build_grammar(words.settings.lang, lambda word: ids.get(word, NO_WORD))


def select_tagger(lang: str | None, tagger_path: Path | None) -> PosTagger:
    """Return the user's tagger if there is one, and otherwise the built-in one."""
    return read_tagger(tagger_path) if tagger_path else load_tagger(lang)


def get_tags_directory(directory: Path, shard: int) -> Path:
    return directory / TAGS_DIRECTORY / f"{shard:06}"


def save_form_features(directory: Path, corpus: Corpus, lang: str | None, tagger_path: Path | None) -> None:
    features = select_tagger(lang, tagger_path).encode_forms(normalize_forms(corpus.surface_forms))
    save_arrays(directory, **{_FEATURES_ARRAY: features})


def save_shard_tags(
    directory: Path, corpus: Corpus, lang: str | None, tagger_path: Path | None, features_directory: Path, shard: int
) -> None:
    features = open_array(features_directory, _FEATURES_ARRAY)
    tags = select_tagger(lang, tagger_path).tag_tokens(corpus.load_tokens(shard), features)
    save_arrays(directory, **{_TAGS_ARRAY: tags})


def save_types(directory: Path, tagged: TaggedCorpus, settings: WordTypeSettings, tagger_path: Path | None) -> None:
    """Write both vocabularies and the tables of `TaggedCorpus`. The shards must have been tagged."""
    vocabulary = tagged.corpus.load_vocabulary()
    forms, form_counts = normalize_forms(vocabulary[FORM_COLUMN]), vocabulary["count"].to_numpy()
    is_word, form_count = vocabulary["kind"].to_numpy() == WORD, vocabulary.height
    readings = select_tagger(settings.lang, tagger_path).analyze_forms(forms)
    form_tag_counts = np.zeros((min(form_count, _MAX_PROFILED_FORMS), TAG_COUNT), np.int64)
    for shard in tagged.corpus.shard_indices:
        _add_tag_counts(tagged.corpus.load_tokens(shard), tagged.load_tags(shard), form_tag_counts)

    def count_tags(*tags: int) -> Int64Array:
        return np.pad(form_tag_counts[:, tags].sum(axis=1), (0, form_count - len(form_tag_counts)))

    # The strings of all columns are ranked together. Only the first column and the pronouns have counts.
    is_pronoun = [
        (count_tags(tag) >= _MIN_PRONOUN_SHARE * form_counts) & readings["host"].is_null().to_numpy() & is_word
        for tag in (POSSESSIVE, REFLEXIVE)
    ]
    is_pronoun[1] &= ~is_pronoun[0]
    is_reading = np.stack([column.is_not_null().to_numpy() for column in readings])
    pronouns = pl.Series("word", [POSSESSIVE_WORD, REFLEXIVE_WORD])
    strings = pl.concat([*(column.drop_nulls().alias("word") for column in readings), pronouns])
    counts = np.zeros(len(strings), np.int64)
    counts[:form_count] = form_counts * (is_word & ~is_pronoun[0] & ~is_pronoun[1])
    counts[-2:] = [form_counts[is_selected].sum() for is_selected in is_pronoun]
    words = rank_words(strings, counts, settings)
    form_table = np.full((form_count, FORM_TABLE_WIDTH), NO_WORD, np.int32)
    form_table.T[is_reading] = words.ids[:-2]
    word_ids, verb_ids = form_table[:, model.WORD], form_table[:, model.VERB_LEMMA]
    form_to_word = np.select([*is_pronoun, is_word], [*words.ids[-2:], word_ids], BREAK).astype(np.int32)
    save_word_types(directory / _WORDS_DIRECTORY, words, form_to_word, settings)
    save_form_properties(directory / _WORDS_DIRECTORY, vocabulary[FORM_COLUMN], forms)

    verb_counts = count_tags(VERB, PARTICIPLE, AUX) * (verb_ids >= 0)
    host_ids = form_table[:, model.HOST]
    lemma_word_ids = np.select([2 * verb_counts > form_counts, host_ids >= 0], [verb_ids, host_ids], word_ids)[is_word]
    lemmas = rank_words(words.words.gather(lemma_word_ids), form_counts[is_word], settings)
    form_to_lemma = np.full(form_count, BREAK, np.int32)
    form_to_lemma[is_word] = lemmas.ids
    save_word_types(directory / _LEMMAS_DIRECTORY, lemmas, form_to_lemma, settings)

    lemma_to_word = np.empty(len(lemmas.counts), np.int32)
    lemma_to_word[lemmas.ids] = lemma_word_ids
    word_to_lemma = np.full((len(words.counts), 2), BREAK, np.int32)
    distinct_word_ids, first_form_ids = np.unique(word_ids, return_index=True)  # the most frequent form of each word
    word_to_lemma[distinct_word_ids, 0] = form_to_lemma[first_form_ids]
    word_to_lemma[lemma_to_word, 1] = np.arange(len(lemma_to_word))
    tag_counts = np.zeros((min(len(words.counts), _MAX_PROFILED_WORDS) + 1, TAG_COUNT), np.int64)
    np.add.at(
        tag_counts,
        np.minimum(form_to_word.view(np.uint32), len(tag_counts) - 1)[: len(form_tag_counts)],
        form_tag_counts,
    )
    tag_counts[-1] = 0
    save_arrays(
        directory,
        form_table=form_table,
        form_priorities=_compute_form_priorities(forms, readings["word"], settings.lang),
        tag_counts=tag_counts,
        verb_counts=np.bincount(verb_ids.clip(0), verb_counts, len(words.counts)).astype(np.int64),
        word_to_lemma=word_to_lemma,
        lemma_to_word=lemma_to_word,
        attached_words=np.setdiff1d(form_table[:, model.ATTACHED], [NO_WORD]).astype(np.int32),
        impersonal_pronoun_id=find_indices(words.words, pl.Series(["it"])),
        pronoun_ids=words.ids[-2:],
    )


def _compute_form_priorities(forms: pl.Series, words: pl.Series, lang: str | None) -> Int8Array:
    lowercase_forms = forms.str.to_lowercase()
    articles = [*list_role_words(lang, "definite_articles"), *list_role_words(lang, "indefinite_articles")]
    priority = (
        pl.when(lowercase_forms.is_in(pl.Series(articles, dtype=pl.String).implode()))
        .then(ARTICLE_FORM)
        .when(lowercase_forms == words)
        .then(BASE_FORM)
        .when(forms.str.contains(_OBLIQUE_FORM_PATTERNS.get(lang or "", "^$")))
        .then(OBLIQUE_FORM)
        .otherwise(OTHER_FORM)
    )
    return pl.select(priority.cast(pl.Int8)).to_series().to_numpy()


@kernel(allocates=False)
def _add_tag_counts(tokens: UInt32Array, tags: UInt8Array, form_tag_counts: Int64Array) -> None:
    for position in range(len(tokens)):
        form_id = tokens[position] >> ID_SHIFT
        if form_id < len(form_tag_counts):
            form_tag_counts[form_id, tags[position]] += 1
