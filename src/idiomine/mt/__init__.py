"""English to Spanish translation by deep transfer, with expressions collapsed into single nodes.

Each function corresponds to an `idiomine mt` command, and its keywords to that command's options. Training and
translation need the `mt` extra and spaCy's `en_core_web_sm`. The public API is `__all__`; all submodules are internal.
"""

lazy from idiomine.mt.api.comparison import compare
lazy from idiomine.mt.api.experiments import ExperimentResult, experiment
lazy from idiomine.mt.api.selection import Selection, select
lazy from idiomine.mt.api.training import train
lazy from idiomine.mt.api.translation import translate
lazy from idiomine.mt.model import Model, ModelInfo
lazy from idiomine.mt.translator import Translation

__all__ = [
    "ExperimentResult",
    "Model",
    "ModelInfo",
    "Selection",
    "Translation",
    "compare",
    "experiment",
    "select",
    "train",
    "translate",
]
