"""The part-of-speech tagger, its file format, and the shipped models."""

import zipfile
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import override

import numpy as np
lazy import polars as pl

from idiomine.errors import CorruptFileError, IdiomineError
from idiomine.io.atomic import write_atomically
from idiomine.io.zip_container import get_zip_errors
from idiomine.pos import tags
from idiomine.pos.automaton import compress_arcs, decompress_arcs, is_valid_automaton
from idiomine.pos.decoding import WEIGHT_ROW_WIDTH, fill_own_scores, fill_tags
from idiomine.pos.features import FORM_FEATURE_WIDTH, OWN_FEATURE_COUNT, WEIGHT_ROW_COUNT, fill_form_features
from idiomine.pos.form_dictionary import (
    ENTRY_WIDTH,
    FIXED_TAG,
    NO_VERB,
    VERB_SUFFIX,
    WORD_SUFFIX,
    FormDictionary,
    pack_strings,
)
from idiomine.pos.readings import Reading, create_dictionary_reader, read_list, read_series, replace_readings
from idiomine.runtime.array_types import AnyArray, Int8Array, Int32Array, UInt8Array, UInt32Array
from idiomine.runtime.validation import StrPath
from idiomine.text.case_folding import convert_to_lowercase
from idiomine.text.characters import DIGIT, SIGN, get_character_classes
from idiomine.text.clitics import remove_suffix
from idiomine.text.function_words import WordClass, get_function_words
from idiomine.text.normalizer import WordNormalizer
from idiomine.text.tokenizer import ID_SHIFT
lazy from idiomine.io.paths import check_outputs

MODEL_DIRECTORY = Path(__file__).parent / "models"
TAGGER_LANGUAGES = ("en", "de", "es", "pt", "nl", "cs")  # those with a shipped model
FORMAT_VERSION = 1

_HUGE_PAGE_BYTES = 2 << 20
_TAGS_BY_WORD_CLASS = {
    WordClass.DETERMINER: tags.DET,
    WordClass.PRONOUN: tags.PRON,
    WordClass.ADPOSITION: tags.ADP,
    WordClass.CONJUNCTION: tags.CCONJ,
    WordClass.COPULA: tags.AUX,
    WordClass.AUXILIARY: tags.AUX,
}


class PosTagger:
    """Tags the tokenizer's tokens with parts of speech, and gives the lemmas that a tag selects from.

    An instance is thread-safe and can be pickled. Forms must be Unicode-normalized.
    """

    is_trained = True

    def __init__(self, lang: str, dictionary: FormDictionary, weights: Int8Array) -> None:
        self.lang: str | None = lang
        self._dictionary = dictionary
        self._weights = weights  # (WEIGHT_ROW_COUNT, WEIGHT_ROW_WIDTH)

    def create_reading_function(self) -> Callable[[str], Reading]:
        """Return a function from a form to its reading.

        Examples:
            >>> load_tagger("de").create_reading_function()("stattgefunden")
            Reading(word='stattgefunden', verb='finden', attached='statt', host=None)
        """
        return create_dictionary_reader(self._dictionary, self.lang or "")

    def read_forms(self, forms: list[str]) -> list[Reading]:
        """Return the reading of each of `forms`, without Polars."""
        return read_list(self._dictionary, self.lang or "", self.create_reading_function(), forms)

    def analyze_forms(self, forms: pl.Series) -> pl.DataFrame:
        """Return the reading of each of `forms`, as the columns word, verb, attached and host."""
        return read_series(self._dictionary, self.lang or "", forms)

    def encode_forms(self, forms: pl.Series | list[str]) -> UInt32Array:
        """Return the features of `forms`, of shape (forms, FORM_FEATURE_WIDTH). A row depends only on its form."""
        own_features, form_features = extract_features(self._dictionary, self.lang, forms)
        fill_own_scores(own_features, self._weights, np.empty(tags.TAG_COUNT, np.int32), form_features.view(np.int8))
        return form_features

    def tag_tokens(self, tokens: UInt32Array, form_features: UInt32Array) -> UInt8Array:
        """Return the tag of each of the packed `tokens`, whose form ids are rows of `form_features`."""
        if form_features.shape[1:] != (FORM_FEATURE_WIDTH,):
            raise ValueError(f"form_features must have shape (forms, {FORM_FEATURE_WIDTH}), got {form_features.shape}")
        token_tags = np.empty(len(tokens), np.uint8)
        if not fill_tags(tokens, form_features, self._weights, token_tags):
            raise IndexError(f"a form id in tokens exceeds the {len(form_features)} rows of form_features")
        return token_tags

    def save(self, path: StrPath) -> None:
        """Write the tagger to `path`, as an `.npz` file without pickles. Equal taggers give equal bytes."""
        check_outputs([path])
        arrays = {
            "format_version": np.array(FORMAT_VERSION),
            "lang": np.array(self.lang),
            "has_compounds": np.array(self._dictionary.has_compounds),
            "arcs": _split_byte_planes(compress_arcs(self._dictionary.arcs)),
            "entries": _split_byte_planes(self._dictionary.entries.T.ravel()),
            "suffixes": np.frombuffer("\n".join(self._dictionary.suffixes).encode(), np.uint8),
            "weights": np.ascontiguousarray(self._weights[:, : tags.TAG_COUNT].T),
        }
        with write_atomically(Path(path)) as partial_path, zipfile.ZipFile(partial_path, "w") as archive:
            for name, array in arrays.items():
                member = zipfile.ZipInfo(f"{name}.npy")
                member.compress_type, member.compress_level = zipfile.ZIP_DEFLATED, 9
                with archive.open(member, "w") as file:
                    np.save(file, array, allow_pickle=False)


