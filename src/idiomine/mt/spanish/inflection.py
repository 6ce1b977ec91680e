"""Spanish inflection learned from the training text: the probable forms of a lemma, given the English word's tag."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from idiomine.mt.spanish.morphology import infer_suffix_rule, lemmatize_word

_MAX_SUFFIX_RULES = 24
_SUFFIX_RULE_PSEUDOCOUNT = 4.0  # the weight of all rules together, in occurrences of the lemma


class Inflector:
    """Inflected forms and suffix rules learned from (English tag, Spanish word, count) triples."""

    def __init__(self, observations: Iterable[tuple[str, str, int]]) -> None:
        self._form_counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        self._cache: dict[tuple[str, str], list[tuple[str, float]]] = {}
        rule_counts: dict[tuple[str, str], Counter[tuple[str, str]]] = defaultdict(Counter)
        for tag, word, count in observations:
            lemma = lemmatize_word(word)
            self._form_counts[lemma, tag][word] += count
            rule_counts[lemma[-2:], tag][infer_suffix_rule(word)] += 1
        self._suffix_rules = {key: counts.most_common(_MAX_SUFFIX_RULES) for key, counts in rule_counts.items()}

    def inflect_lemma(self, lemma: str, tag: str) -> list[tuple[str, float]]:
        """Return forms and their probabilities, most probable first.

        Lemmas with the same last two letters share suffix rules, so a form need not occur in training. It must be in
        the lemmatizer's dictionary, which prevents regular suffixes on irregular verbs.
        """
        if (lemma, tag) not in self._cache:
            rules = self._suffix_rules.get((lemma[-2:], tag), [])
            total_count = sum(count for _, count in rules)
            weights: dict[str, float] = dict(self._form_counts.get((lemma, tag), ()))
            for (removed_suffix, added_suffix), count in rules:
                word = lemma.removesuffix(removed_suffix) + added_suffix
                if word and lemma.endswith(removed_suffix) and lemmatize_word(word) == lemma:
                    weights[word] = weights.get(word, 0) + _SUFFIX_RULE_PSEUDOCOUNT * count / total_count
            total_weight = sum(weights.values())
            ranked_forms = sorted(weights.items(), key=lambda pair: -pair[1])
            self._cache[lemma, tag] = [(word, weight / total_weight) for word, weight in ranked_forms] or [(lemma, 1.0)]
        return self._cache[lemma, tag]
