"""The words of a treebank's multiword token, such as *llevarlo* or *al*, that belong to a matched expression."""

from collections.abc import Sequence

_REFLEXIVE_CLITIC = "se"


def select_token_words(token: str, words: Sequence[str], expression: str) -> list[int]:
    """Return the indices of those `words` of the matched `token` that the citation form `expression` has.

    >>> select_token_words("llevarlo", ["llevar", "lo"], "llevar a cabo")
    [0]
    >>> select_token_words("darme", ["dar", "me"], "darse cuenta")
    [0, 1]
    """
    citation_words = expression.lower().split()
    if token.lower() in citation_words:
        return list(range(len(words)))
    is_reflexive = citation_words[0].endswith(_REFLEXIVE_CLITIC)
    return [index for index, word in enumerate(words) if index <= is_reflexive or word.lower() in citation_words]