class FallbackTagger(PosTagger):
    """For a language without a model: tags punctuation, numbers and function words, and all else X."""

    is_trained = False

    def __init__(self, lang: str | None) -> None:
        self.lang = lang

    @override
    def create_reading_function(self) -> Callable[[str], Reading]:
        lang, get_word = self.lang, WordNormalizer("lemma", self.lang).create_word_function()

        def read_form(form: str) -> Reading:
            word, host = get_word(form), remove_suffix(form, lang)
            return Reading(word, word, None, None if host == form else get_word(host))

        return read_form

    @override
    def read_forms(self, forms: list[str]) -> list[Reading]:
        return list(map(self.create_reading_function(), forms))

    @override
    def analyze_forms(self, forms: pl.Series) -> pl.DataFrame:
        words = WordNormalizer("lemma", self.lang).normalize_series(forms)
        nulls = words.clear(len(words))
        table = pl.DataFrame(dict(zip(Reading._fields, [words, words, nulls, nulls], strict=True)))
        return replace_readings(table, forms, "'", self.create_reading_function())

    @override
    def encode_forms(self, forms: pl.Series | list[str]) -> UInt32Array:
        """Return the tag of each of `forms` in column 0."""
        function_words, character_classes = get_function_words(self.lang), get_character_classes().tobytes()

        def get_tag(form: str) -> int:
            first_class = character_classes[ord(form[0])] if form and ord(form[0]) < len(character_classes) else 0
            if first_class > DIGIT:
                return tags.SYM if first_class == SIGN else tags.PUNCT
            if first_class == DIGIT:
                return tags.NUM if form[-1].isdigit() else tags.X
            word_class = function_words.get(convert_to_lowercase(form, self.lang), WordClass.OPEN)
            return _TAGS_BY_WORD_CLASS.get(word_class, tags.X)

        form_features = np.zeros((len(forms), FORM_FEATURE_WIDTH), np.uint32)
        form_features[:, 0] = list(map(get_tag, forms))
        return form_features

    @override
    def tag_tokens(self, tokens: UInt32Array, form_features: UInt32Array) -> UInt8Array:
        return np.array(form_features[tokens >> ID_SHIFT, 0], np.uint8)

    @override
    def save(self, path: StrPath) -> None:
        raise IdiomineError(f"there is no trained tagger for the language {self.lang!r} to save.")


