"""Resolution of typed phrases to patterns: any inflected form, or dictionary notation, finds the listed expression."""

import numpy as np
import polars as pl

from idiomine.corpus.tagged import TaggedCorpus
from idiomine.counting.occurrences import CorpusSearcher
from idiomine.counting.phrases import Phrases, check_phrase, concatenate_phrases, encode_pattern_texts, remove_tags
from idiomine.dictionaries.headwords import compute_keys
from idiomine.patterns.notation import ALTERNATIVE_SEPARATOR, convert_entries
from idiomine.pos.tagger import PosTagger
from idiomine.runtime.jit import interpret_kernels

_MIN_PHRASES_FOR_JIT = 200  # the interpreter parses fewer in less time than it takes to load the compiled kernels
_VERB_NOUN_PATTERN = r"^(\S+)/VERB (\S+/NOUN)$"
_MIN_OPEN_COUNT_RATIO = 4  # a reading with an open determiner replaces one that is this many times rarer


class PhraseResolver:
    """`lexicon` has the columns `expression`, `pattern` and `count`, and a row for each of `listed_phrases`."""

    def __init__(self, tagged: TaggedCorpus, tagger: PosTagger, lexicon: pl.DataFrame, listed_phrases: Phrases) -> None:
        self._tagged, self._tagger, self._listed_phrases = tagged, tagger, listed_phrases
        self._lexicon = lexicon.with_row_index("row")
        self._first_words = listed_phrases.words[:, 0].copy()  # a contiguous copy is faster to scan

    def resolve_phrases(self, texts: list[str]) -> Phrases:
        """Return a pattern for each text. A listed citation form, also with added capitals, is its row's pattern."""
        queries = pl.DataFrame({"expression": list(map(check_phrase, texts))}, {"expression": pl.String})
        typed, lowercase = queries["expression"], queries["expression"].str.to_lowercase()
        listed_rows = self._lexicon.filter(pl.col("expression").is_in(pl.concat([typed, lowercase]).implode()))
        keys = typed.zip_with(typed.is_in(listed_rows["expression"].implode()), lowercase)
        queries = queries.with_columns(key=keys).join(
            listed_rows, left_on="key", right_on="expression", how="left", maintain_order="left"
        )
        phrases = encode_pattern_texts(self._tagged.words, queries["pattern"])
        if not len(unlisted_indices := queries["row"].is_null().arg_true().to_numpy()):
            return phrases
        parsed_phrases = self._parse_phrases(queries["expression"].gather(unlisted_indices).to_list())
        indices = np.arange(len(texts))
        indices[unlisted_indices] = len(texts) + np.arange(len(unlisted_indices))
        return concatenate_phrases([phrases, parsed_phrases]).take(indices)

    def find_rows(self, phrases: Phrases) -> pl.Series:
        """Return the lexicon index of each of `phrases`, or null."""
        patterns = phrases.format_patterns(self._tagged.words).to_frame()
        rows = self._select_rows(phrases).unique("pattern", keep="first")
        return patterns.join(rows, on="pattern", how="left", maintain_order="left")["row"]

    def _select_rows(self, phrases: Phrases) -> pl.DataFrame:
        """Return the rows that start as one of `phrases` does, most frequent first."""
        is_first_word = np.zeros(len(self._tagged.words.counts) + 1, bool)
        is_first_word[phrases.words[:, 0]] = True
        indices = np.flatnonzero(is_first_word[self._first_words])
        is_query_word = np.zeros_like(is_first_word)
        is_query_word[phrases.words] = True
        words = self._listed_phrases.words[indices]
        shares_words = (is_query_word[words] & (words >= 0)).sum(axis=1) >= (words >= 0).sum(axis=1) - 1
        return self._lexicon[indices[shares_words]].sort("count", descending=True, maintain_order=True)

    def _parse_phrases(self, texts: list[str]) -> Phrases:
        """A text may have several readings. Each becomes a listed pattern if it has one, and the best is selected."""
        words = self._tagged.words
        with interpret_kernels(len(texts) < _MIN_PHRASES_FOR_JIT):
            cells = pl.Series(convert_entries(texts, words.settings.lang, self._tagger), dtype=pl.String)
        readings = (
            pl.DataFrame({"pattern": cells.str.split(ALTERNATIVE_SEPARATOR)}).with_row_index("text").explode("pattern")
        )
        readings = _add_open_determiners(readings.with_columns(pl.col("pattern").fill_null("")), texts)
        rows = self._select_rows(encode_pattern_texts(words, readings["pattern"]))
        listed_patterns = []
        for get_keys in (remove_tags, compute_keys):
            rows_by_key = rows.with_columns(key=get_keys(rows["pattern"])).unique("key", keep="first")
            keys = get_keys(readings["pattern"]).to_frame("key")
            listed_patterns.append(keys.join(rows_by_key, on="key", how="left", maintain_order="left")["pattern"])
        phrases = encode_pattern_texts(words, pl.select(pl.coalesce(*listed_patterns, readings["pattern"])).to_series())
        is_listed = (listed_patterns[0].is_not_null() | listed_patterns[1].is_not_null()).to_numpy()
        text_indices = readings["text"].to_numpy()
        is_ambiguous = np.bincount(text_indices, phrases.is_encoded)[text_indices] > 1
        is_first = np.diff(text_indices.astype(np.int64), prepend=-1) > 0
        is_ambiguous &= ~(is_first & is_listed)[is_first][text_indices]
        counts = np.zeros(len(text_indices), np.int64)
        if is_ambiguous.any():
            distinct_phrases, indices = phrases.take(np.flatnonzero(is_ambiguous)).find_distinct()
            distinct_counts = CorpusSearcher(words, self._tagged).count_occurrences(distinct_phrases)
            counts[is_ambiguous] = np.append(distinct_counts, 0)[indices]
        # The likeliest reading that is listed wins (*signed into law* is *sign into law*), else one that occurs.
        table = pl.DataFrame(
            {
                "text": text_indices,
                "is_listed": is_listed,
                "is_encoded": phrases.is_encoded,
                "is_open": readings["is_open"],
                "count": counts,
            }
        ).with_row_index()
        open_readings = table.filter("is_open")
        table = table.filter(~pl.col("is_open")).with_columns(occurs=pl.col("count") > 0)
        table = table.sort("is_listed", "occurs", "is_encoded", descending=True, maintain_order=True)
        table = table.unique("text", keep="first").sort("text")
        table = table.join(open_readings.unique("text", keep="first"), on="text", how="left", maintain_order="left")
        is_replaced = pl.col("count_right") > _MIN_OPEN_COUNT_RATIO * pl.col("count")
        return phrases.take(table.select(pl.when(is_replaced).then("index_right").otherwise("index"))[:, 0].to_numpy())


def _add_open_determiners(readings: pl.DataFrame, texts: list[str]) -> pl.DataFrame:
    """Add a reading with `is_open` for each bare pair of a verb lemma and a noun: *ring bell* may be *ring a bell*."""
    first_words = pl.Series(texts).str.extract(r"(\S+)").gather(readings["text"])
    pairs = readings.filter(pl.col("pattern").str.extract(_VERB_NOUN_PATTERN) == first_words)
    pairs = pairs.with_columns(pl.col("pattern").str.replace(_VERB_NOUN_PATTERN, "$1/VERB <determiner> $2"))
    readings = pl.concat([readings.with_columns(is_open=False), pairs.with_columns(is_open=True)])
    return readings.sort("text", maintain_order=True)
