"""What one server serves: a run or a built-in list, and the directory of its decisions."""

from contextlib import suppress
from pathlib import Path
from threading import Event, Lock
from typing import NamedTuple

from idiomine.errors import IdiomineError
from idiomine.explore.decision_handlers import DecisionHandlers
from idiomine.explore.document_handlers import DocumentHandlers
from idiomine.explore.document_store import DocumentStore
from idiomine.explore.lexicon_handlers import LexiconHandlers
from idiomine.explore.review import Review
from idiomine.explore.user_directory import create_user_directory
from idiomine.io.file_version import read_file_version
from idiomine.io.run_directory import DOCUMENTS_DIRECTORY, MANIFEST_FILE, is_legacy_run, read_manifest
from idiomine.lexicon.lexicon import Lexicon
from idiomine.lexicon.loading import load
from idiomine.lexicon.marks_store import MarkStore
from idiomine.runtime.progress import logger
lazy from idiomine.runs.run import Run

_MAX_WARMUP_DELAY_SECONDS = 1.5


class Handlers(NamedTuple):
    """The request handlers for one version of a lexicon. They are called from several threads."""

    lexicon: LexiconHandlers
    decisions: DecisionHandlers
    documents: DocumentHandlers


class Workspace:
    """Without `run_directory`, the built-in list of `lang` is served, and its decisions are in the user's directory."""

    def __init__(self, run_directory: Path | None, lang: str | None = None) -> None:
        if run_directory is None:
            lexicon = load(lang=lang)
            self.directory = create_user_directory() / lexicon.name
            self.directory.mkdir(exist_ok=True)
        elif lang is not None:
            raise IdiomineError("`lang` selects a built-in list, and a run has its own language. Omit one of the two.")
        else:
            _upgrade_legacy_run(run_directory)
            self.directory, lexicon = run_directory, Lexicon._from_run(run_directory)
        self.first_page_sent, self.warmup_finished = Event(), Event()
        self._has_run, self._detects_language = run_directory is not None, run_directory is None and lang is None
        self._manifest_version = read_file_version(self.directory / MANIFEST_FILE)
        self._mark_store = MarkStore(self.directory)
        self._mark_store.check_file()
        self._document_store = DocumentStore(self.directory / DOCUMENTS_DIRECTORY)
        self._reload_lock = Lock()
        self._handlers = self._create_handlers(lexicon)

    def get_handlers(self) -> Handlers:
        """Return the handlers, after reloading the run if it has been mined again."""
        with self._reload_lock:
            version = read_file_version(self.directory / MANIFEST_FILE)
            if self._has_run and version != self._manifest_version:
                self._handlers = self._create_handlers(Lexicon._from_run(self.directory))
                self._manifest_version = version
            return self._handlers

    def run_warmup_tasks(self) -> None:
        """Make the calls that are slow the first time, in the order in which users are likely to need them."""
        self.first_page_sent.wait(_MAX_WARMUP_DELAY_SECONDS)
        tasks = [*self._handlers.lexicon.iter_warmup_tasks()]
        tasks.insert(len(tasks) if self._has_run else 0, self._handlers.documents.warm_up)
        for task in tasks:
            with suppress(IdiomineError, OSError):  # the request that needs the result reports the error
                task()
        self.warmup_finished.set()

    def _create_handlers(self, lexicon: Lexicon) -> Handlers:
        review = Review(lexicon, self._mark_store)
        return Handlers(
            LexiconHandlers(review, Run(self.directory) if self._has_run else None),
            DecisionHandlers(review),
            DocumentHandlers(review, self._document_store, self._has_run, self._detects_language),
        )


def _upgrade_legacy_run(run_directory: Path) -> None:
    """Otherwise the first query would upgrade it, and replace the list while the user is marking it."""
    if is_legacy_run(read_manifest(run_directory)):
        MarkStore(run_directory).check_file()
        try:
            Run(run_directory)._upgrade()
        except IdiomineError as error:
            logger.warning("Only the list can be shown: %s", error)
