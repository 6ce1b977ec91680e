"""`train`: from annotated files to a model directory."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from idiomine.errors import IdiomineError, ParameterError, import_extra
from idiomine.identification.gold import GoldSentence, parse_annotations, read_cupt_rows
from idiomine.identification.gold_language import detect_languages, get_common_language
from idiomine.identification.model_files import check_model_output, save_model
from idiomine.io.checksums import compute_checksum
from idiomine.io.conllu import FORM, UPOS, Sentence
from idiomine.io.paths import STANDARD_INPUT
from idiomine.io.streams import get_codec_name, get_display_name
from idiomine.lexicon.lexicon import Lexicon
from idiomine.lexicon.loading import LexiconSource, get_source_path, list_built_in_codes, load, load_lexicon_option
from idiomine.lexicon.matcher_builder import build_classifier_entries
from idiomine.pos.tagger import PosTagger, load_tagger
from idiomine.pos.training import convert_treebank, fit_tagger
from idiomine.pos.treebanks import read_treebank
from idiomine.runtime.progress import logger, track_progress
from idiomine.runtime.validation import StrPath, check_boolean, check_path, check_path_list, check_string
from idiomine.text.language_codes import parse_language_code
lazy from idiomine.identification.training import train_classifier

type _Files = Mapping[Path, list[Sentence]]


def train(
    inputs: StrPath | Iterable[StrPath] | None,
    out: StrPath,
    *,
    lang: str | None = None,
    treebank: StrPath | Iterable[StrPath] | None = None,
    lexicon: LexiconSource | None = None,
    encoding: str = "utf-8",
    lexicon_encoding: str = "utf-8",
    force: bool = False,
) -> Path:
    """Train a model that finds expressions in any language: a classifier, a part-of-speech tagger, or both.

    The same files always give the same model. Training a classifier needs the extra `train`; using one does not.

    Args:
        inputs: One or more .cupt files, from which a classifier learns which occurrences are expressions. With None,
            only a tagger is trained.
        out: The model directory to write.
        lang: The language code. By default it is detected from the files.
        treebank: One or more CoNLL-U files with UPOS, from which a tagger is trained. Without any, the shipped tagger
            is used or, if the language has none, one is trained from the UPOS column of `inputs`.
        lexicon: The lexicon that the classifier will be used with: anything that `load` takes. None selects the
            language's built-in list, if there is one.
        encoding: The text encoding of `inputs` and `treebank`.
        lexicon_encoding: The text encoding of a lexicon file.
        force: Replace a model in `out`. Other files are never replaced.

    Returns:
        The model directory, for the parameter `model` of `load`, `tag`, `evaluate` and `mine`.

    Raises:
        ParameterError: An argument has the wrong type.
        IdiomineError: A file is malformed, the files have too few annotations, their language is not detected, or `out`
            is neither new nor empty.

    Example:
        >>> model = idiomine.train("annotated.cupt", "model", lang="en", lexicon=["red tape"])
        >>> [match.text for match in idiomine.load(["red tape"], model=model).find("We cut red tape.")]
        ['red tape']
    """
    cupt_paths, treebank_paths = _check_input_paths("inputs", inputs), _check_input_paths("treebank", treebank)
    directory, force = check_path("out", out), check_boolean("force", force)
    lang = None if lang is None else parse_language_code(lang)
    get_codec_name(check_string("encoding", encoding))
    if not cupt_paths and not treebank_paths:
        raise IdiomineError("there is nothing to train on. Give .cupt files, `treebank`, or both.")
    if not cupt_paths and lexicon is not None:
        raise IdiomineError("`lexicon` is only for the classifier, which needs .cupt files. Give some, or omit it.")
    sources = [*cupt_paths, *treebank_paths, get_source_path("lexicon", lexicon)]
    check_model_output(directory, force, sources)
    if cupt_paths:
        import_extra("lightgbm", "train")

    cupt_files = {path: list(read_cupt_rows(path, encoding)) for path in cupt_paths}
    sentences = [sentence for path, rows in cupt_files.items() for sentence in parse_annotations(rows, path)]
    tagger_files = {path: read_treebank(path, encoding) for path in treebank_paths}
    lang = _resolve_language(lang, cupt_files | tagger_files)
    loaded_lexicon = _load_lexicon(lexicon, lang, lexicon_encoding) if cupt_paths else None
    default_tagger = load_tagger(lang) if loaded_lexicon is None else loaded_lexicon._models.load_tagger(lang)
    if not tagger_files and not default_tagger.is_trained:
        tagger_files = {path: rows for path, rows in cupt_files.items() if _has_universal_tags(rows)}
        if not tagger_files:
            logger.warning(
                "There is no tagger for %s, and the files have no UPOS. For better results, set `treebank`.", lang
            )

    tagger = _train_tagger(tagger_files, lang) if tagger_files else None
    classifier, training = None, {"tagger": _describe_files(tagger_files)} if tagger_files else {}
    if cupt_paths:
        with track_progress("training the classifier", None):
            classifier = train_classifier(sentences, lang, _build_entries(loaded_lexicon), tagger or default_tagger)
        training["classifier"] = _describe_files(cupt_files) | _describe_examples(sentences, loaded_lexicon)
    expressions = (sentence.format_expression(gold.words) for sentence in sentences for gold in sentence.expressions)
    save_model(
        directory, lang, tagger, classifier, expressions=expressions, training=training, sources=sources, force=force
    )
    return directory


def _check_input_paths(parameter: str, value: object) -> list[Path]:
    """Return each file once, because a repeated sentence would be in two folds of the training data."""
    paths = [] if value is None else check_path_list(parameter, value)
    if Path(STANDARD_INPUT) in paths:
        raise ParameterError(parameter, "files, not standard input", STANDARD_INPUT)
    return list({os.path.realpath(path): path for path in paths}.values())


def _resolve_language(lang: str | None, files: _Files) -> str:
    texts = {get_display_name(path): [sentence.build_text() for sentence in rows] for path, rows in files.items()}
    languages = detect_languages(texts)
    if lang is None:
        lang = get_common_language(languages)
        logger.info("Detected the language %s.", lang)
    for file_name, file_lang in languages.items():
        if file_lang not in (None, lang):
            logger.warning("%s looks like %s, but `lang` is %s.", file_name, file_lang, lang)
    return lang


def _load_lexicon(source: LexiconSource | None, lang: str, encoding: str) -> Lexicon | None:
    if source is None:
        return load(lang=lang) if lang in list_built_in_codes() else None
    lexicon = load_lexicon_option(source, False, lang, encoding, None)
    if lexicon.lang not in (None, lang):
        raise IdiomineError(
            f"the lexicon is for the language {lexicon.lang}, but the model is for {lang}. Check `lexicon`."
        )
    return lexicon


def _build_entries(lexicon: Lexicon | None) -> pl.DataFrame | None:
    return None if lexicon is None else build_classifier_entries(lexicon._rows, lexicon._models, lexicon._pattern_lang)


def _has_universal_tags(sentences: list[Sentence]) -> bool:
    """Some files have `_`, a placeholder such as X, or the tags of another tag set."""
    return any({"NOUN", "VERB"}.issubset(sentence.get_column(UPOS)) for sentence in sentences)


def _train_tagger(files: _Files, lang: str) -> PosTagger:
    tokens = [token for path, sentences in files.items() for token in convert_treebank(sentences, path, lang)]
    with track_progress(f"training the tagger on {len(tokens):,} tokens", None):
        return fit_tagger(tokens, lang)


def _describe_files(files: _Files) -> dict[str, Any]:
    descriptions = [
        {
            "name": get_display_name(path.name),
            "checksum": compute_checksum(path) if path.is_file() else None,
            "sentences": len(sentences),
            "words": sum(len(sentence.get_column(FORM)) for sentence in sentences),
        }
        for path, sentences in files.items()
    ]
    return {"files": descriptions}


def _describe_examples(sentences: list[GoldSentence], lexicon: Lexicon | None) -> dict[str, Any]:
    return {
        "expressions": sum(len(sentence.expressions) for sentence in sentences),
        "lexicon": None if lexicon is None else get_display_name(os.path.basename(lexicon.name)),
    }
