"""`ngrams`: counts and association of surface forms, without compositionality scores."""

import polars as pl

from idiomine.corpus.word_types import WordTypeSettings
from idiomine.counting.candidates import rank_candidates
from idiomine.execution.executor import open_executor
from idiomine.execution.step_cache import StepCache
from idiomine.io.run_directory import SPOOL_DIRECTORY
from idiomine.io.temporary import open_temporary_directory
from idiomine.readers.inputs import Inputs, partition_inputs
from idiomine.readers.source import ReadOptions, TextLayout
from idiomine.runs import counting_steps
from idiomine.runs.parameters import (
    check_counting_parameters,
    check_inputs,
    create_memory_budget,
)
from idiomine.runtime.validation import check_boolean, check_string


def ngrams(
    inputs: Inputs,
    *,
    measure: str = "poissonT",
    min_count: int = 5,
    max_length: int = 3,
    top: int | str = "100%",
    cross_punctuation: bool = False,
    workers: int | None = None,
    memory: int | str | None = None,
    encoding: str = "utf-8",
    layout: TextLayout = "auto",
    text_column: str | None = None,
) -> pl.DataFrame:
    """Count the n-grams of two or more words, without case folding or lemmatization, and rank them by association.

    Args:
        inputs: The corpus, as for `mine`.
        measure: The association measure, as for `mine`.
        min_count: The minimum count of an n-gram.
        max_length: The maximum number of words in an n-gram, from 2 to 5.
        top: How many of the most strongly associated n-grams to return: a number, or a percentage such as "10%".
        cross_punctuation: Remove punctuation inside sentences, as Roberts & Egg (2018) do. By default it ends an
            n-gram.
        workers: The number of threads. The default is the number of CPUs.
        memory: The memory limit: a size such as "4GB", or a number of bytes.
        encoding: The text encoding of the input files.
        layout: "lines", "wrapped" or "auto", as for `mine`.
        text_column: The column or field with the text, in CSV, JSON lines and Parquet. The default is "text".

    Returns:
        A table with the columns `expression`, `count` and `association`, most strongly associated first.

    Raises:
        ParameterError: An argument has the wrong type or is out of range.
        IdiomineError: An input cannot be read, or counting exceeds `memory`.

    Example:
        >>> table = idiomine.ngrams(["We cut red tape.", "They hate red tape."], min_count=2)
        >>> table.select("expression", "count").rows()
        [('red tape', 2)]
    """
    check_inputs(inputs)
    measure, min_count, max_length, top = check_counting_parameters(measure, min_count, max_length, top)
    word_type_settings = WordTypeSettings(cross_punctuation=check_boolean("cross_punctuation", cross_punctuation))
    read_options = ReadOptions(check_string("encoding", encoding), layout, text_column)
    budget = create_memory_budget(memory)
    with open_executor(workers, budget) as executor, open_temporary_directory() as directory:
        cache = StepCache(directory)
        partitions = partition_inputs(inputs, read_options, cache.directory / SPOOL_DIRECTORY)
        corpus = counting_steps.encode_corpus(cache, executor, partitions)
        words = counting_steps.normalize_words(cache, executor, corpus, word_type_settings)
        counted_ngrams = counting_steps.count_ngrams(cache, executor, words, min_count, max_length)
        candidates = rank_candidates(counted_ngrams, measure, min_count, top)
        return pl.DataFrame(
            {
                "expression": words.format_phrases(candidates.rows),
                "count": candidates.counts,
                "association": candidates.association,
            }
        )
