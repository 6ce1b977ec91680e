"""Resolution of a path, a language code or in-memory data to a `Lexicon`."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from idiomine.errors import IdiomineError, ParameterError
from idiomine.identification.model_files import load_model
from idiomine.io.paths import STANDARD_INPUT
from idiomine.io.run_directory import LEXICON_FILE, MANIFEST_FILE, is_run_directory
from idiomine.lexicon.files import convert_frame, read_lexicon_file
from idiomine.lexicon.lexicon import DEFAULT_LANG, Lexicon, replace_matching_cells
from idiomine.lexicon.match_options import MatchOptions
from idiomine.lexicon.match_settings import DEFAULT_MIN_PROBABILITY, MATCHING_COLUMN, MatchSettings
from idiomine.lexicon.models import LexiconModels
from idiomine.lexicon.structure import NAME, get_pattern
from idiomine.matching.entries import report_unmatchable_entries
from idiomine.readers.texts import is_missing_value
from idiomine.runtime.progress import logger
from idiomine.runtime.validation import StrPath, check_boolean, check_string
from idiomine.text.case_folding import DOTLESS_I_LANGUAGES
from idiomine.text.language_codes import normalize_language_code
from idiomine.text.lemmatizer import has_lemmatizer
from idiomine.text.normalizer import WordNormalizer
lazy from idiomine.matching.matcher import Matcher
lazy from idiomine.runtime.jit import interpret_kernels

BUILT_IN_DIRECTORY = Path(__file__).with_name("built_in")  # one directory for each language, laid out like a run

type LexiconSource = StrPath | Lexicon | pl.DataFrame | Iterable[str]

_SOURCE_REQUIREMENT = "a path, a language code, a data frame, strings, or a Lexicon such as run.lexicon"
_STANDARD_INPUT_PATH = Path("/dev/stdin")  # stands for the file that standard input is redirected from
# Even without lemmas these differ from the default, in the letter i or in what follows an apostrophe.
_LANGUAGES_WITH_CASE_MATCHING_RULES = (*DOTLESS_I_LANGUAGES, "ca", "nl")
_BUILT_IN_NAME_PATTERN = re.compile(r"[A-Za-z]{2,3}([-_]([A-Za-z]{2}|[0-9]{3}))?")  # en-GB, but not en-idioms
_ENCODING_PARAMETER = re.compile(r"(?<=`)encoding(?=[`=])")


def load(
    source: LexiconSource | None = None,
    *,
    lemmas: bool = False,
    lang: str | None = None,
    encoding: str = "utf-8",
    model: StrPath | None = None,
) -> Lexicon:
    """Load a lexicon.

    Args:
        source: A run directory, a table file, a plain list file, the code of a built-in list, a Polars or pandas frame,
            an iterable of expressions, or a mapping from expressions to scores. None selects the built-in list of
            `lang`.
        lemmas: Also match inflected forms. Runs of the fast method and the built-in lists always do.
        lang: The language code for `lemmas`, case folding, dictionary notation and the built-in list. The default is
            the language of `model`, or English.
        encoding: The text encoding of a file.
        model: A directory made by `train`. Its classifier decides which matches are reported, and proposes
            expressions that `source` lacks. Its part-of-speech tagger replaces the shipped one.

    Returns:
        The lexicon.

    Raises:
        IdiomineError: If the source does not exist or is malformed. The message names the file and the line.

    Example:
        >>> lexicon = idiomine.load(["spill the beans"], lemmas=True)
        >>> [match.text for match in lexicon.find("He spilled the beans.")]
        ['spilled the beans']
    """
    lemmas = check_boolean("lemmas", lemmas)
    lang = None if lang is None else normalize_language_code(check_string("lang", lang))
    check_string("encoding", encoding)
    loaded_model = None if model is None else load_model(model, lang)
    if loaded_model is not None:
        lang = loaded_model.lang
    if source is None and loaded_model is not None and loaded_model.lang not in list_built_in_codes():
        lexicon = _create_empty_lexicon(loaded_model.lang, str(loaded_model.directory))
    elif source is None:
        lexicon = _load_built_in(lang or DEFAULT_LANG)
    elif isinstance(source, Lexicon):
        lexicon = source
    elif isinstance(source, str | os.PathLike):
        lexicon = _load_by_name(os.fspath(source), encoding, lang if lemmas else None)
    else:
        lexicon = convert_frame(_create_frame(source), "the list", lang if lemmas else None)
    if lexicon is not source and MATCHING_COLUMN not in lexicon._rows.collect_schema():
        typed_rows = lexicon._rows.filter(get_pattern(lexicon._rows).is_null(), pl.col("expression").str.contains(" "))
        report_unmatchable_entries(typed_rows.select("expression").collect().to_series(), lexicon.name)
    models = lexicon._models if lang is None else lexicon._models._replace(lang=lang)
    if loaded_model is not None:
        loaded_model.check_language(lexicon.lang, "the lexicon's")
        models = models.add_model(loaded_model)
    normalizer = _resolve_normalizer(lexicon._match_settings.normalizer, lemmas, lang, models)
    if (normalizer, models) == (lexicon._match_settings.normalizer, lexicon._models):
        return lexicon
    return lexicon._copy_with(lexicon._rows, lexicon._match_settings._replace(normalizer=normalizer), models)


def list_built_in_codes() -> list[str]:
    return sorted(path.parent.name for path in BUILT_IN_DIRECTORY.glob(f"*/{MANIFEST_FILE}"))


def get_source_path(parameter: str, source: LexiconSource | None) -> Path | None:
    """Validate the type of `source`, and return the file that its lexicon comes from, for `check_outputs`."""
    if isinstance(source, Lexicon):
        return source._source_path
    if not isinstance(source, str | os.PathLike):
        if source is not None:
            _check_in_memory_source(parameter, source)
        return None
    if os.fspath(source) == STANDARD_INPUT:
        return _STANDARD_INPUT_PATH
    path = Path(os.path.expanduser(source)).absolute()
    return path / LEXICON_FILE if os.path.isdir(path) else path


def load_lexicon_option(
    source: LexiconSource | None, lemmas: bool, lang: str | None, lexicon_encoding: str, model: StrPath | None
) -> Lexicon:
    """`load` for a function whose `encoding` applies to its text. Error messages name `lexicon_encoding` instead."""
    check_string("lexicon_encoding", lexicon_encoding)
    try:
        return load(source, lemmas=lemmas, lang=lang, encoding=lexicon_encoding, model=model)
    except IdiomineError as error:
        message = _ENCODING_PARAMETER.sub("lexicon_encoding", str(error))
        if message == str(error):
            raise
        raise IdiomineError(message) from error


def prepare_matcher(lexicon: Lexicon, options: MatchOptions) -> Matcher:
    """Return the lexicon's matcher without loading Numba. Log a warning if no entry passes `options`."""
    with interpret_kernels():  # only the few entries with punctuation need the tokenizer
        matcher = lexicon._get_matcher(options)
    if matcher.scorer is None and matcher.labeler.entry_table.is_empty():
        condition = "the threshold" if options.categories is None else "the threshold and `category`"
        logger.warning("No entry of %s passes %s, so nothing can match.", lexicon.name, condition)
    return matcher


