"""`idiomine.mt.select`."""

from dataclasses import dataclass
from itertools import compress

from idiomine.io.paths import check_outputs, open_output
from idiomine.lexicon.loading import LexiconSource
from idiomine.mt.arguments import check_encoding, check_path_pair, get_lexicon_path, load_lexicon
from idiomine.mt.data.corpus import read_parallel
from idiomine.mt.evaluation.comparison import flag_lines_with_expressions
from idiomine.runtime.progress import logger
from idiomine.runtime.validation import StrPath, check_optional_number, check_path


@dataclass(frozen=True)
class Selection:
    """The sentence pairs that `select` found, in their original order.

    Attributes:
        source: The selected source lines.
        target: Their translations.
        total_pair_count: The number of pairs in the input.
    """

    source: list[str]
    target: list[str]
    total_pair_count: int


def select(
    source: StrPath,
    target: StrPath,
    output: tuple[StrPath, StrPath] | None = None,
    *,
    lexicon: LexiconSource | None = None,
    threshold: float | None = None,
    encoding: str = "utf-8",
) -> Selection:
    """Select the pairs of a parallel corpus whose source line contains an expression. It needs no extra.

    Args:
        source: One side of the corpus, in the lexicon's language.
        target: The other side, line for line.
        output: Two files to also write the selected source and target lines to.
        lexicon: The expressions, in any form that `idiomine.load` accepts. The default is the built-in English list.
        threshold: The highest compositionality score that counts. The default is the lexicon's.
        encoding: The text encoding of `source` and `target`.

    Returns:
        The selected pairs.

    Raises:
        IdiomineError: If an argument is invalid, line counts differ, or an output would replace an input, the other
            output or a run's file.

    Example:
        >>> selection = idiomine.mt.select("test.en", "test.es", lexicon=["kicked the bucket"])
        >>> all("la pata" in line for line in selection.target), selection.total_pair_count
        (True, 40)
    """
    input_paths = check_path("source", source), check_path("target", target)
    output_paths = () if output is None else check_path_pair("output", output)
    threshold = check_optional_number("threshold", threshold)
    check_encoding(encoding)
    check_outputs(output_paths, [*input_paths, get_lexicon_path(lexicon)])

    expressions = load_lexicon(lexicon)
    source_lines, target_lines = read_parallel(*input_paths, encoding=encoding)
    mask = flag_lines_with_expressions(source_lines, expressions, threshold)
    selection = Selection(list(compress(source_lines, mask)), list(compress(target_lines, mask)), len(mask))
    if output_paths:
        with open_output(output_paths[0]) as source_file, open_output(output_paths[1]) as target_file:
            for file, lines in ((source_file, selection.source), (target_file, selection.target)):
                file.write("".join(f"{line}\n" for line in lines).encode())
                file.flush()  # a write error must occur before either file is renamed
    logger.info("selected %d of %d pairs", len(selection.source), selection.total_pair_count)
    return selection
