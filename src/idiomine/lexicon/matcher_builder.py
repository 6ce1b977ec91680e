"""Construction of a lexicon's matcher: which rows it has, and whether a classifier scores their matches."""

import polars as pl

from idiomine.lexicon.match_options import MatchOptions
from idiomine.lexicon.match_settings import DEFAULT_MIN_PROBABILITY, MATCHING_COLUMN, MatchSettings
from idiomine.lexicon.models import LexiconModels
from idiomine.lexicon.selection import drop_flagged, get_rounded_score, passes_threshold, select_categories
from idiomine.lexicon.structure import complete_categories, get_category, get_pattern
from idiomine.matching.matcher import Matcher
from idiomine.matching.scoring import SELECTED_COLUMN, MatchFilter
from idiomine.patterns.categories import DEFAULT_CATEGORIES


def build_matcher(
    rows: pl.LazyFrame, settings: MatchSettings, models: LexiconModels, lang: str | None, options: MatchOptions
) -> Matcher:
    """`lang` is the language of the patterns and the notation."""
    is_selected = passes_threshold(rows, settings.threshold if options.threshold is None else options.threshold)
    tagger = None if models.tagger_file is None else models.load_tagger(lang)
    is_classifier_requested = options.min_probability is not None or models.classifier_file is not None
    if not is_classifier_requested and settings.min_probability is None:
        rows = drop_flagged(rows, options.categories).filter(is_selected)
        rows = select_categories(rows, options.categories, lang)
        columns = pl.col("expression", "^variants$"), get_rounded_score(rows), get_pattern(rows), get_category(rows)
        return Matcher(rows.select(columns).collect(), settings.normalizer, lang=lang, tagger=tagger)

    entries = build_classifier_entries(rows.with_columns(is_selected.alias(SELECTED_COLUMN)), models, lang)
    probabilities = options.min_probability, settings.min_probability, DEFAULT_MIN_PROBABILITY
    match_filter = MatchFilter(
        min_probability=next(probability for probability in probabilities if probability is not None),
        categories=options.categories or DEFAULT_CATEGORIES,
        passes_open_candidates=options.threshold is None,
        passes_typed_rows=not is_classifier_requested,
    )
    return Matcher(
        entries,
        settings.normalizer,
        lang=lang,
        tagger=tagger,
        classifier=models.load_classifier(lang),
        has_open_patterns=models.has_open_patterns,
        match_filter=match_filter,
    )


def build_classifier_entries(rows: pl.LazyFrame, models: LexiconModels, lang: str | None) -> pl.DataFrame:
    """Return the entries whose matches a classifier scores, in tagging and in training."""
    rows = drop_flagged(rows, ["name"])
    table = rows.with_columns(get_rounded_score(rows), get_pattern(rows), get_category(rows))
    entries = table.drop(MATCHING_COLUMN, "flag", strict=False).collect()
    if entries["category"].has_nulls() or not models.is_built_in:
        entries = entries.with_columns(complete_categories(entries.lazy(), lang))
    return entries