def _resolve_normalizer(
    normalizer: WordNormalizer, lemmas: bool, lang: str | None, models: LexiconModels
) -> WordNormalizer:
    if not lemmas and normalizer.by == "case" and lang in _LANGUAGES_WITH_CASE_MATCHING_RULES:
        return WordNormalizer("case", lang)
    if not lemmas or (normalizer.by == "lemma" and lang is None):
        return normalizer
    lang = lang or normalizer.lang or models.lang or DEFAULT_LANG
    if not has_lemmatizer(lang) and models.tagger_file is None:
        raise IdiomineError(f"there is no lemmatizer for {lang!r}. Set `lang` to a code such as de, or omit `lemmas`.")
    return WordNormalizer("lemma", lang)


def _check_in_memory_source(parameter: str, source: object) -> None:
    if isinstance(source, bytes) or not (isinstance(source, Iterable) or hasattr(source, "columns")):
        raise ParameterError(parameter, _SOURCE_REQUIREMENT, source)


def _create_frame(source: Any) -> pl.DataFrame:
    _check_in_memory_source("source", source)
    if isinstance(source, pl.DataFrame):
        return source
    if hasattr(source, "columns"):  # pandas and similar libraries
        return pl.DataFrame({str(name): _replace_missing(source[name]) for name in source.columns}, strict=False)
    expressions = _replace_missing(source)
    try:
        frame = pl.DataFrame({"expression": expressions}, {"expression": pl.String})
        if isinstance(source, Mapping):
            return frame.with_columns(compositionality=pl.Series(_replace_missing(source.values()), dtype=pl.Float64))
    except (TypeError, pl.exceptions.PolarsError) as error:
        raise ParameterError("source", "strings, or a mapping from strings to numbers", source) from error
    return frame


def _replace_missing(values: Iterable[Any]) -> list[Any]:
    """Return `values` with None for each NaN, `pandas.NA` and `pandas.NaT`."""
    return [None if is_missing_value(value) else value for value in values]


def _load_by_name(name: str, encoding: str, lemma_lang: str | None) -> Lexicon:
    path = Path(os.path.expanduser(name))
    code = normalize_language_code(name) if _BUILT_IN_NAME_PATTERN.fullmatch(name) else None
    if code in list_built_in_codes() and not (path.is_file() or is_run_directory(path)):
        return _load_built_in(code)
    if name and path.is_dir():
        return Lexicon._from_run(path)
    if path.name == LEXICON_FILE and is_run_directory(path.parent):
        return Lexicon._from_run(path.parent)
    if name == STANDARD_INPUT or (name and path.exists()):
        lexicon = read_lexicon_file(path, encoding, lemma_lang)
        lexicon._source_path = get_source_path("source", name)
        return lexicon
    raise IdiomineError(
        f"the lexicon {name!r} does not exist. Give a run directory, a table file, "
        f"or a built-in list: {', '.join(list_built_in_codes())}."
    )


def _load_built_in(code: str) -> Lexicon:
    if code.lower() not in list_built_in_codes():
        raise IdiomineError(
            f"there is no built-in list for {code!r}, only for {', '.join(list_built_in_codes())}. "
            f"Mine one with `idiomine mine wiki:{code} --lang {code} -o RUN` and give it as the lexicon."
        )
    lexicon = Lexicon._from_run(BUILT_IN_DIRECTORY / code.lower())
    lexicon.name = code.lower()
    if "pattern" not in lexicon._rows.collect_schema():
        return lexicon
    settings = lexicon._match_settings._replace(threshold=None, min_probability=DEFAULT_MIN_PROBABILITY)
    flag = pl.coalesce(pl.when(pl.col("category") == NAME).then(pl.lit(NAME)), "^flag$").alias("flag")
    rows = replace_matching_cells(lexicon._rows, settings).with_columns(flag)
    return lexicon._copy_with(rows, settings, lexicon._models._replace(is_built_in=True))


def _create_empty_lexicon(lang: str, name: str) -> Lexicon:
    rows = pl.LazyFrame(schema={"expression": pl.String, "count": pl.Int64, "compositionality": pl.Float64})
    return Lexicon(rows, MatchSettings(WordNormalizer("lemma", lang)), name)
