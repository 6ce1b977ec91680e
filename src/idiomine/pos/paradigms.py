"""Finds the verbs in simplemma's dictionaries, which have no parts of speech and only one lemma for each form."""

from collections import Counter, defaultdict
from collections.abc import Container, Hashable, Iterator, Mapping
from typing import NamedTuple

from idiomine.pos.automaton import count_common_prefix

MIN_INFLECTION_SUPPORT = 3  # the number of treebank forms from which an inflection counts as verbal or nominal
MIN_VERBAL_SHARE, MAX_NOMINAL_SHARE = 0.75, 0.5
MIN_IMPLICATION_SUPPORT, MIN_IMPLICATION_SHARE = 2, 0.7


class Inflection(NamedTuple):
    """The form is `prefix + lemma.removesuffix(lemma_ending) + form_ending`."""

    prefix: str
    lemma_ending: str
    form_ending: str


type Paradigms = Mapping[str, Mapping[Inflection, str]]  # lemma -> inflection -> form


def find_inflection(form: str, lemma: str) -> Inflection:
    """Return the inflection that keeps the most characters of `lemma`."""
    start, length = 0, count_common_prefix(form, lemma)
    position = 0
    while length < len(lemma) - 1 and (position := form.find(lemma[:2], position + 1)) > 0:
        if (other_length := count_common_prefix(form[position:], lemma)) > length:
            start, length = position, other_length
    return Inflection(form[:start], lemma[length:], form[start + length :])


def compute_verb_shares(paradigms: Paradigms, form_shares: Mapping[str, float]) -> dict[Hashable, float]:
    """Average the share of verbs among each treebank form's tokens over each inflection, and each pair of endings."""
    shares: dict[Hashable, list[float]] = defaultdict(list)
    for lemma, paradigm in paradigms.items():
        for inflection, form in paradigm.items():
            if form in form_shares:
                shares[inflection].append(form_shares[form])
                shares[lemma[-1], form[-2:]].append(form_shares[form])
    return {key: sum(values) / len(values) for key, values in shares.items() if len(values) >= MIN_INFLECTION_SUPPORT}


def is_verbal_paradigm(lemma: str, paradigm: Mapping[Inflection, str], verb_shares: Mapping[Hashable, float]) -> bool:
    """Whether one inflection is typical of verbs or, for an irregular verb, two of the forms' endings are."""
    endings = {(lemma[-1], form[-2:]) for form in paradigm.values()}
    return (
        any(verb_shares.get(inflection, 0) >= MIN_VERBAL_SHARE for inflection in paradigm)
        or sum(verb_shares.get(ending, 0) >= MIN_VERBAL_SHARE for ending in endings) >= 2
    )


def complete_paradigms(paradigms: Paradigms, candidate_forms: Container[str]) -> Iterator[tuple[str, str]]:
    """Yield each form that is missing from a verb's paradigm because it is listed under another lemma, with the verb.

    A verb has an inflection if another of its inflections implies that one: the verbs that are inflected like
    *viniera* also have forms like *vino*. Sets of verbs are bit sets.
    """
    counts = Counter(inflection for paradigm in paradigms.values() for inflection in paradigm)
    inflections_by_ending = defaultdict(list)
    for inflection, count in counts.items():
        if count >= MIN_IMPLICATION_SUPPORT:
            inflections_by_ending[inflection.lemma_ending].append(inflection)
    inflected_verbs: dict[Inflection, int] = defaultdict(int)
    ambiguous_verbs: dict[Inflection, int] = defaultdict(int)
    verbs_by_ending: dict[str, int] = defaultdict(int)
    candidates = []
    for index, (verb, paradigm) in enumerate(paradigms.items()):
        bit = 1 << index
        for length in range(1, len(verb) + 1):
            if (ending := verb[length:]) not in inflections_by_ending:
                continue
            verbs_by_ending[ending] |= bit
            for inflection in inflections_by_ending[ending]:
                if inflection in paradigm:
                    inflected_verbs[inflection] |= bit
                elif (form := inflection.prefix + verb[:length] + inflection.form_ending) in candidate_forms:
                    ambiguous_verbs[inflection] |= bit
                    candidates.append((form, verb, inflection))
    for form, verb, inflection in candidates:
        informative_verbs = verbs_by_ending[inflection.lemma_ending] & ~ambiguous_verbs[inflection]
        for premise in paradigms[verb]:
            support = (inflected_verbs[premise] & inflected_verbs[inflection]).bit_count()
            total = (inflected_verbs[premise] & informative_verbs).bit_count()
            if support >= max(MIN_IMPLICATION_SUPPORT, MIN_IMPLICATION_SHARE * total):
                yield form, verb
                break
