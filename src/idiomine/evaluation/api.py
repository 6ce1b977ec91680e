"""`evaluate`: validation of its arguments, and the choice of the measures by the kind of gold data."""

import os
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from idiomine.errors import IdiomineError, ParameterError
from idiomine.evaluation.plot import resolve_image_format
from idiomine.io.paths import check_outputs, get_format_suffix
from idiomine.io.streams import get_codec_name, get_display_name, read_chunks
from idiomine.lexicon.loading import LexiconSource
from idiomine.lexicon.match_options import check_match_options
from idiomine.patterns.categories import CategoryArgument
from idiomine.runs.run import Run, resolve_run
from idiomine.runtime.validation import StrPath, check_boolean, check_path, check_path_list, check_string
lazy from idiomine.evaluation.identification import evaluate_identification
lazy from idiomine.evaluation.runs import evaluate_correlations, evaluate_ranks

_CUPT_SUFFIXES = (".cupt", ".conllup", ".conllu")


def evaluate(
    run: Run | LexiconSource | None = None,
    *,
    gold: StrPath | Iterable[StrPath] | None = None,
    known: StrPath | Iterable[StrPath] | None = None,
    plot: StrPath | None = None,
    encoding: str = "utf-8",
    model: StrPath | None = None,
    category: CategoryArgument = None,
    min_probability: float | None = None,
    threshold: float | None = None,
    lemmas: bool = False,
    lang: str | None = None,
    lexicon_encoding: str = "utf-8",
) -> pl.DataFrame:
    """Evaluate against annotated text or human ratings (`gold`), or against lists of expressions (`known`).

    With .cupt files, the text of each sentence is searched as `tag` does, from its word forms alone, and the matches
    get PARSEME's expression-based and token-based measures, and DiMSUM's link-based measure. The parameters from
    `model` on apply only to these files.

    With ratings and lists, the results correspond to Tables 3 and 1 of Roberts & Egg (2018). As there, flagged
    expressions are included.

    Args:
        run: A run, or its directory. With .cupt files, also anything that `load` takes; None then selects the built-in
            list of their language.
        gold: One or more .cupt files. Or one or more files of ratings, or directories of them: each is a table with
            the columns `expression` and `rating` (high is literal), or a published gold standard in its own format.
        known: One or more lists of known expressions, or directories of them. Entries match as the run counts them:
            by lemma with the fast method, and by surface form with the method "paper".
        plot: With ratings, a .png, .svg or .pdf file for a scatter plot of scores against ratings.
        encoding: The text encoding of the files in `gold` and `known`.
        model: A directory made by `train`.
        category: The categories of the gold expressions and matches that are compared. The default is all but `name`.
            A match with exactly the words of a gold expression of another category is neither right nor wrong.
        min_probability: The lowest probability of a match. None selects the lexicon's default.
        threshold: The highest compositionality of a match. None selects the lexicon's default.
        lemmas: Match a user's list by lemma.
        lang: The language code. By default it is that of the lexicon or the model, or is detected.
        lexicon_encoding: The text encoding of a lexicon file.

    Returns:
        With .cupt files, rows of `gold` (the file's name), `measure` (expression, token or link), `subset`,
        `precision`, `recall`, `f1`, `gold_count`, `predicted_count` and `correct_count` (of the predicted). The subsets
        are all; seen and unseen; continuous and discontinuous; single-token and multi-token; and each category, where
        a match must have the right category too. An expression is seen if its lemmas, in any order, are those of one
        in the training data of `model`, or without a trained classifier, of an entry of the lexicon. With STREUSLE's
        `# weak_mwes`, the link-based measure also has the subsets with-weak and strength-averaged.

        With ratings, a row for each file or directory: `gold` (its name), `found` (the items with a score), `total`,
        `spearman` and `pearson`, and their 95% bootstrap intervals `spearman_low`, `spearman_high`, `pearson_low` and
        `pearson_high`. With `known`, a row for each list and association measure: `known` (its name), `measure`,
        `found`, `total`, `mrr` (the mean reciprocal rank) and `median_rank`.

    Raises:
        ParameterError: An argument has the wrong type or is out of range.
        IdiomineError: Both or neither of `gold` and `known` are given, a parameter does not apply to these files, a
            file cannot be parsed, or `plot` would replace an input.

    Example:
        >>> idiomine.evaluate(["red tape"], gold="annotated.cupt").select("measure", "subset", "precision").row(0)
        ('expression', 'all', 1.0)
        >>> idiomine.evaluate("sample", gold="ratings.csv")["gold"].to_list()
        ['ratings.csv']
        >>> idiomine.evaluate("sample", known="idioms.csv").columns
        ['known', 'measure', 'found', 'total', 'mrr', 'median_rank']
    """
    if (gold is None) == (known is None):
        raise IdiomineError("give exactly one of `gold` (.cupt files or ratings) and `known` (lists of expressions).")
    get_codec_name(check_string("encoding", encoding))
    options, lemmas = check_match_options(threshold, category, min_probability), check_boolean("lemmas", lemmas)
    paths = _resolve_named_paths("known", known) if gold is None else _resolve_named_paths("gold", gold)
    is_annotated_text = gold is not None and are_cupt_files(paths.values(), encoding)
    if plot is not None and (gold is None or is_annotated_text):
        raise IdiomineError("`plot` shows scores against ratings, so it requires `gold` with files of ratings.")
    if is_annotated_text:
        return evaluate_identification(
            run.lexicon if isinstance(run, Run) else run,
            paths,
            options,
            model=model,
            lemmas=lemmas,
            lang=lang,
            encoding=encoding,
            lexicon_encoding=lexicon_encoding,
        )
    arguments = {"model": model, "category": options.categories, "min_probability": min_probability, "lang": lang}
    for name, value in (arguments | {"threshold": threshold, "lemmas": lemmas or None}).items():
        if value is not None:
            raise IdiomineError(f"`{name}` applies to annotated text, so it requires `gold` with .cupt files.")
    if gold is None:
        return evaluate_ranks(resolve_run("run", run), paths, encoding)
    plot_path = None if plot is None else check_path("plot", plot)
    if plot_path is not None:
        resolve_image_format(plot_path)
        check_outputs([plot_path], paths.values())
    return evaluate_correlations(resolve_run("run", run), paths, plot_path, encoding)


