"""The requests of the document view: uploads, their occurrences, and downloads."""

import math
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import polars as pl

from idiomine.explore.document_store import Document, DocumentStore, read_pasted_text, read_uploaded_file
from idiomine.explore.lexicon_view import ROW_INDEX_COLUMN
from idiomine.explore.query import Query, Response, parse_number
from idiomine.explore.review import Decisions, Review
from idiomine.lexicon.lexicon import Lexicon
from idiomine.lexicon.loading import list_built_in_codes, load
from idiomine.lexicon.marks import ACCEPT, REJECT
from idiomine.lexicon.match_options import MatchOptions
from idiomine.lexicon.match_settings import DEFAULT_MIN_PROBABILITY
from idiomine.lexicon.selection import passes_threshold
from idiomine.patterns.categories import CATEGORIES
from idiomine.runtime.validation import check_choice
lazy from idiomine.explore.document_search import DocumentSearch
lazy from idiomine.matching.matcher import Matcher
lazy from idiomine.text.language_detection import detect_language

RUN_LEXICON = "run"  # as a value of the parameter `lexicon`, which is otherwise the code of a built-in list

_LOWEST_PROBABILITY = 0.05  # of the occurrences that a client gets; it applies the user's minimum itself
_MAX_CACHED_BUILT_IN_LISTS = 2
_DETECTION_CHARACTERS = 20_000
_WARMUP_TEXT = "They took the cost into account, and gave it up. " * 200


class _RunMatcher(NamedTuple):
    decisions: Decisions
    threshold: float | None
    matcher: Matcher


