"""Training of a tagger: an averaged perceptron with a margin and feature dropout."""

import os
from collections.abc import Iterable, Sequence

import numpy as np

from idiomine.errors import IdiomineError, ParameterError
from idiomine.io.conllu import Sentence
from idiomine.io.streams import get_display_name
from idiomine.pos.dictionary_building import build_dictionary
from idiomine.pos.features import (
    CLASS,
    EMPTY_HISTORY,
    WEIGHT_ROW_COUNT,
    WORD,
    History,
    list_weight_rows,
    update_history,
)
from idiomine.pos.form_dictionary import FormDictionary
from idiomine.pos.tagger import PosTagger, allocate_weights, extract_features
from idiomine.pos.tags import PUNCT, TAG_COUNT
from idiomine.pos.treebanks import TreebankToken, convert_sentences, read_treebank
from idiomine.runtime.array_types import (
    BoolArray,
    Float32Array,
    Float64Array,
    Int8Array,
    Int64Array,
    UInt8Array,
    UInt32Array,
)
from idiomine.runtime.jit import kernel
from idiomine.runtime.progress import logger
from idiomine.runtime.validation import StrPath
from idiomine.text.case_folding import convert_to_lowercase
from idiomine.text.language_codes import parse_language_code
from idiomine.text.tokenizer import BOUNDARY_MASK, ID_SHIFT, PARAGRAPH

EPOCH_COUNT = 12
MARGIN = 30.0
DROPOUT_BITS = 3  # a feature is dropped with probability 2 ** -DROPOUT_BITS
WEIGHT_SCALE = 0.5  # of the averaged weights, before they are rounded to int8
MIN_WEIGHT = 1.5  # smaller averaged weights become 0, which compresses the file
# The shares of the sentences that are shown as written, in lowercase and in capitals; and without punctuation.
CASING_SHARES = (0.87, 0.09, 0.04)
UNPUNCTUATED_SHARE = 0.08


def train_tagger(conllu_paths: StrPath | Iterable[StrPath], lang: str) -> PosTagger:
    """Train a tagger on a treebank. Lemmas come from the treebank, and from simplemma if it has the language.

    Args:
        conllu_paths: One or more CoNLL-U files, which may be compressed. They need the columns FORM and UPOS, and
            should have LEMMA, FEATS and DEPREL.
        lang: The language code.

    Returns:
        The tagger. The same input always gives the same model.
    """
    lang = parse_language_code(lang)
    paths = [conllu_paths] if isinstance(conllu_paths, str | os.PathLike) else list(conllu_paths)
    if not paths:
        raise ParameterError("conllu_paths", "at least one CoNLL-U file", paths)
    tokens = [token for path in paths for token in convert_treebank(read_treebank(path), path, lang)]
    return fit_tagger(tokens, lang)


def convert_treebank(sentences: Sequence[Sentence], path: StrPath, lang: str) -> list[TreebankToken]:
    """Return the tokens of the `sentences` of the file `path`, and report the sentences that have no valid tags."""
    tokens = convert_sentences(sentences, lang)
    if not tokens:
        raise IdiomineError(
            f"{get_display_name(path)} has no sentence in which each word has a tag of Universal Dependencies, "
            "such as NOUN or VERB, in column 4 (UPOS)."
        )
    if skipped_count := len(sentences) - sum(token.flags & BOUNDARY_MASK >= PARAGRAPH for token in tokens):
        message = "%s: skipped %d of %d sentences, in which a word has no valid UPOS."
        logger.warning(message, get_display_name(path), skipped_count, len(sentences))
    return tokens


def fit_tagger(tokens: Sequence[TreebankToken], lang: str, teacher_tokens: Sequence[TreebankToken] = ()) -> PosTagger:
    """Train on `tokens`, and on `teacher_tokens`, which another tagger has tagged by its own conventions."""
    dictionary = build_dictionary([*tokens, *teacher_tokens], lang)
    return PosTagger(lang, dictionary, fit_weights(dictionary, lang, tokens, teacher_tokens))


def pack_tokens(tokens: Sequence[TreebankToken]) -> tuple[list[str], UInt32Array, UInt8Array]:
    """Return the distinct forms, the packed tokens and their tags."""
    form_ids: dict[str, int] = {}
    packed_tokens = [form_ids.setdefault(token.form, len(form_ids)) << ID_SHIFT | token.flags for token in tokens]
    return list(form_ids), np.array(packed_tokens, np.uint32), np.array([token.tag for token in tokens], np.uint8)


