"""The public functions `tag` and `unjoin`."""

import os
from collections.abc import Iterator
from typing import cast

import polars as pl

from idiomine.errors import IdiomineError
from idiomine.identification.model_files import list_model_files
from idiomine.io.paths import check_outputs, open_output
from idiomine.lexicon.lexicon import Lexicon
from idiomine.lexicon.loading import LexiconSource, get_source_path, load_lexicon_option
from idiomine.lexicon.match_options import check_match_options
from idiomine.patterns.categories import CategoryArgument
from idiomine.readers.input_files import InputFile, open_inputs
from idiomine.readers.inputs import Inputs, classify_inputs
from idiomine.readers.source import ReadOptions, TextLayout
from idiomine.runtime.validation import (
    StrPath,
    check_boolean,
    check_choice,
    check_path,
    check_string,
)
from idiomine.tagging.outputs import (
    TAG_FORMATS,
    TagFormat,
    collect_matches,
    collect_summary,
    resolve_format,
    write_output,
)
from idiomine.tagging.tagger import Tagger
lazy from idiomine.matching.writers.joined import unjoin_text

STANDARD_OUTPUT = "-"


def tag(
    inputs: Inputs,
    output: StrPath | None = None,
    *,
    lexicon: LexiconSource | None = None,
    threshold: float | None = None,
    category: CategoryArgument = None,
    min_probability: float | None = None,
    model: StrPath | None = None,
    format: TagFormat | None = None,
    summary: bool = False,
    overlaps: bool = False,
    lemmas: bool = False,
    lang: str | None = None,
    encoding: str = "utf-8",
    layout: TextLayout = "auto",
    text_column: str | None = None,
    lexicon_encoding: str = "utf-8",
) -> pl.DataFrame | None:
    """Find a lexicon's expressions in documents. To search one string, use `Lexicon.find`.

    Args:
        inputs: Anything that `mine` reads: files, directories, archives, `"-"` for standard input, or texts.
        output: The file to write, or `"-"` for standard output. With None, the result is returned as a table.
        lexicon: Any source that `load` accepts. None selects the built-in list of `lang`.
        threshold: The highest score that matches. None selects the lexicon's default.
        category: The categories to report, which may include `verbal` and `all`. The default is all but `name`.
        min_probability: The lowest probability that is reported. None selects 0.5 for a built-in list or a model, and
            otherwise runs no classifier.
        model: A directory made by `train`, whose classifier and part-of-speech tagger replace the shipped ones.
        format: The format of `output`: `jsonl`, `tsv`, `csv`, `xlsx`, `parquet`, `html`, `cupt`, `highlight` or
            `joined`. None selects it by the suffix of `output`, before any compression suffix. Failing that, it is
            `cupt` for CoNLL-U input, `highlight` on a terminal, and otherwise `jsonl`.
        summary: Give a row for each expression, most frequent first, instead of a row for each match.
        overlaps: Include matches that overlap. The format `joined` cannot represent them.
        lemmas: Match a user's list by lemma.
        lang: The language code for `lemmas` and for the built-in list. If `lang`, `lexicon` and `model` are None, the
            language of each file is detected. Otherwise the default is that of `model`, or English.
        encoding: The text encoding of `inputs`.
        layout: `"lines"` if each line of a text is a paragraph, `"wrapped"` if the text is hard-wrapped, or `"auto"`
            to detect which.
        text_column: The column or field that contains the text, in tables and JSON. None detects it.
        lexicon_encoding: The text encoding of a lexicon file.

    Returns:
        None if `output` is given. Otherwise a table with the columns `file`, `expression`, `compositionality`,
        `category`, `probability`, `text`, `line`, `start`, `end`, `words`, `location` and `sentence`; or with
        `summary`, the columns `expression`, `count`, `compositionality`, `category`, `probability` (the mean),
        `example`, `location` and `file`. Offsets count code points from the start of `line`. They refer to plain text
        as given, and for other formats to the text that `extract` writes.

    Raises:
        IdiomineError: If an input is missing or malformed, or if `output` would replace an input or a file of a run.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("note.txt").write_text("It is late. Cut red tape.")
        >>> idiomine.tag("note.txt", lexicon="idioms.csv").select("expression", "location", "sentence").rows()
        [('red tape', 'line 1', 'Cut red tape.')]
        >>> idiomine.tag("note.txt", "note-report.html", lexicon="idioms.csv")
    """
    output_path = None if output is None or str(output) == STANDARD_OUTPUT else check_path("output", output)
    match_options = check_match_options(threshold, category, min_probability)
    format = None if format is None else check_choice("format", format, TAG_FORMATS)
    summary, overlaps = check_boolean("summary", summary), check_boolean("overlaps", overlaps)
    check_boolean("lemmas", lemmas)
    check_string("lexicon_encoding", lexicon_encoding)
    options = ReadOptions(encoding, layout, text_column)
    if format is not None and output is None:
        raise IdiomineError('`format` applies to `output`. Set `output` to a file, or to "-" for standard output.')
    if format == "joined" and overlaps:
        raise IdiomineError('joined text cannot show overlapping matches. Omit `overlaps`, or use `format="jsonl"`.')
    locations, texts = classify_inputs(inputs)
    check_outputs([output_path], [*locations, get_source_path("lexicon", lexicon), *list_model_files(model)])

    def load_lexicon() -> Lexicon | None:
        is_detected = lexicon is None and lang is None and model is None
        return None if is_detected else load_lexicon_option(lexicon, lemmas, lang, lexicon_encoding, model)

    with open_inputs(locations or cast(Inputs, texts), options) as files:
        tagger = Tagger(files, load_lexicon, match_options, overlaps)
        if output is None:
            return collect_summary(tagger) if summary else collect_matches(tagger)
        includes_file_names = len(files) > 1 or any(os.path.isdir(os.path.expanduser(path)) for path in locations)
        write_output(
            tagger, output_path, resolve_format(format, output_path, summary, files), summary, includes_file_names
        )
    return None


def unjoin(inputs: Inputs, output: StrPath | None = None) -> None:
    """Restore the original text from the output of `tag` in the format `joined`.

    Args:
        inputs: Files or directories of joined text. `-` is standard input.
        output: The output file, or None for standard output.

    Raises:
        IdiomineError: If an input is missing, or `output` would replace an input or a file of a run.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("joined.txt").write_text("Cut red_tape.")
        >>> idiomine.unjoin("joined.txt", "restored.txt")
        >>> Path("restored.txt").read_text()
        'Cut red tape.'
    """
    output = None if output is None else check_path("output", output)
    locations, texts = classify_inputs(inputs)
    check_outputs([output], locations)
    with (
        open_inputs(locations or cast(Inputs, texts), ReadOptions(layout="lines")) as files,
        open_output(output) as output_file,
    ):
        is_line_complete = True
        for file in files:
            output_file.write(b"\n" * (not is_line_complete))
            is_line_complete = True
            for text in _read_joined_text(file):
                output_file.write(unjoin_text(text))
                is_line_complete = text.endswith(b"\n")


def _read_joined_text(file: InputFile) -> Iterator[bytes]:
    """Yield chunks that end in whitespace, so that none splits an escape. `read_chunks` would add a last line end."""
    if file.format != "text":  # joined text may resemble another format
        return file.read_chunks()
    return (block.verbatim.text for block in file.read_blocks() if block.verbatim)
