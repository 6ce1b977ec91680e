"""`idiomine.mt.train`."""

import os
from collections.abc import Sequence

from idiomine.errors import IdiomineError
from idiomine.lexicon.loading import LexiconSource
from idiomine.mt.arguments import (
    check_encoding,
    check_path_pair,
    check_paths,
    check_seed,
    get_lexicon_path,
    load_lexicon,
)
from idiomine.mt.data.corpus import read_pairs
from idiomine.mt.model import Model, check_model_output
from idiomine.mt.settings import COLLAPSING_MODES, NO_LEXICON, Collapsing
from idiomine.mt.training.trainer import Trainer
from idiomine.runtime.parallel import resolve_worker_count
from idiomine.runtime.progress import logger
from idiomine.runtime.validation import StrPath, check_boolean, check_choice, check_optional_number, check_optional_path


def train(
    source: StrPath | Sequence[StrPath],
    target: StrPath | Sequence[StrPath],
    output: StrPath | None = None,
    *,
    lexicon: LexiconSource | None = None,
    threshold: float | None = None,
    dev: tuple[StrPath, StrPath] | None = None,
    collapsing: Collapsing = "optional",
    seed: int = 0,
    workers: int | None = None,
    force: bool = False,
    encoding: str = "utf-8",
) -> Model:
    """Train an English to Spanish translation model on parallel text.

    Args:
        source: One or more English files, with one sentence per line or in CoNLL-U.
        target: Their Spanish translations, line for line.
        output: The directory to save the model in. By default it is not saved.
        lexicon: The expressions to collapse, in any form that `idiomine.load` accepts. The default is the built-in
            English list. `"none"` trains the baseline, which collapses nothing.
        threshold: The highest compositionality score to collapse. The default is the lexicon's.
        dev: An English and a Spanish file to tune on. By default a tenth of the pairs, at most 2,000, is held out.
        collapsing: `"optional"` lets the search also translate an expression word by word, and `"always"` does not.
            `"lexeme"` also limits its translation to one lexeme, as in Roberts & Egg (2018).
        seed: The random seed, from 0 to 2^31. Word alignment is unseeded, and repeatable only through its cache.
        workers: The number of parallel workers. The default is the number of CPUs.
        force: Replace a model in `output`.
        encoding: The text encoding of `source`, `target` and `dev`.

    Returns:
        The trained model.

    Raises:
        IdiomineError: If an argument is invalid, line counts differ, there are fewer than 20 pairs, `output` would
            replace other files, or the `mt` extra or the parser model is missing.

    Example:
        >>> model = idiomine.mt.train("train.en", "train.es", lexicon="idioms.tsv", threshold=0.5)
        >>> sorted(model.expressions.table["expression"])
        ['came into force', 'kicked the bucket']
    """
    source_paths, target_paths = check_paths("source", source), check_paths("target", target)
    output_directory = check_optional_path("output", output)
    threshold = check_optional_number("threshold", threshold)
    dev_paths = () if dev is None else check_path_pair("dev", dev)
    collapsing = check_choice("collapsing", collapsing, COLLAPSING_MODES)
    seed, worker_count, force = check_seed(seed), resolve_worker_count(workers), check_boolean("force", force)
    check_encoding(encoding)
    if len(source_paths) != len(target_paths):
        raise IdiomineError(
            f"`source` and `target` must name as many files, got {len(source_paths)} and {len(target_paths)}."
        )
    is_baseline = isinstance(lexicon, str) and lexicon == NO_LEXICON
    if is_baseline and threshold is not None:
        raise IdiomineError(f'`threshold` has no effect with `lexicon="{NO_LEXICON}"`. Omit one of them.')
    inputs = [*source_paths, *target_paths, *dev_paths, None if is_baseline else get_lexicon_path(lexicon)]
    if output_directory is not None:
        check_model_output(output_directory, force, inputs)

    expressions = None if is_baseline else load_lexicon(lexicon)
    pairs = read_pairs(source_paths, target_paths, encoding)
    tuning_pairs = read_pairs(dev_paths[:1], dev_paths[1:], encoding) if dev_paths else None
    trainer = Trainer(pairs, tuning_pairs, worker_count)
    model = trainer.train_baseline(seed)
    if expressions is not None:
        model = trainer.add_expressions(model, expressions, threshold, collapsing)
    model._source_paths = [os.path.abspath(path) for path in inputs if path is not None]
    if output_directory is not None:
        model.save(output_directory, force=force)
        logger.info("%s: %s", output_directory, model.signature)
    return model
