"""The public function `collapse`."""

import math
import os
from collections import Counter, deque
from collections.abc import Iterable
from functools import partial

import polars as pl

from idiomine.errors import IdiomineError, ParameterError
from idiomine.identification.model_files import list_model_files
from idiomine.io.paths import check_outputs, open_output
from idiomine.io.table_writer import detect_table_format, resolve_table_format, write_table
from idiomine.lexicon.loading import LexiconSource, get_source_path, load, load_lexicon_option, prepare_matcher
from idiomine.lexicon.match_options import check_match_options
from idiomine.matching.preloading import preload_kernels
from idiomine.patterns.categories import CategoryArgument
from idiomine.readers.input_files import open_inputs
from idiomine.readers.inputs import Inputs, classify_inputs
from idiomine.readers.source import ReadOptions
from idiomine.runtime.validation import StrPath, check_boolean, check_optional_number, check_path
from idiomine.trees.files import collapse_conllu_files
from idiomine.trees.treebank import MergeCounts

_PAPER_THRESHOLDS = (0.1, 0.2, 0.5)  # in Table 4 of Roberts & Egg (2018)
_COUNTS_SCHEMA = {"threshold": pl.Float64, "types": pl.Int64, "tokens": pl.Int64}


def collapse(
    inputs: Inputs,
    output: StrPath | None = None,
    *,
    lexicon: LexiconSource | None = None,
    threshold: float | Iterable[float] | None = None,
    category: CategoryArgument = None,
    min_probability: float | None = None,
    model: StrPath | None = None,
    record: StrPath | None = None,
    only: LexiconSource | None = None,
    counts: bool = False,
    lemmas: bool = False,
    lang: str | None = None,
    encoding: str = "utf-8",
    lexicon_encoding: str = "utf-8",
) -> pl.DataFrame:
    """Merge each expression's treelet into one node of its dependency tree, and write the trees as CoNLL-U.

    A match is a treelet if it has two or more content words, and only one of them has its parent outside the match.

    Args:
        inputs: CoNLL-U files, or directories or archives of them. `-` is standard input.
        output: The file for the trees, or None for standard output. With `counts`, an optional file for the table.
            The suffix `.gz`, `.bz2`, `.xz` or `.zst` compresses it.
        lexicon: Any source that `load` accepts. None selects the built-in list of `lang`.
        threshold: The highest score that is collapsed. None selects the lexicon's default. With `counts`, there may
            be several thresholds, one for each row of the result.
        category: The categories to collapse, which may include `verbal` and `all`. The default is all but `name`.
        min_probability: The lowest probability that is collapsed. None selects 0.5 for a built-in list or a model, and
            otherwise runs no classifier.
        model: A directory made by `train`, whose classifier and part-of-speech tagger replace the shipped ones.
        record: A file for the collapsed expressions and their counts, as a lexicon. Its suffix selects the table
            format; the default is TSV.
        only: Collapse only the expressions of this lexicon, such as the `record` of the training data.
        counts: Only count the merges, and write no trees.
        lemmas: Match a user's list by lemma.
        lang: The language code for `lemmas` and for the built-in list. The default is English.
        encoding: The text encoding of `inputs`.
        lexicon_encoding: The text encoding of the file `lexicon`.

    Returns:
        For each `threshold`, the number of distinct expressions (`types`) and of merges (`tokens`). The last row has
        the applied threshold, which is null if there is none. Unless `counts` is given with thresholds, the rows before
        it are the lower ones of 0.1, 0.2 and 0.5, as in Table 4 of Roberts & Egg (2018).

    Raises:
        IdiomineError: If a sentence is not a valid tree, or an output would replace an input, the other output or a
            file of a run.

    Example:
        >>> table = idiomine.collapse("train.conllu", "collapsed.conllu", lexicon=["red tape"], record="merged.tsv")
        >>> table.columns
        ['threshold', 'types', 'tokens']
        >>> idiomine.collapse("test.conllu", lexicon="idioms.csv", only="merged.tsv", counts=True)["types"][-1]
        1
    """
    output = None if output is None else check_path("output", output)
    record = None if record is None else check_path("record", record)
    counts = check_boolean("counts", counts)
    thresholds, match_options = _check_thresholds(threshold), check_match_options(None, category, min_probability)
    if len(thresholds) > 1 and not counts:
        raise IdiomineError("trees are collapsed at one threshold. Give one `threshold`, or add `counts=True`.")
    options = ReadOptions(encoding, "lines")
    paths = classify_inputs(inputs).locations
    if not paths:
        raise ParameterError("inputs", "one or more paths of existing files", inputs)
    lexicon_paths = get_source_path("lexicon", lexicon), get_source_path("only", only), *list_model_files(model)
    check_outputs([output, record], [*paths, *lexicon_paths])
    if counts:
        resolve_table_format(None, output)

    preload_kernels([os.fspath(path) for path in paths])
    loaded_lexicon = load_lexicon_option(lexicon, lemmas, lang, lexicon_encoding, model)
    expressions = None if only is None else frozenset(load(only).select(category="all")["expression"])
    if counts and not thresholds and loaded_lexicon.threshold is not None:
        thresholds = [*_PAPER_THRESHOLDS, loaded_lexicon.threshold]
    max_threshold = max(thresholds, default=loaded_lexicon.threshold)
    if threshold is not None or max_threshold != loaded_lexicon.threshold:
        match_options = match_options._replace(threshold=max_threshold)
    if expressions is not None and not loaded_lexicon._models.has_open_patterns:
        loaded_lexicon = loaded_lexicon.restrict(expressions)
    matcher = prepare_matcher(loaded_lexicon, match_options)

    merge_counts: MergeCounts = Counter()
    with open_inputs(paths, options) as files:
        chunks = collapse_conllu_files(matcher, files, merge_counts, expressions)
        if counts:
            deque(chunks, maxlen=0)
        else:
            with open_output(output) as file:
                file.writelines(chunks)
    # Unscored entries pass each threshold if they are the user's, and none if they are an inventory's or a model's.
    is_inventory = (
        loaded_lexicon._match_settings.min_probability is not None or loaded_lexicon._models.has_open_patterns
    )
    count_merges = partial(_count_types_and_tokens, merge_counts, math.inf if is_inventory else -math.inf)
    if counts:
        table = count_merges(thresholds or _PAPER_THRESHOLDS, max_threshold)
        if output is not None:
            write_table(table, output=output)
    else:
        has_scores = any(score is not None for _, score in merge_counts)
        table = count_merges(_PAPER_THRESHOLDS if has_scores else (), max_threshold)
    if record is not None:
        counts_by_expression = {expression: count for (expression, _), count in merge_counts.items()}
        recorded_lexicon = loaded_lexicon._with_counts(counts_by_expression)
        recorded_lexicon.export(record, detect_table_format(record) or "tsv", threshold=max_threshold)
    return table


