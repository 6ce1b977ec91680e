"""`idiomine.mt.translate`, and its streaming counterpart for the CLI."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from idiomine.errors import IdiomineError, ParameterError
from idiomine.io.paths import STANDARD_INPUT, check_outputs, open_output
from idiomine.mt.arguments import check_encoding
from idiomine.mt.data.corpus import iterate_segments
from idiomine.mt.model import Model
from idiomine.mt.translator import Translation, translate_segments
from idiomine.runtime.parallel import resolve_worker_count
from idiomine.runtime.validation import StrPath, check_boolean, check_optional_path, check_path


def translate(
    model: Model | StrPath,
    input: StrPath | Iterable[str],
    output: StrPath | None = None,
    *,
    draw: bool = False,
    conllu: bool = False,
    workers: int | None = None,
    encoding: str = "utf-8",
) -> list[Translation]:
    """Translate English to Spanish.

    Args:
        model: A model, or its directory. For repeated calls, load it once with `Model.load`.
        input: The path of a file, or a list of strings. A single string is always a path. A line or string may have
            several sentences.
        output: A file to also write the Spanish to, one line for each translation.
        draw: Fill in each translation's `drawing`.
        conllu: Read the file as CoNLL-U, even if its name lacks `.conllu`.
        workers: The number of parallel workers. The default is the number of CPUs.
        encoding: The text encoding of the input file.

    Returns:
        One translation for each line, string or CoNLL-U sentence. An empty line has an empty translation.

    Raises:
        IdiomineError: If an argument is invalid, `output` is the input or is inside the model's directory, or plain
            text is given and spaCy or its parser model is missing.

    Example:
        >>> model = idiomine.mt.train("train.en", "train.es", lexicon="idioms.tsv", threshold=0.5)
        >>> [translation] = idiomine.mt.translate(model, ["The law came into force."])
        >>> translation.text, translation.expressions
        ('La norma entró en vigor.', ['came into force'])
    """
    if isinstance(input, str) and input != STANDARD_INPUT and not os.path.exists(os.path.expanduser(input)):
        raise ParameterError("input", "an existing file or a list of strings", input)
    translations = list(_start_translation(model, input, output, draw, conllu, workers, encoding))
    if output is not None:
        _write_translations(translations, output, None)
    return translations


def stream_translations(
    model: StrPath,
    input: StrPath,
    output: StrPath | None,
    *,
    on_drawing: Callable[[str], None] | None,
    conllu: bool,
    workers: int | None,
    encoding: str,
) -> None:
    """`translate` in bounded memory, to `output` or standard output. `on_drawing` is called before each line."""
    translations = _start_translation(model, input, output, on_drawing is not None, conllu, workers, encoding)
    _write_translations(translations, output, on_drawing)


def _start_translation(
    model: Model | StrPath,
    input: StrPath | Iterable[str],
    output: StrPath | None,
    draw: bool,
    conllu: bool,
    workers: int | None,
    encoding: str,
) -> Iterator[Translation]:
    """Validate the arguments and load the model. The result is lazy."""
    if not isinstance(model, Model | str | os.PathLike):
        raise ParameterError("model", "a Model or a path", model)
    source = check_path("input", input) if isinstance(input, str | os.PathLike) else _check_texts(input)
    output_path = check_optional_path("output", output)
    draw, conllu = check_boolean("draw", draw), check_boolean("conllu", conllu)
    worker_count = resolve_worker_count(workers)
    check_encoding(encoding)
    if conllu and not isinstance(source, Path):
        raise ParameterError("input", "a path if `conllu=True`", source)
    model_directory = model._directory if isinstance(model, Model) else check_path("model", model)
    check_outputs([output_path], [source if isinstance(source, Path) else None, model_directory])
    if not isinstance(model, Model):
        model = Model.load(model)
    if output_path and model._directory and output_path.resolve().is_relative_to(model._directory):
        raise IdiomineError(f"{output_path} is inside the model {model_directory}. Write to another directory.")
    segments = iterate_segments(source, encoding, conllu) if isinstance(source, Path) else source
    return translate_segments(model, segments, worker_count, draw=draw)


def _check_texts(value: object) -> list[str]:
    # Iterating over a mapping or a data frame would give its keys or column names.
    if isinstance(value, Iterable) and not isinstance(value, Mapping) and not hasattr(value, "columns"):
        texts = list(value)
        if all(isinstance(text, str) for text in texts):
            return texts
    raise ParameterError("input", "a path or a list of strings", value)


def _write_translations(
    translations: Iterable[Translation], output: StrPath | None, on_drawing: Callable[[str], None] | None
) -> None:
    with open_output(output) as file:
        for translation in translations:
            if on_drawing is not None:
                file.flush()  # keeps each drawing next to its line on a terminal
                on_drawing(translation.drawing)
            file.write(f"{translation.text}\n".encode())
