"""Detection of the language of annotated files."""

from collections.abc import Mapping, Sequence

from idiomine.errors import IdiomineError
from idiomine.text.language_detection import detect_language

_SAMPLE_SIZE = 500  # sentences


def detect_languages(sentences_by_file: Mapping[str, Sequence[str]]) -> dict[str, str | None]:
    """Return the language of each file, or None, from sentences that are spread evenly over it."""
    return {
        file_name: detect_language("\n".join(sentences[:: len(sentences) // _SAMPLE_SIZE + 1]))
        for file_name, sentences in sentences_by_file.items()
    }


def get_common_language(languages_by_file: Mapping[str, str | None]) -> str:
    """Return the one language that was detected, or raise an error that asks for `lang`."""
    files_by_language = {lang: file_name for file_name, lang in languages_by_file.items() if lang is not None}
    if not files_by_language:
        file_name = next(iter(languages_by_file))
        raise IdiomineError(f"the language of {file_name} was not detected. Set `lang` to its code, such as fr.")
    if len(files_by_language) > 1:
        findings = ", ".join(f"{file_name} looks like {lang}" for lang, file_name in files_by_language.items())
        raise IdiomineError(f"the files must have one language, but {findings}. Give fewer files, or set `lang`.")
    return next(iter(files_by_language))
