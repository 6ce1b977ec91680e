"""Transfer and beam search over a batch of layouts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from idiomine.mt.analysis.slots import Layout
from idiomine.mt.decoding.search import LayoutArrays, run_beam_search, sample_paths
from idiomine.mt.decoding.transfer import ModelArrays, PhraseTable, build_shortlists
from idiomine.mt.models.dictionary import Dictionary
from idiomine.mt.models.options import build_option_table
from idiomine.mt.spanish.morphology import encode_word
from idiomine.runtime.array_types import Float32Array, Float64Array, Int64Array


class Hypotheses(NamedTuple):
    """Translations of one layout. The first is the best."""

    layout: Layout
    slots: Int64Array  # (hypotheses, slots), in Spanish order
    options: Int64Array  # (hypotheses, slots): the option of each of those slots
    features: Float32Array  # (hypotheses, FEATURES)


class Decoder:
    """Precomputes the options of every slot in a batch, so that tuning can decode it repeatedly.

    Each sentence has one layout or, where collapsing is optional, several.
    """

    def __init__(
        self, dictionary: Dictionary, arrays: ModelArrays, sentence_layouts: Sequence[Sequence[Layout]]
    ) -> None:
        self._arrays, self.sentence_layouts = arrays, sentence_layouts
        keys = list(dict.fromkeys(key for layouts in sentence_layouts for layout in layouts for key in layout.keys))
        key_indices = {key: index for index, key in enumerate(keys)}
        self._entry_indices = [
            [np.array([key_indices[key] for key in layout.keys]) for layout in layouts] for layouts in sentence_layouts
        ]
        self._options = build_option_table(dictionary, keys)
        options = [(key, option) for key in keys for option in dictionary.get_entry(key).options]
        self.option_texts = [option.text for _, option in options]
        option_words = [text.split() for text in self.option_texts]
        self.phrases = PhraseTable(
            np.array([dictionary.compute_features(key, option) for key, option in options], np.float32),
            np.cumsum([0, *map(len, option_words)]),
            np.array([encode_word(word) for words in option_words for word in words], np.uint32).reshape(-1, 2),
        )

    def decode_sentence(
        self, index: int, weights: Float64Array, hypothesis_count: int = 1, seed: int = 0
    ) -> list[Hypotheses]:
        """Return `hypothesis_count` translations for each layout of a sentence, the best-scoring layout first."""
        model = self._arrays, weights, self._options, self.phrases
        results = []
        for layout, entry_indices in zip(self.sentence_layouts[index], self._entry_indices[index], strict=True):
            shortlists = build_shortlists(*model, layout.context, entry_indices)
            layout_arrays = LayoutArrays(layout.context, layout.controllers, layout.items)
            lattice = run_beam_search(*model, layout_arrays, shortlists)
            results.append(Hypotheses(layout, *sample_paths(lattice, shortlists, self.phrases, hypothesis_count, seed)))
        return sorted(results, key=lambda hypotheses: -hypotheses.features[0] @ weights)
