"""Mine multiword expressions from raw text, rank them from idiomatic to literal, and find them in documents.

The public API is `__all__`, and the modules `idiomine.mt` and `idiomine.integrations`. All other modules are internal.
"""

from idiomine.errors import IdiomineError, ParameterError
from idiomine.version import __version__
lazy from idiomine.evaluation.api import evaluate
lazy from idiomine.io.run_directory import RunInfo
lazy from idiomine.lexicon.lexicon import Lexicon
lazy from idiomine.lexicon.loading import load
lazy from idiomine.matching.results import Match, WordMatch
lazy from idiomine.readers.extraction import extract
lazy from idiomine.runs.comparison import compare
lazy from idiomine.runs.mining import mine
lazy from idiomine.runs.ngrams import ngrams
lazy from idiomine.runs.run import Explanation, Run
lazy from idiomine.tagging.files import tag, unjoin
lazy from idiomine.training.api import train
lazy from idiomine.trees.collapsing import collapse

lazy from . import mt

__all__ = [
    "Explanation",
    "IdiomineError",
    "Lexicon",
    "Match",
    "ParameterError",
    "Run",
    "RunInfo",
    "WordMatch",
    "__version__",
    "collapse",
    "compare",
    "evaluate",
    "extract",
    "load",
    "mine",
    "mt",
    "ngrams",
    "tag",
    "train",
    "unjoin",
]
