"""Finds the separable prefixes of German and Dutch verbs."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from idiomine.pos.tags import PARTICIPLE, VERB
from idiomine.pos.treebanks import TreebankToken

MIN_BASE_LENGTH = 3


class _PrefixRules(NamedTuple):
    infinitive_marker: str
    separable: str  # separable before any verb
    mostly_separable: str  # separable if the dictionary has an infixed form, unless the training text disagrees
    mostly_inseparable: str  # separable only if the training text says so
    inseparable: str


# A prefix that is not listed is treated as mostly separable: stattfinden, teilnehmen, plaatsvinden.
_RULES = {
    "de": _PrefixRules(
        "zu",
        "ab an auf aus bei dar ein empor entgegen fest fort her herab heran herauf heraus herbei herein herum herunter "
        "hervor hin hinab hinauf hinaus hinein hinzu los mit nach nieder vor voran voraus vorbei weg weiter zu zurück "
        "zusammen",
        "um durch",
        "über unter wider hinter voll wieder",
        "be ge er ver zer ent emp miss",
    ),
    "nl": _PrefixRules(
        "te",
        "af bij in mee na neer op samen tegen terug toe uit vast weg",
        "aan door om voor",
        "over onder achter mis vol weer",
        "be ge er ver ont her",
    ),
}
SEPARABLE_VERB_LANGUAGES = tuple(_RULES)


def find_separable_prefixes(verbs: Mapping[str, str], tokens: Sequence[TreebankToken], lang: str) -> dict[str, str]:
    """Return the prefix of each form in `verbs` (form -> lemma) that has one. `tokens` is the training text."""
    rules = _RULES[lang]
    separable, mostly_separable, mostly_inseparable, inseparable = (set(words.split()) for words in rules[1:])
    forms_by_verb = defaultdict(list)
    for form, verb in verbs.items():
        forms_by_verb[verb].append(form)
    # An inseparable verb has no infix in its participle (übersetzt), and follows the infinitive marker.
    diagnostic_counts = Counter(
        token.form.lower()
        for previous, token in pairwise(tokens)
        if token.tag == PARTICIPLE or (token.tag == VERB and previous.form == rules.infinitive_marker)
    )
    counts = Counter(token.form.lower() for token in tokens)
    prefixes: dict[str, str] = {}
    for verb, all_forms in forms_by_verb.items():
        for length in range(len(verb) - MIN_BASE_LENGTH, 1, -1):
            prefix, base = verb[:length], verb[length:]
            if base not in forms_by_verb or prefix in inseparable:
                continue
            forms = [form for form in all_forms if form.startswith(prefix) and len(form) > length]
            infixed_forms = [form for form in forms if _has_infix(form[length:], base)]
            if not infixed_forms and prefix not in separable:
                continue
            if prefix in mostly_separable or prefix in mostly_inseparable:
                margin = sum(counts[form] if form in infixed_forms else -diagnostic_counts[form] for form in forms)
                if margin < (prefix in mostly_inseparable):
                    forms = infixed_forms
            prefixes |= dict.fromkeys(forms, prefix)
            break
    return prefixes


def _has_infix(remainder: str, base: str) -> bool:
    return remainder == "zu" + base or (remainder.startswith("ge") and (base[:2] != "ge" or remainder[2:4] == "ge"))
