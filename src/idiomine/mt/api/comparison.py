"""`idiomine.mt.compare`."""

from collections.abc import Sequence

import polars as pl

from idiomine.errors import IdiomineError, import_extra
from idiomine.io.paths import check_outputs
from idiomine.io.table_writer import TableFormat, resolve_table_format, write_table
from idiomine.lexicon.loading import LexiconSource
from idiomine.mt.arguments import check_encoding, check_paths, check_seed, get_lexicon_path, load_lexicon
from idiomine.mt.data.corpus import read_parallel
from idiomine.mt.evaluation.comparison import compare_systems, flag_lines_with_expressions
from idiomine.runtime.progress import logger
from idiomine.runtime.validation import StrPath, check_optional_number, check_optional_path, check_path


def compare(
    reference: StrPath,
    systems: StrPath | Sequence[StrPath],
    *,
    source: StrPath | None = None,
    lexicon: LexiconSource | None = None,
    threshold: float | None = None,
    seed: int = 0,
    format: TableFormat | None = None,
    output: StrPath | None = None,
    encoding: str = "utf-8",
) -> pl.DataFrame:
    """Score the output of any translation systems by lower-cased BLEU and chrF, with paired significance tests.

    Args:
        reference: The reference translations, one per line.
        systems: One file for each system, line for line. The first is the baseline.
        source: The source text. If given, the lines that contain an expression are also scored separately.
        lexicon: The expressions to find in `source`, in any form that `idiomine.load` accepts. The default is the
            built-in English list.
        threshold: The highest compositionality score that counts. The default is the lexicon's.
        seed: The seed of the bootstrap, from 0 to 2^31.
        format: The table format of `output`. By default its suffix selects one.
        output: A file to also write the table to.
        encoding: The text encoding of `reference`, `systems` and `source`.

    Returns:
        A row for each `subset` ("all" or "idioms") and `system`, with the number of `sentences`, `bleu` and `chrf`.
        `bleu_gain` and `chrf_gain` are differences from the baseline. `bleu_p` and `chrf_p` are one-tailed p-values:
        the share of 1,000 paired bootstrap resamples without a gain.

    Raises:
        IdiomineError: If an argument is invalid, line counts differ, `output` would replace an input or a run's file,
            or the `mt` extra is missing.

    Example:
        >>> table = idiomine.mt.compare("test.es", ["test.en", "test.es"])
        >>> round(table["bleu"][1]), table["bleu_p"][1] < 0.01
        (100, True)
    """
    reference_path, system_paths = check_path("reference", reference), check_paths("systems", systems)
    source_path, output_path = check_optional_path("source", source), check_optional_path("output", output)
    threshold, seed = check_optional_number("threshold", threshold), check_seed(seed)
    check_encoding(encoding)
    if source_path is None and (lexicon is not None or threshold is not None):
        raise IdiomineError("`lexicon` and `threshold` apply to the source text. Set `source`, or omit them.")
    input_paths = [reference_path, *system_paths, *([source_path] if source_path else [])]
    check_outputs([output_path], [*input_paths, get_lexicon_path(lexicon)])
    format = resolve_table_format(format, output_path)
    import_extra("sacrebleu", "mt")

    references, *files = read_parallel(*input_paths, encoding=encoding)
    if not references:
        raise IdiomineError(f"{reference_path} is empty. Give one reference translation per line.")
    has_expression = flag_lines_with_expressions(files.pop(), load_lexicon(lexicon), threshold) if source_path else None
    if has_expression is not None and not has_expression.any():
        logger.warning("No line of %s contains an expression at this threshold.", source_path)
    system_names = [
        f"{path} ({index + 1})" if path in system_paths[:index] else str(path)
        for index, path in enumerate(system_paths)
    ]
    table = compare_systems(references, dict(zip(system_names, files, strict=True)), has_expression, seed)
    if output_path is not None:
        write_table(table, format, output_path)
    return table
