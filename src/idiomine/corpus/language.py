"""Language detection, which checks that the lemmatizer and the function word table match the corpus."""

from collections import Counter

import polars as pl

from idiomine.corpus.encoded import FORM_COLUMN, Corpus
from idiomine.errors import IdiomineError
from idiomine.runtime.progress import logger
from idiomine.text.function_words import LANGUAGES
from idiomine.text.language_codes import parse_language_code
from idiomine.text.language_detection import (
    SAMPLE_WORD_COUNT,
    compute_function_word_share,
    detect_sample_language,
    has_dictionary_coverage,
)
from idiomine.text.lemmatizer import load_lemma_dictionary
from idiomine.text.tokenizer import WORD

__all__ = ["parse_language_code", "resolve_language"]

_MAX_SHARE_RATIO = 1.5  # of function words, between the detected language and `lang`


def resolve_language(corpus: Corpus, lang: str | None) -> str | None:
    """Check `lang` against the corpus or, if it is None, detect one of LANGUAGES. Return None if detection fails."""
    words = corpus.load_vocabulary().head(20 * SAMPLE_WORD_COUNT).filter(pl.col("kind") == WORD)
    words = words.filter(pl.col(FORM_COLUMN).str.contains(r"^\p{L}")).head(SAMPLE_WORD_COUNT)
    word_counts: Counter[str] = Counter()
    for form, count in words.select(FORM_COLUMN, "count").iter_rows():
        word_counts[form.lower()] += count
    detected_lang = detect_sample_language(word_counts)
    if lang is None:
        if detected_lang:
            logger.info("language: %s", detected_lang)
        else:
            logger.warning("The language was not detected, so words are normalized by case only. Set `lang`.")
        return detected_lang
    if detected_lang and lang in LANGUAGES:
        detected_share, share = (compute_function_word_share(word_counts, code) for code in (detected_lang, lang))
        if detected_share > _MAX_SHARE_RATIO * share:
            raise IdiomineError(
                f'`lang` is {lang}, but the text looks like {detected_lang}. Set `lang="{detected_lang}"`, or omit it.'
            )
    if not load_lemma_dictionary(lang):
        logger.info("There is no lemmatizer for %s, so words are normalized by case only.", lang)
    elif not has_dictionary_coverage(word_counts, lang):
        logger.warning("The lemmatizer for %s covers few of the most frequent words in the text. Check `lang`.", lang)
    return lang
