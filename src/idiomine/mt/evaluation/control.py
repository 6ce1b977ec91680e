"""The experiment's control: random phrases that match a system's expressions in number and frequency."""

import random
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from idiomine.matching.results import WordMatch
from idiomine.mt.analysis.composites import find_treelets
from idiomine.mt.analysis.parsing import Parse
from idiomine.mt.analysis.tokenizer import normalize_word
from idiomine.mt.analysis.ttree import build_tree

_PHRASE_LENGTHS = (2, 3)


class PhraseSampler:
    def __init__(self, parses: Sequence[Parse]) -> None:
        self._parses = parses
        self._first_occurrences: dict[str, tuple[int, int]] = {}  # sentence index and word position
        counts: Counter[str] = Counter()
        for sentence_index, parse in enumerate(parses):
            words = [normalize_word(word) for word in parse.words]
            for length in _PHRASE_LENGTHS:
                for start in range(len(words) - length + 1):
                    if "".join(window := words[start : start + length]).isalpha():
                        counts[phrase := " ".join(window)] += 1
                        self._first_occurrences.setdefault(phrase, (sentence_index, start))
        self._phrases_by_count: dict[int, list[str]] = defaultdict(list)
        for phrase, count in counts.items():
            self._phrases_by_count[count].append(phrase)

    def sample_phrases(self, expression_counts: Mapping[str, int], seed: int) -> list[str]:
        """For each expression, sample another phrase with the nearest count whose first occurrence is a treelet."""
        rng = random.Random(seed)
        candidates = {count: rng.sample(phrases, len(phrases)) for count, phrases in self._phrases_by_count.items()}
        sampled_phrases = []
        for target_count in sorted(expression_counts.values(), reverse=True):
            while candidates:
                nearest_count = target_count
                if nearest_count not in candidates:
                    nearest_count = min(candidates, key=lambda count: abs(count - target_count))
                phrase = candidates[nearest_count].pop()
                if not candidates[nearest_count]:
                    del candidates[nearest_count]
                if phrase not in expression_counts and self._is_treelet(phrase):
                    sampled_phrases.append(phrase)
                    break
        return sampled_phrases

    def _is_treelet(self, phrase: str) -> bool:
        sentence_index, start = self._first_occurrences[phrase]
        match = WordMatch(phrase, None, tuple(range(start, start + len(phrase.split()))))
        return bool(find_treelets(build_tree(self._parses[sentence_index]), [match]))