def _check_thresholds(threshold: object) -> list[float]:
    if threshold is None:
        return []
    values = threshold if isinstance(threshold, Iterable) and not isinstance(threshold, str | bytes) else [threshold]
    thresholds = [check_optional_number("threshold", value) for value in values]
    if not thresholds or None in thresholds:
        raise ParameterError("threshold", "one or more numbers", threshold)
    return [value for value in thresholds if value is not None]


def _count_types_and_tokens(
    merge_counts: MergeCounts, default_score: float, thresholds: Iterable[float], max_threshold: float | None
) -> pl.DataFrame:
    """Return a row for each of `thresholds` below `max_threshold`, and one for `max_threshold`.

    One pass at `max_threshold` gives all rows, because a lower threshold's merges are a subset of a higher one's.
    """
    lower_thresholds = sorted({value for value in thresholds if max_threshold is None or value < max_threshold})
    rows = []
    for threshold in [*lower_thresholds, max_threshold]:
        token_counts = [
            count
            for (_, score), count in merge_counts.items()
            if threshold == max_threshold
            or threshold is None
            or (default_score if score is None else score) <= threshold
        ]
        rows.append((threshold, len(token_counts), sum(token_counts)))
    return pl.DataFrame(rows, _COUNTS_SCHEMA, orient="row")
