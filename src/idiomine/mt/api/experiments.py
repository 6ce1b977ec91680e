"""`idiomine.mt.experiment`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from idiomine.errors import IdiomineError, ParameterError, import_extra
from idiomine.io.paths import check_outputs, check_outside_runs
from idiomine.io.permissions import restrict_permissions
from idiomine.io.table_writer import write_table
from idiomine.lexicon.loading import LexiconSource
from idiomine.mt.arguments import MAX_SEED, check_encoding, check_paths, convert_to_list, get_lexicon_path, load_lexicon
from idiomine.mt.data.corpus import ParallelText, find_pair, read_pairs
from idiomine.mt.evaluation.experiment import (
    TRIALS_DIRECTORY,
    Trial,
    TrialRunner,
    convert_sizes_to_thresholds,
    list_systems,
)
from idiomine.mt.evaluation.report import build_tables, save_plot, summarize_trials
from idiomine.mt.settings import COLLAPSING_MODES, Collapsing
from idiomine.runtime.parallel import resolve_worker_count
from idiomine.runtime.validation import (
    StrPath,
    check_boolean,
    check_choice,
    check_integer,
    check_optional_number,
    check_path,
)

_RESULTS_FILE = "results.tsv"
_PLOT_FILE = "bleu.png"
_PAPER_METHOD_THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5)  # those of Roberts & Egg (2018)


@dataclass(frozen=True)
class ExperimentResult:
    """The result of `experiment`.

    Attributes:
        results: The contents of `results.tsv`: a row for each training corpus, test set, system and threshold, with
            means over the seeds.
        tables: The views of `results` that the command prints, by title.
        plot: The path of `bleu.png`, which plots the gain in BLEU against the threshold.
    """

    results: pl.DataFrame
    tables: dict[str, pl.DataFrame]
    plot: Path


def experiment(
    train: StrPath | Sequence[StrPath],
    test: StrPath | Sequence[StrPath],
    output: StrPath,
    *,
    dev: StrPath | Sequence[StrPath] | None = None,
    lexicon: LexiconSource | None = None,
    threshold: float | Sequence[float] | None = None,
    size: int | Sequence[int] | None = None,
    seeds: int = 3,
    control: bool = True,
    collapsing: Collapsing = "optional",
    workers: int | None = None,
    encoding: str = "utf-8",
) -> ExperimentResult:
    """Measure how collapsing a lexicon's expressions changes BLEU, as in section 5 of Roberts & Egg (2018).

    For each training corpus and seed, it trains a baseline, and for each threshold a model that collapses expressions
    and a control that collapses random phrases. Finished translations in `output` are reused, so a call can resume.

    Args:
        train: One or more training corpora, each as the PREFIX of PREFIX.en and PREFIX.es.
        test: One or more test sets, as prefixes. Every model translates all of them.
        output: The directory for translations, `results.tsv` and `bleu.png`: new, empty or an earlier experiment's.
        dev: A tuning set for each training corpus, as prefixes. By default tuning pairs are held out.
        lexicon: The expressions, in any form that `idiomine.load` accepts. The default is the built-in English list.
        threshold: One or more highest scores to collapse. Without it and `size`, the lexicon's threshold is used, or
            0.1 to 0.5 in steps of 0.1 for a run mined with `method="paper"`.
        size: One or more thresholds, each given as the number of expressions that pass it.
        seeds: The number of times each system is trained.
        control: Also train the control.
        collapsing: As for `train`.
        workers: The number of parallel workers. The default is the number of CPUs.
        encoding: The text encoding of the corpora.

    Returns:
        The results, the printed tables and the path of the plot.

    Raises:
        IdiomineError: If an argument is invalid, a test set is also a tuning set, `output` would replace other files,
            or the `mt` extra or the parser model is missing.

    Example:
        >>> result = idiomine.mt.experiment("train", "test", "results", lexicon="idioms.tsv", threshold=0.5, seeds=1)
        >>> result.results["system"].to_list()
        ['baseline', 'idioms', 'control']
    """
    train_prefixes, test_prefixes = check_paths("train", train), check_paths("test", test)
    dev_prefixes = [check_path("dev", prefix) for prefix in convert_to_list(dev)]
    output_directory = check_path("output", output)
    thresholds = [check_optional_number("threshold", value) for value in convert_to_list(threshold)]
    if None in thresholds:
        raise ParameterError("threshold", "one or more numbers", threshold)
    sizes = [check_integer("size", value, 1) for value in convert_to_list(size)]
    seed_count, has_control = check_integer("seeds", seeds, 1, MAX_SEED), check_boolean("control", control)
    collapsing, worker_count = check_choice("collapsing", collapsing, COLLAPSING_MODES), resolve_worker_count(workers)
    check_encoding(encoding)
    if dev_prefixes and len(dev_prefixes) != len(train_prefixes):
        raise IdiomineError(
            f"`dev` must name one corpus for each in `train`, got {len(dev_prefixes)} for {len(train_prefixes)}."
        )
    input_paths = [path for prefix in (*train_prefixes, *test_prefixes, *dev_prefixes) for path in find_pair(prefix)]
    _check_output_directory(output_directory, [*input_paths, get_lexicon_path(lexicon)])
    import_extra("sacrebleu", "mt")  # fail before training, although only the report needs it

    corpora, test_sets = _read_named_corpora(train_prefixes, encoding), _read_named_corpora(test_prefixes, encoding)
    tuning_sets = [_read_corpus(prefix, encoding) for prefix in dev_prefixes]
    if any(test_set in tuning_sets for test_set in test_sets.values()):
        raise IdiomineError(
            "a corpus is in both `test` and `dev`, which would inflate its scores. Tune on other pairs."
        )
    expressions = load_lexicon(lexicon)
    thresholds += convert_sizes_to_thresholds(expressions, sizes)
    if not thresholds:
        thresholds += _PAPER_METHOD_THRESHOLDS if expressions.info.get("method") == "paper" else [expressions.threshold]

    if not output_directory.exists():  # a resumed experiment may need no further training
        import_extra("eflomal", "mt")
    output_directory.mkdir(parents=True, exist_ok=True)
    restrict_permissions(output_directory, input_paths)
    trials: list[Trial] = []
    for index, (name, pairs) in enumerate(corpora.items()):
        tuning_pairs = tuning_sets[index] if tuning_sets else None
        runner = TrialRunner(name, pairs, tuning_pairs, expressions, collapsing, output_directory, worker_count)
        for seed in range(seed_count):
            for system in list_systems(thresholds, has_control):
                trials += runner.run_trials(system, seed, test_sets)
    results = summarize_trials(trials, test_sets)
    write_table(results, output=output_directory / _RESULTS_FILE)
    save_plot(output_directory / _PLOT_FILE, results)
    return ExperimentResult(results, build_tables(results), output_directory / _PLOT_FILE)


def _check_output_directory(directory: Path, inputs: Sequence[StrPath | None]) -> None:
    check_outside_runs(directory)
    is_experiment = (directory / TRIALS_DIRECTORY).is_dir()
    if directory.exists() and not is_experiment and (not directory.is_dir() or any(directory.iterdir())):
        raise IdiomineError(f"{directory} is neither empty nor an experiment directory. Choose a new directory.")
    check_outputs([directory / _RESULTS_FILE, directory / _PLOT_FILE], inputs)


def _read_named_corpora(prefixes: Sequence[Path], encoding: str) -> dict[str, ParallelText]:
    """Name each corpus by the last two components of its prefix or, if those are ambiguous, by the whole prefix."""
    names = [os.path.join(*prefix.parts[-2:]) if prefix.parts else "" for prefix in prefixes]
    return {
        name if names.count(name) == 1 else str(prefix): _read_corpus(prefix, encoding)
        for prefix, name in zip(prefixes, names, strict=True)
    }


def _read_corpus(prefix: Path, encoding: str) -> ParallelText:
    english_path, spanish_path = find_pair(prefix)
    pairs = read_pairs([english_path], [spanish_path], encoding)
    if not pairs.english:
        raise IdiomineError(f"{english_path} is empty. Give one sentence per line.")
    return pairs
