"""Settings of `mt` that the CLI also needs. This module imports no third-party library."""

from typing import Literal, get_args

# optional: the search may still translate an expression word by word.
# always: it may not.
# lexeme: like always, and a composite yields one Spanish lexeme, as in Roberts & Egg (2018).
Collapsing = Literal["optional", "always", "lexeme"]
COLLAPSING_MODES: tuple[Collapsing, ...] = get_args(Collapsing)

NO_LEXICON = "none"  # the value of `lexicon` that trains the baseline