def fit_weights(
    dictionary: FormDictionary, lang: str, gold_tokens: Sequence[TreebankToken], teacher_tokens: Sequence[TreebankToken]
) -> Int8Array:
    forms, tokens, tags = pack_tokens([*gold_tokens, *teacher_tokens])
    lowercase_forms = [convert_to_lowercase(form, lang) for form in forms]
    own_features, form_features = extract_features(dictionary, lang, [*forms, *lowercase_forms, *map(str.upper, forms)])
    is_start = tokens & BOUNDARY_MASK > 0
    sentence_ids, sentence_count = is_start.cumsum() - 1, int(is_start.sum())
    # The second half has the teacher's deviations from the treebank's conventions, and is discarded.
    weights = np.zeros((2 * WEIGHT_ROW_COUNT, TAG_COUNT), np.float32)
    weighted_updates = np.zeros(weights.shape, np.float64)
    rng, step = np.random.default_rng(0), 1
    for _ in range(EPOCH_COUNT):
        keeps_punctuation = rng.random(sentence_count) >= UNPUNCTUATED_SHARE
        positions = np.flatnonzero(keeps_punctuation[sentence_ids] | (tags != PUNCT) | is_start)
        positions = positions[np.argsort(rng.permutation(sentence_count)[sentence_ids[positions]], kind="stable")]
        casings = rng.choice(len(CASING_SHARES), sentence_count, p=CASING_SHARES)[sentence_ids[positions]]
        epoch_tokens = (tokens[positions] + (casings * len(forms) << ID_SHIFT)).astype(np.uint32)
        dropout_masks = np.bitwise_and.reduce(rng.integers(1 << 62, size=(DROPOUT_BITS, len(positions))))
        is_teacher = positions >= len(gold_tokens)
        _train_epoch(
            epoch_tokens,
            tags[positions],
            is_teacher,
            dropout_masks,
            own_features,
            form_features,
            MARGIN,
            step,
            weights,
            weighted_updates,
        )
        step += len(positions)
    averages = (weights - weighted_updates / step)[:WEIGHT_ROW_COUNT]
    averages[np.abs(averages) < MIN_WEIGHT] = 0
    result = allocate_weights()
    result[:, :TAG_COUNT] = np.rint(averages * WEIGHT_SCALE).clip(-127, 127)
    return result


@kernel()
def _train_epoch(
    tokens: UInt32Array,
    tags: UInt8Array,
    is_teacher: BoolArray,
    dropout_masks: Int64Array,
    own_features: UInt32Array,
    form_features: UInt32Array,
    margin: float,
    first_step: int,
    weights: Float32Array,
    weighted_updates: Float64Array,
) -> None:
    """Update `weights`, and add each update times its step to `weighted_updates`. The history has predicted tags."""
    scores, rows = np.empty(TAG_COUNT, np.float32), np.empty(64, np.int64)
    history: History = EMPTY_HISTORY
    for position, token in enumerate(tokens):
        if token & BOUNDARY_MASK:
            history = EMPTY_HISTORY
        row_count = 0
        for index, row in enumerate(list_weight_rows(tokens, form_features, position, history)):
            rows[row_count] = row
            row_count += 1 - (dropout_masks[position] >> index & 1)
        for index, own_row in enumerate(own_features[token >> ID_SHIFT]):
            rows[row_count] = own_row
            row_count += 1 - (dropout_masks[position] >> 32 + index & 1)
        if is_teacher[position]:
            for column in (WORD, CLASS):
                rows[row_count] = WEIGHT_ROW_COUNT + form_features[token >> ID_SHIFT, column] % WEIGHT_ROW_COUNT
                row_count += 1
        for tag in range(TAG_COUNT):
            scores[tag] = 0
        for index in range(row_count):
            row_weights = weights[rows[index]]
            for tag in range(len(row_weights)):
                scores[tag] += row_weights[tag]
        gold_tag = int(tags[position])
        rival_tag = 0 if gold_tag else 1
        for tag in range(TAG_COUNT):
            if tag != gold_tag and scores[tag] > scores[rival_tag]:
                rival_tag = tag
        if scores[gold_tag] < scores[rival_tag] + margin:
            for index in range(row_count):
                weights[rows[index], gold_tag] += 1
                weights[rows[index], rival_tag] -= 1
                weighted_updates[rows[index], gold_tag] += first_step + position
                weighted_updates[rows[index], rival_tag] -= first_step + position
        predicted_tag = gold_tag if scores[gold_tag] > scores[rival_tag] else rival_tag
        history = update_history(history, predicted_tag, token, form_features)
