"""The fast method: compositionality from the contexts of sampled occurrences."""

from idiomine.methods.interface import Method
lazy from idiomine.corpus.word_types import WordTypeSettings
lazy from idiomine.methods.fast.scorer import FastScorer
lazy from idiomine.methods.fast.steps import score_candidates

# The lambdas defer the imports, which looking up a listed phrase does not need.
METHOD = Method(
    default_min_count=5,
    default_max_length=5,
    score_columns=(
        "count",
        "compositionality",
        "confidence",
        "unithood",
        "per_million",
        "documents",
        "log_dice",
        "flag",
        "category",
        "pattern",
        "in_dictionary",
    ),
    create_word_type_settings=lambda lang: WordTypeSettings(lang, lemmas=True),
    score_candidates=lambda *arguments: score_candidates(*arguments),
    open_scorer=lambda artifacts: FastScorer(artifacts),
)