class DocumentHandlers:
    """With `detects_language`, a document's language selects the default built-in list."""

    def __init__(self, review: Review, store: DocumentStore, has_run: bool, detects_language: bool) -> None:
        self._review, self._store = review, store
        self._has_run, self._detects_language = has_run, detects_language
        self._load_built_in = lru_cache(_MAX_CACHED_BUILT_IN_LISTS)(lambda code: load(lang=code))
        self._run_matcher: _RunMatcher | None = None
        self._lock = Lock()

    def warm_up(self) -> None:
        """Load the readers, the kernels and the default lexicon."""
        document = read_uploaded_file("warmup.txt", _WARMUP_TEXT.encode())
        self._search_document(document, RUN_LEXICON if self._has_run else self._review.lexicon.name, {})

    def list_documents(self, query: Query) -> Response:
        return {"documents": list(self._store.list_documents().items())}

    def add_document(self, query: Query, content: bytes) -> Response:
        """`content` is the file `name` or, without a name, pasted text."""
        name = query.get("name")
        document = read_uploaded_file(name, content) if name else read_pasted_text(content.decode(errors="replace"))
        self._store.add_document(document)
        return {"id": document.id}

    def remove_document(self, query: Query) -> Response:
        self._store.remove_document(query.get("document", ""))
        return {}

    def get_document(self, query: Query) -> Response:
        document = self._store.load_document(query.get("document", ""))
        lang, lexicon_name = self._select_lexicon(document, query)
        search = self._search_document(document, lexicon_name, query)
        lexicon_lang = self._review.lexicon.lang if lexicon_name == RUN_LEXICON else lexicon_name
        notices = []
        if lang and lexicon_lang and lang != lexicon_lang:
            notices.append(f"The text looks like {lang}, but the list is for {lexicon_lang}.")
        if unmatched_count := search.count_unmatched_decisions(self._review.load_decisions()):
            notices.append(f"{unmatched_count} of your decisions concern occurrences that this list does not find.")
        return {
            "id": document.id,
            "name": document.name,
            "text": document.text,
            "lang": lang,
            "lexicon": lexicon_name,
            "notice": " ".join(notices),
            "default_probability": DEFAULT_MIN_PROBABILITY,
            "occurrences": [occurrence._asdict() for occurrence in search.occurrences],
        }

    def export_document(self, query: Query, output_path: Path) -> None:
        """Write the occurrences that the page shows with the filters `probability` and `hide`, but no rejected one."""
        output_format = check_choice("format", output_path.suffix[1:], ["html", "xlsx", "cupt"])
        document = self._store.load_document(query.get("document", ""))
        search = self._search_document(document, self._select_lexicon(document, query)[1], query)
        decisions, hidden_categories = self._review.load_decisions(), query.get("hide", "").split(",")
        min_probability = parse_number(query, "probability", DEFAULT_MIN_PROBABILITY) or 0
        marks = [decisions.cells.get((item.expression, item.column)) for item in search.occurrences]
        is_selected = [
            mark == ACCEPT
            if mark
            else (item.probability is None or item.probability >= min_probability)
            and (item.category or "none") not in hidden_categories
            and decisions.rows.get(item.expression, {}).get("mark") != REJECT
            for item, mark in zip(search.occurrences, marks, strict=True)
        ]
        if output_format == "cupt":
            is_reviewed = list(map(bool, marks)) if query.get("reviewed") else None
            search.write_cupt(is_selected, is_reviewed, output_path)
        elif output_format == "html":
            search.write_report(is_selected, output_path)
        else:
            search.write_table(is_selected, marks, output_path)

    def _select_lexicon(self, document: Document, query: Query) -> tuple[str | None, str]:
        """Return the document's language, and the name of the lexicon to search it with."""
        start = max(0, len(document.text) - _DETECTION_CHARACTERS) // 2  # front matter is often in another language
        lang, codes = detect_language(document.text[start : start + _DETECTION_CHARACTERS]), list_built_in_codes()
        default_name = RUN_LEXICON if self._has_run else self._review.lexicon.name
        if self._detects_language and lang is not None and lang in codes:
            default_name = lang
        return lang, check_choice(
            "lexicon", query.get("lexicon") or default_name, [RUN_LEXICON] * self._has_run + codes
        )

    def _search_document(self, document: Document, lexicon_name: str, query: Query) -> DocumentSearch:
        with self._lock:  # so that a request waits for a matcher that is being built
            if lexicon_name == RUN_LEXICON:
                matcher = self._get_run_matcher(parse_number(query, "threshold", self._review.lexicon.threshold))
            else:
                matcher = self._load_built_in(lexicon_name)._get_matcher(
                    MatchOptions(None, CATEGORIES, _LOWEST_PROBABILITY)
                )
            return DocumentSearch(document, matcher)

    def _get_run_matcher(self, threshold: float | None) -> Matcher:
        decisions, cached = self._review.load_decisions(), self._run_matcher
        columns = "expression", "mark", "category"
        if (
            cached is None
            or cached.threshold != threshold
            or not cached.decisions.table[columns].equals(decisions.table[columns])
        ):
            lexicon = self._build_run_lexicon(decisions, threshold)
            min_probability = None if "pattern" in self._review.view.added_columns else _LOWEST_PROBABILITY
            matcher = lexicon._get_matcher(MatchOptions(math.inf, CATEGORIES, min_probability))
            self._run_matcher = cached = _RunMatcher(decisions, threshold, matcher)
        return cached.matcher

    def _build_run_lexicon(self, decisions: Decisions, threshold: float | None) -> Lexicon:
        """Return the accepted rows, and the unmarked, unflagged ones that pass `threshold`."""
        review, table = self._review, self._review.view.complete_table
        is_passing = table.select(passes_threshold(table.lazy(), threshold) & pl.col("flag").is_null()).to_series()
        marked_indices = decisions.table.drop_nulls([ROW_INDEX_COLUMN, "mark"])[ROW_INDEX_COLUMN]
        accepted_rows = review.select_decided_rows(pl.col("mark") == ACCEPT)
        rows = pl.concat(
            [table.filter(is_passing.scatter(marked_indices, False)), accepted_rows], how="vertical_relaxed"
        )
        return review.create_lexicon(review.apply_corrections(rows))
