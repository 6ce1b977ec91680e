"""Selection of the lexicon for each file by its language, and warnings about languages that do not match."""

import logging
from collections import Counter
from collections.abc import Callable

from idiomine.lexicon.lexicon import DEFAULT_LANG, Lexicon
from idiomine.lexicon.loading import load, prepare_matcher
from idiomine.lexicon.match_options import MatchOptions
from idiomine.lexicon.word_filter import filter_by_first_word
from idiomine.matching.matcher import Matcher
from idiomine.runtime.progress import logger
from idiomine.text.language_detection import detect_language

_DETECTION_SAMPLE_BYTES = 20_000
_CHECK_SAMPLE_BYTES = 2_000  # too short for `detect_language` to load a dictionary
_MIN_WARNING_BYTES = 300  # a shorter text often has too few function words for detection
_LEXICON_SAMPLE_SIZE = 100  # expressions
_MAX_REPEATED_MESSAGES = 3
_MAX_FILTERED_BYTES = 2_000  # for a longer text, filtering the rows saves little

type MatcherSource = Callable[[bytes], Matcher]  # called with the consecutive texts of one file


class MatcherSelector:
    """Supplies the matcher of `lexicon` or, if that is None, of the built-in list for each file's language."""

    def __init__(self, lexicon: Lexicon | None, options: MatchOptions) -> None:
        self._lexicon, self._options = lexicon, options
        self._built_in_lexicons: dict[str, Lexicon] = {}
        self._matchers: dict[Lexicon, Matcher] = {}
        self._is_first_text = True
        self._message_counts: Counter[tuple[int, str]] = Counter()
        self._lexicon_lang = None if lexicon is None else lexicon.lang
        if lexicon is not None and not lexicon._models.is_built_in:
            expressions = self._get_matcher(lexicon).labeler.entry_table["expression"]
            sample = expressions.gather_every(len(expressions) // _LEXICON_SAMPLE_SIZE + 1)
            self._lexicon_lang = lexicon.lang or detect_language("\n".join(sample))

    def open_file(self, file_name: str, has_only_samples: bool = False) -> MatcherSource:
        """A pipe may deliver one line at a time, so detection is repeated until it succeeds or its sample is full.

        With `has_only_samples`, a matcher is used for other text than it was requested for.
        """
        sample_size = _DETECTION_SAMPLE_BYTES if self._lexicon is None else _CHECK_SAMPLE_BYTES
        sample, is_decided = b"", self._lexicon is not None and self._lexicon_lang is None
        lexicon, reported_level = self._lexicon, logging.NOTSET

        def get_matcher(text: bytes) -> Matcher:
            nonlocal sample, is_decided, lexicon, reported_level
            if text and not is_decided:
                start = max(0, len(text) - sample_size) // 2  # front matter is often in another language
                sample += text[start : start + sample_size] + b"\n"
                lang = detect_language(sample.decode(errors="ignore"))
                is_decided = lang is not None or len(sample) > sample_size
                level = logging.INFO if len(sample) < _MIN_WARNING_BYTES else logging.WARNING
                if lang is not None:
                    lexicon = self._select_lexicon(file_name, lang)
                elif self._lexicon is None and level > reported_level:
                    reported_level = level
                    message = f"the language was not detected, so the list for {DEFAULT_LANG} is used. Set `lang`."
                    self._log_message(level, file_name, message)
            selected_lexicon = self._load_built_in(DEFAULT_LANG) if lexicon is None else lexicon
            return self._get_matcher(selected_lexicon, None if has_only_samples else text)

        return get_matcher

    def log_omitted_messages(self) -> None:
        for (level, message), count in self._message_counts.items():
            if count > _MAX_REPEATED_MESSAGES:
                logger.log(level, "%d more file(s): %s", count - _MAX_REPEATED_MESSAGES, message)

    def _select_lexicon(self, file_name: str, lang: str) -> Lexicon:
        if self._lexicon is not None:
            if lang != self._lexicon_lang:
                message = f"the text looks like {lang}, but the lexicon is for {self._lexicon_lang}."
                self._log_message(logging.WARNING, file_name, f"{message} Check `lexicon` and `lang`.")
            return self._lexicon
        self._log_message(logging.INFO, file_name, f"detected the language {lang}; using its built-in list.")
        return self._load_built_in(lang)

    def _get_matcher(self, lexicon: Lexicon, text: bytes | None = None) -> Matcher:
        """Indexing a built-in list is slower than searching a sentence, so a short first `text` has its own index."""
        is_first_text, self._is_first_text = self._is_first_text, False
        if is_first_text and text is not None and len(text) <= _MAX_FILTERED_BYTES and lexicon._models.is_built_in:
            rows = filter_by_first_word(lexicon._rows, text, lexicon._models.load_tagger(lexicon.lang))
            return prepare_matcher(lexicon._copy_with(rows, lexicon._match_settings), self._options)
        if lexicon not in self._matchers:
            self._matchers[lexicon] = prepare_matcher(lexicon, self._options)
        return self._matchers[lexicon]

    def _load_built_in(self, lang: str) -> Lexicon:
        if lang not in self._built_in_lexicons:
            self._built_in_lexicons[lang] = load(lang=lang)
        return self._built_in_lexicons[lang]

    def _log_message(self, level: int, file_name: str, message: str) -> None:
        self._message_counts[level, message] += 1
        if self._message_counts[level, message] <= _MAX_REPEATED_MESSAGES:
            logger.log(level, "%s: %s", file_name, message)
