"""Draft dictionary entries: the lexicon rows of a headword, and their usage from one search of the corpus."""

from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np
import polars as pl

from idiomine.corpus.tagged import TaggedCorpus, select_tagger
from idiomine.counting.occurrences import map_shards
from idiomine.counting.phrases import encode_pattern_texts
from idiomine.io.arrays import read_parquet
from idiomine.lexicon.selection import select_rows
from idiomine.patterns.categories import CATEGORIES, CategoryArgument
from idiomine.patterns.model import HOST, VERB_LEMMA, WORD
from idiomine.pos.readings import REFLEXIVE_CLITIC, Reading
from idiomine.pos.tags import AUX, PARTICIPLE, TAG_NAMES, VERB, X
from idiomine.runs.artifacts import StoredArtifacts
from idiomine.runs.examples import EXAMPLES_SCHEMA, ExampleSelector
from idiomine.runs.fillers import FILLERS_SCHEMA, FillerCounter
from idiomine.runtime.array_types import IntegerArray
from idiomine.runtime.validation import check_optional_integer
from idiomine.text.characters import normalize_unicode

_LEXICON_COLUMNS = [
    *("category", "expression", "pattern", "count", "compositionality", "unithood", "in_dictionary", "flag")
]
_VERB_FORM_TAGS = [VERB, PARTICIPLE, AUX, X]  # without a tagger, every content word has the tag X
_MIN_VERB_SHARE = 0.1  # of a form's tokens, for its verb lemma to be a headword too: *left*, but not *ground*


class EntryBuilder:
    """Thread-safe. The first query loads what later ones share."""

    def __init__(self, artifacts: StoredArtifacts, tagged: TaggedCorpus) -> None:
        self._artifacts, self._tagged = artifacts, tagged

    def select_rows(
        self, word: str, *, category: CategoryArgument, top: int | None, all: bool, new: bool, sort: str | None
    ) -> pl.DataFrame:
        """Return the rows that have `word`, grouped by category. The parameters are those of `Run.entry`."""
        top = check_optional_integer("top", top, 0)
        lexicon = self._lexicon if all or category else self._default_list
        rows = lexicon.filter(self._create_headword_filter(word)).lazy()
        lang = self._tagged.words.settings.lang
        rows = select_rows(rows, lang, lambda: None, all=all, category=category, new=new, sort=sort)
        if top is not None:
            rows = rows.filter(pl.int_range(pl.len()).over("category") < min(top, lexicon.height))
        return rows.sort(pl.col("category").cast(pl.Enum(CATEGORIES)), nulls_last=True, maintain_order=True).collect()

    def add_usage(self, rows: pl.DataFrame, example_count: int = 3) -> pl.DataFrame:
        """Add the columns `fillers` and `examples` to rows of the run's lexicon, which need `pattern` and `count`."""
        phrases, indices = encode_pattern_texts(self._tagged.words, rows["pattern"]).find_distinct()
        phrase_count = len(phrases.tags)
        usage = pl.DataFrame({"phrase": indices})
        tables = [pl.DataFrame(schema=FILLERS_SCHEMA), pl.DataFrame(schema=EXAMPLES_SCHEMA)]
        if phrase_count:
            counts = np.zeros(phrase_count + 1, np.int64)
            counts[indices] = rows["count"].fill_null(0).to_numpy()
            search_shard = self._artifacts.searcher.create_search(phrases)
            filler_counter, example_selector = self._filler_counter, self._example_selector

            def process_shard(shard: int) -> tuple[IntegerArray, IntegerArray]:
                occurrences = search_shard(shard)
                return (
                    filler_counter.count_in_shard(shard, phrases, occurrences),
                    example_selector.score_in_shard(shard, occurrences, counts),
                )

            filler_counts, candidates = map(
                np.hstack, zip(*map_shards(self._tagged.corpus, process_shard), strict=True)
            )
            tables = [
                filler_counter.select_fillers(filler_counts),
                example_selector.select_examples(candidates, example_count),
            ]
        for table in tables:
            usage = usage.join(table, on="phrase", how="left", maintain_order="left")
        return rows.hstack(usage.select(pl.col("fillers", "examples").fill_null([])))

    @cached_property
    def _lexicon(self) -> pl.DataFrame:
        return read_parquet(self._artifacts.lexicon_path, columns=_LEXICON_COLUMNS).select(_LEXICON_COLUMNS)

    @cached_property
    def _default_list(self) -> pl.DataFrame:
        return self._lexicon.filter(pl.col("flag").is_null())

    @cached_property
    def _read_form(self) -> Callable[[str], Reading]:
        return select_tagger(self._tagged.words.settings.lang, self._artifacts.tagger_path).create_reading_function()

    @cached_property
    def _filler_counter(self) -> FillerCounter:
        return FillerCounter(self._tagged)

    @cached_property
    def _example_selector(self) -> ExampleSelector:
        return ExampleSelector(self._tagged)

    def _create_headword_filter(self, word: str) -> pl.Expr:
        """Whether a row's pattern has a lemma of `word`, or a verb form or possessive of that lemma."""
        words, form_table = self._tagged.words, self._tagged.form_table
        reading = self._read_form(normalize_unicode(word))
        prefix = None if reading.attached == REFLEXIVE_CLITIC else reading.attached
        strings = pl.Series([reading.word, reading.host or "", reading.verb or "", prefix or ""])
        word_ids, host_ids, verb_ids, prefix_ids = words.find_ids(strings)[:, None]

        def list_elements(ids: IntegerArray, tags: Iterable[str] = ("",)) -> list[str]:
            texts = words.text.gather(np.unique(ids[ids >= 0]))
            return [f" {text}/{tag}" for text in texts for tag in tags]

        def has_any(elements: list[str]) -> pl.Expr:
            return (" " + pl.col("pattern")).str.contains_any(elements) if elements else pl.lit(False)

        def list_words(column: int, ids: IntegerArray) -> IntegerArray:
            return form_table[np.isin(form_table[:, column], ids[ids >= 0], kind="sort"), WORD]

        if prefix:
            has_parts = has_any(list_elements(verb_ids, ["VERB"])) & has_any(list_elements(prefix_ids, ["PREFIX"]))
            return has_any(list_elements(word_ids)) | has_parts
        tag_counts, lemma_ids = self._tagged.get_tag_counts(word_ids)[0], np.append(word_ids, host_ids)
        if tag_counts[_VERB_FORM_TAGS].sum() >= _MIN_VERB_SHARE * tag_counts.sum():
            lemma_ids = np.append(lemma_ids, verb_ids)
        verb_forms = list_elements(list_words(VERB_LEMMA, lemma_ids), [TAG_NAMES[tag] for tag in _VERB_FORM_TAGS])
        return has_any(list_elements(np.append(lemma_ids, list_words(HOST, lemma_ids))) + verb_forms)