@cache
def load_tagger(lang: str | None) -> PosTagger:
    """Return the shipped tagger for the language code `lang`, or else one whose `is_trained` is False."""
    return read_tagger(MODEL_DIRECTORY / f"{lang}.npz") if lang in TAGGER_LANGUAGES else FallbackTagger(lang)


def read_tagger(path: StrPath) -> PosTagger:
    """Read the file at `path`, which `PosTagger.save` has written."""
    read_errors: tuple[type[Exception], ...] = (LookupError, TypeError, *get_zip_errors())
    with Path(path).open("rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
                if (version := int(arrays["format_version"])) != FORMAT_VERSION:
                    raise IdiomineError(
                        f"{path} has tagger format {version}, expected {FORMAT_VERSION}. Upgrade idiomine."
                    )
                return _restore_tagger(arrays)
        except IdiomineError:
            raise
        except read_errors as error:
            raise CorruptFileError(str(path), error) from None


def extract_features(
    dictionary: FormDictionary, lang: str | None, forms: pl.Series | list[str]
) -> tuple[UInt32Array, UInt32Array]:
    """Return the own features of `forms`, and their encoded rows without the scores."""
    if isinstance(forms, list):
        lowercase_forms = pack_strings([convert_to_lowercase(form, lang) for form in forms])
    else:
        lowercase_forms = pack_strings(WordNormalizer("case", lang).normalize_series(forms))
    form_features = np.zeros((len(forms), FORM_FEATURE_WIDTH), np.uint32)
    own_features = np.empty((len(forms), OWN_FEATURE_COUNT), np.uint32)
    entry_indices = dictionary.find_entries(*lowercase_forms)
    fill_form_features(
        *pack_strings(forms),
        *lowercase_forms,
        get_character_classes(),
        dictionary.entries,
        entry_indices,
        own_features,
        form_features,
    )
    return own_features, form_features


def allocate_weights() -> Int8Array:
    """Return a weight table of zeros. It starts at a huge page, which NumPy requests for a buffer of this size."""
    byte_count = WEIGHT_ROW_COUNT * WEIGHT_ROW_WIDTH
    buffer = np.zeros(byte_count + 2 * _HUGE_PAGE_BYTES, np.int8)
    start = -buffer.ctypes.data % _HUGE_PAGE_BYTES
    return buffer[start : start + byte_count].reshape(WEIGHT_ROW_COUNT, WEIGHT_ROW_WIDTH)


def _restore_tagger(arrays: Mapping[str, AnyArray]) -> PosTagger:
    """Validate every index, because kernels do not check bounds."""
    arcs = decompress_arcs(_join_byte_planes(arrays["arcs"]))
    suffixes = arrays["suffixes"].tobytes().decode().split("\n")
    entries = _join_byte_planes(arrays["entries"]).reshape(ENTRY_WIDTH, -1).T.copy()
    if not is_valid_automaton(arcs, len(entries)):
        raise ValueError("an arc of the dictionary is out of bounds")
    min_values = np.where(np.arange(ENTRY_WIDTH) == VERB_SUFFIX, NO_VERB, 0)
    if (entries < min_values).any() or entries[:, [WORD_SUFFIX, VERB_SUFFIX]].max() >= len(suffixes):
        raise ValueError("an entry of the dictionary is out of bounds")
    if entries[:, FIXED_TAG].max() >= tags.TAG_COUNT:
        raise ValueError("a tag in the dictionary is out of bounds")
    weights = allocate_weights()
    weights[:, : tags.TAG_COUNT] = arrays["weights"].reshape(tags.TAG_COUNT, WEIGHT_ROW_COUNT).T
    return PosTagger(
        str(arrays["lang"]), FormDictionary(arcs, entries, suffixes, bool(arrays["has_compounds"])), weights
    )


def _split_byte_planes(values: Int32Array) -> UInt8Array:
    """Return the bytes of `values` as an array of shape (4, len(values)), which compresses better."""
    return values.astype("<i4").view(np.uint8).reshape(-1, 4).T.copy()


def _join_byte_planes(planes: UInt8Array) -> Int32Array:
    return np.stack(list(planes), axis=1).view("<i4").astype(np.int32).ravel()