def are_cupt_files(paths: Iterable[Path], encoding: str) -> bool:
    """Whether `paths` are annotated text and not ratings. Raise an error if they are of both kinds."""
    paths_by_kind = {_is_cupt_file(path, encoding): get_display_name(path) for path in paths}
    if len(paths_by_kind) > 1:
        raise IdiomineError(
            f"{paths_by_kind[True]} is a .cupt file, but {paths_by_kind[False]} is not. "
            "Give the lexicon before `gold`, and evaluate against ratings separately."
        )
    return True in paths_by_kind


def _is_cupt_file(path: Path, encoding: str) -> bool:
    """Decide by the suffix or else by the first line, which is not read from a pipe."""
    if get_format_suffix(path) in _CUPT_SUFFIXES:
        return True
    try:
        return os.path.isfile(path) and b"global.columns" in next(read_chunks(path, encoding), b"").partition(b"\n")[0]
    except IdiomineError:  # a workbook, or an error that the reader of ratings reports
        return False


def _resolve_named_paths(parameter: str, value: object) -> dict[str, Path]:
    """Validate one path or several, and key each by its base name, or by the whole path if base names collide."""
    paths = check_path_list(parameter, value)
    if not paths:
        raise ParameterError(parameter, "at least one file or directory", value)
    names = [path.absolute().name for path in paths]
    return {
        get_display_name(path if names.count(name) > 1 else name): path for name, path in zip(names, paths, strict=True)
    }
