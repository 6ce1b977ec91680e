"""English dependency parsing with spaCy."""

import multiprocessing
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import metadata
from itertools import batched
from types import ModuleType
from typing import Any, NamedTuple

import polars as pl
from threadpoolctl import threadpool_limits

from idiomine.errors import IdiomineError, import_extra
from idiomine.io.arrays import is_parquet_readable, read_parquet
from idiomine.io.atomic import write_atomically
from idiomine.mt.analysis.tokenizer import HYPHEN, Tokens
from idiomine.mt.cache import get_cache_path
from idiomine.runtime.progress import track_progress

PARSER_PACKAGE = "en_core_web_sm"

_CACHE_BATCH_SIZE = 4000  # sentences in a cache file
_ANNOTATION_SCHEMA = {"tags": pl.List(pl.String), "heads": pl.List(pl.Int32), "relations": pl.List(pl.String)}


class Parse(NamedTuple):
    """A dependency tree. The order of the fields is part of the experiment's cache keys."""

    words: list[str]
    has_space_before: list[bool]
    tags: list[str]  # Penn Treebank
    heads: list[int]  # -1 for a root
    relations: list[str]  # spaCy's English labels or those of Universal Dependencies


type Segment = str | Parse  # a line of text, or a sentence from a treebank
type Parser = Callable[[Sequence[Tokens | Parse]], list[Parse]]


def get_parser_version() -> str:
    try:
        return metadata.version(PARSER_PACKAGE)
    except metadata.PackageNotFoundError:
        import_extra("spacy", "mt")  # the download command needs spaCy, so report that first
        raise IdiomineError(
            f"the English parser model is not installed. Run: python -m spacy download {PARSER_PACKAGE}"
        ) from None


def parse_sentences(sentences: Sequence[Tokens | Parse]) -> list[Parse]:
    """Parse the sentences that have no parse yet, in this process and without the cache."""
    return _parse_missing(sentences, lambda unparsed: _build_parses(unparsed, _annotate_sentences(unparsed)))


def parse_corpus(sentences: Sequence[Tokens | Parse], worker_count: int) -> list[Parse]:
    """`parse_sentences` with the cache and worker processes. Completed batches survive an interruption."""
    return _parse_missing(sentences, lambda unparsed: _parse_with_cache(unparsed, worker_count))


def _parse_missing(sentences: Sequence[Tokens | Parse], parser: Callable[[list[Tokens]], list[Parse]]) -> list[Parse]:
    unparsed = [sentence for sentence in sentences if not isinstance(sentence, Parse)]
    parses = iter(parser(unparsed) if unparsed else ())
    return [sentence if isinstance(sentence, Parse) else next(parses) for sentence in sentences]


def _parse_with_cache(sentences: Sequence[Tokens], worker_count: int) -> list[Parse]:
    version = get_parser_version()
    batches = [
        (get_cache_path("parses", version, batch), batch)
        for batch in batched(sentences, _CACHE_BATCH_SIZE, strict=False)
    ]
    if uncached := {path: batch for path, batch in batches if not is_parquet_readable(path)}:
        with ExitStack() as stack:
            report_progress = stack.enter_context(track_progress("parsing", len(uncached)))
            annotations: Iterable[pl.DataFrame] = map(_annotate_sentences, uncached.values())
            if (process_count := min(worker_count, len(uncached))) > 1:
                pool = ProcessPoolExecutor(process_count, multiprocessing.get_context("spawn"))
                stack.callback(pool.shutdown, cancel_futures=True)
                with _hide_main_module():  # `map` starts the processes before it returns
                    annotations = pool.map(_annotate_sentences, uncached.values())
            for path, table in zip(uncached, annotations, strict=True):
                with write_atomically(path) as partial_path:
                    table.write_parquet(partial_path)
                report_progress(1)
    return [parse for path, batch in batches for parse in _build_parses(batch, read_parquet(path))]


@contextmanager
def _hide_main_module() -> Iterator[None]:
    """Keep spawned processes from importing the caller's script, which would call `train` again unless guarded."""
    main_module, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main_module


@cache
def _load_pipeline() -> Any:
    spacy = import_extra("spacy", "mt")
    get_parser_version()
    return spacy.load(PARSER_PACKAGE, exclude=["ner", "lemmatizer", "attribute_ruler", "senter"])


def _annotate_sentences(sentences: Sequence[Tokens]) -> pl.DataFrame:
    pipeline, document_type = _load_pipeline(), import_extra("spacy.tokens", "mt").Doc
    documents = (document_type(pipeline.vocab, [word.replace(HYPHEN, "-") for word in words]) for words, _ in sentences)
    with threadpool_limits(1):
        rows = [
            (
                [token.tag_ for token in document],
                [-1 if token.head.i == token.i else token.head.i for token in document],
                [token.dep_ for token in document],
            )
            for document in pipeline.pipe(documents, batch_size=64)
        ]
    return pl.DataFrame(rows, _ANNOTATION_SCHEMA, orient="row")


def _build_parses(sentences: Sequence[Tokens], annotations: pl.DataFrame) -> list[Parse]:
    return [Parse(*tokens, *row) for tokens, row in zip(sentences, annotations.iter_rows(), strict=True)]
