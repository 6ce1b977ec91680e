"""Evaluation of a lexicon and a model against the expressions that are annotated in .cupt files."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from pathlib import Path

import polars as pl

from idiomine.evaluation.identification_prediction import predict_expressions
from idiomine.evaluation.identification_seen import KnownExpressions
from idiomine.evaluation.identification_table import build_identification_table, select_gold
from idiomine.identification.gold import GoldSentence, read_cupt
from idiomine.identification.gold_language import detect_languages, get_common_language
from idiomine.identification.model_files import load_model
from idiomine.lexicon.lexicon import Lexicon
from idiomine.lexicon.loading import LexiconSource, load, load_lexicon_option
from idiomine.lexicon.match_options import MatchOptions
from idiomine.lexicon.structure import get_pattern
from idiomine.patterns.categories import DEFAULT_CATEGORIES, VERBAL_CATEGORIES
from idiomine.patterns.notation import parse_alternatives
from idiomine.runtime.progress import logger
from idiomine.runtime.validation import StrPath


def evaluate_identification(
    source: LexiconSource | None,
    paths: Mapping[str, Path],
    options: MatchOptions,
    *,
    model: StrPath | None,
    lemmas: bool,
    lang: str | None,
    encoding: str,
    lexicon_encoding: str,
) -> pl.DataFrame:
    """Implement `evaluate` for .cupt files. `paths` has each file by its name in the table."""
    corpora = {name: read_cupt(path, encoding) for name, path in paths.items()}
    languages = detect_languages({name: [sentence.text for sentence in corpus] for name, corpus in corpora.items()})
    if lang is None and model is None and source is None:
        lang = get_common_language(languages)
    lexicon = load_lexicon_option(source, False, lang, lexicon_encoding, model)
    if not (lang or lexicon.lang or lexicon._models.lang) and len(set(languages.values())) == 1:
        lang = next(iter(languages.values()))
    lexicon = load(lexicon, lemmas=lemmas, lang=lang)
    known_expressions = _collect_known_expressions(lexicon, model)
    categories = options.categories or DEFAULT_CATEGORIES
    find_matches = partial(
        lexicon.find, threshold=options.threshold, category=options.categories, min_probability=options.min_probability
    )
    tables = []
    for name, sentences in corpora.items():
        if (lexicon_lang := lexicon.lang or lexicon._models.lang) and languages[name] not in (None, lexicon_lang):
            logger.warning("%s looks like %s, but the lexicon is for %s.", name, languages[name], lexicon_lang)
        _warn_of_category_mismatch(name, sentences, categories)
        predictions = list(predict_expressions(sentences, find_matches))
        table = build_identification_table(sentences, predictions, categories, known_expressions.contains)
        tables.append(table.select(pl.lit(name).alias("gold"), pl.all()))
    return pl.concat(tables)


def _collect_known_expressions(lexicon: Lexicon, model: StrPath | None) -> KnownExpressions:
    """Return the training expressions of the model's classifier or, without one, the lexicon's entries."""
    tagger = lexicon._models.load_tagger(lexicon._pattern_lang)
    if model is not None and (expressions := load_model(model).read_expressions()):
        return KnownExpressions(tagger, expressions)
    table = lexicon.select(category="all")
    rows = table.select("expression", get_pattern(table.lazy()))
    patterns = (pattern for cell in rows["pattern"].drop_nulls() for pattern in parse_alternatives(cell))
    return KnownExpressions(tagger, rows.filter(pl.col("pattern").is_null())["expression"], patterns)


def _warn_of_category_mismatch(name: str, sentences: Sequence[GoldSentence], categories: Collection[str]) -> None:
    selected_gold = [gold for sentence in sentences for gold in select_gold(sentence, categories)]
    selected_categories = set(categories)
    gold_categories = {category for gold in selected_gold for category in gold.categories}
    if not selected_gold:
        logger.warning("%s has no expression of the selected categories. Check `category`.", name)
    elif gold_categories <= set(VERBAL_CATEGORIES) and not selected_categories <= set(VERBAL_CATEGORIES):
        logger.warning('%s has only verbal expressions, so others count as errors. Set `category="verbal"`.', name)
    elif vague_count := sum(not selected_categories.issuperset(gold.categories) for gold in selected_gold):
        message = "%s: the labels of %d expressions are too vague for `category`, so all of these are expected."
        logger.warning(message, name, vague_count)
