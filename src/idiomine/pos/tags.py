"""The tag set: the parts of speech of Universal Dependencies, and four subclasses that expressions depend on.

The numbers are part of the file format of runs and models.
"""

X, ADJ, ADP, ADV, AUX, CCONJ, DET, INTJ, NOUN, NUM, PART, PRON, PROPN, PUNCT, SCONJ, SYM, VERB = range(17)
PARTICIPLE = 17  # a VERB that is a past participle: taken, genommen, llevadas
PARTICLE = 18  # the particle of a verb: give *up*, fand *statt*
POSSESSIVE = 19  # a possessive determiner, or an English noun with 's
REFLEXIVE = 20  # himself, sich, se

TAG_NAMES = (
    *("X", "ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM", "PART", "PRON", "PROPN", "PUNCT"),
    *("SCONJ", "SYM", "VERB", "PARTICIPLE", "PARTICLE", "POSSESSIVE", "REFLEXIVE"),
)
TAG_COUNT = len(TAG_NAMES)


def create_tag_set(*tags: int) -> int:
    """Return a bit set, which a kernel tests with `tag_set >> tag & 1`."""
    return sum(1 << tag for tag in set(tags))


VERB_TAGS = create_tag_set(VERB, PARTICIPLE, AUX)
