"""The method of Roberts & Egg (2018), section 3.

Candidates are rows of int32 word ids, padded on the right with -1.
"""

from idiomine.methods.interface import Method
lazy from idiomine.corpus.word_types import WordTypeSettings
lazy from idiomine.methods.paper.scorer import PaperScorer
lazy from idiomine.methods.paper.steps import score_candidates

# The lambdas defer the imports, which looking up a listed phrase does not need.
METHOD = Method(
    default_min_count=20,
    default_max_length=3,
    score_columns=("count", "compositionality", "per_million", "log_dice", "flag"),
    create_word_type_settings=lambda lang: WordTypeSettings(lang, cross_punctuation=True),
    score_candidates=lambda *arguments: score_candidates(*arguments),
    open_scorer=lambda artifacts: PaperScorer(artifacts),
)
