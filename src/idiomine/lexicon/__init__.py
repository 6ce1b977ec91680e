"""Lexicons: lists of expressions that are mined, built in or supplied by the user."""

from idiomine.lexicon.lexicon import Lexicon
from idiomine.lexicon.loading import load

__all__ = ["Lexicon", "load"]
