"""Spanish and Portuguese verbs that are written together with their pronouns: llevarlo, dándose, levá-lo, dar-se-á."""

import re
from collections.abc import Callable
from functools import cache

_SPANISH_CLITICS = "(?:se|me|te|nos|os)?(?:me|te|nos|l[aeo]s?)|se|os"
_PORTUGUESE_CLITIC = "-(?:se|me|te|vos|lhes?|(?:lh|[lmnt])?[oa]s?)"
# For Python and Polars. The groups are the host, which is the verb form, and the clitics.
ENCLITIC_PATTERNS = {
    "es": rf"^(\w{{1,24}}?(?:r|ndo)|\w{{0,16}}[áéíóú]\w{{0,8}}?|\w{{2,4}}?)({_SPANISH_CLITICS})$",
    "pt": rf"^(\w+)((?:{_PORTUGUESE_CLITIC}){{1,2}})(?:-(?:ei|ás?|emos|eis|ão|ia[sm]?|íamos))?$",
}
_REFLEXIVE_PATTERN = re.compile("-?(?:se|me|te|nos|v?os)")
_ACCENT_TABLE = str.maketrans("áéíóúê", "aeioue")


@cache
def _compile_pattern(lang: str) -> re.Pattern[str]:
    return re.compile(ENCLITIC_PATTERNS[lang])


def split_enclitics(
    form: str, lang: str, is_known: Callable[[str], bool], get_verb: Callable[[str], str | None]
) -> tuple[str, bool] | None:
    """Return the lemma of the verb in the lowercase `form`, and whether its first clitic may be reflexive.

    `is_known` tells whether the dictionary has a lemma for a form, and `get_verb` looks up one without clitics.
    """
    if not (match := _compile_pattern(lang).match(form)):
        return None
    host, clitics = match.groups()
    plain_host = host.translate(_ACCENT_TABLE)
    if lang == "pt":
        # The host loses its last consonant before -lo and -nos: levá-lo, fê-lo, vamo-nos.
        hosts = [host, host + "s"]
        if clitics.startswith(("-lo", "-la")):
            hosts = [plain_host + "r", plain_host + "z", host + "s", host + "r"]
        is_reflexive = clitics != "-os"
    else:
        # Unlike an infinitive or gerund, an imperative with a clitic often looks like another word: vela, dios.
        if not host.endswith(("r", "ndo")) and is_known(form) and (plain_host == host or get_verb(form)):
            return None
        hosts = [plain_host, host, *([plain_host + "s"] if plain_host.endswith("mo") else [])]
        is_reflexive = True
    verb = next(filter(None, map(get_verb, hosts)), None)
    return (verb, is_reflexive and bool(_REFLEXIVE_PATTERN.match(clitics))) if verb else None
