import pickle
import subprocess
import sys

import numpy as np
import pytest

from idiomine.errors import CorruptFileError, IdiomineError
from idiomine.pos.tagger import MODEL_DIRECTORY, load_tagger, read_tagger
from idiomine.pos.tags import TAG_NAMES
from idiomine.runtime.jit import interpret_kernels
from idiomine.text.tokenizer import FLAG_MASK, ID_SHIFT, SENTENCE, split_words, tokenize


def tag_text(tagger, text):
    forms = split_words(text)
    tokens = np.arange(len(forms), dtype=np.uint32) << ID_SHIFT | tokenize(text.encode()).flags & FLAG_MASK
    return [TAG_NAMES[tag] for tag in tagger.tag_tokens(tokens, tagger.encode_forms(forms))]


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        ("en", "She hands him the keys.", "PRON VERB PRON DET NOUN PUNCT"),
        ("en", "he washed his hands and gave up", "PRON VERB POSSESSIVE NOUN CCONJ VERB PARTICLE"),
        ("en", "THE BOOK WAS TAKEN", "DET NOUN AUX PARTICIPLE"),
        ("de", "Er stellt sich am Abend vor.", "PRON VERB REFLEXIVE ADP NOUN PARTICLE PUNCT"),
        ("es", "Su hermano se fue del pueblo.", "POSSESSIVE NOUN REFLEXIVE VERB ADP NOUN PUNCT"),
        ("pt", "Ele quer levá-lo na mão.", "PRON VERB VERB ADP NOUN PUNCT"),
        ("nl", "Hij nam zijn hoed af.", "PRON VERB POSSESSIVE NOUN PARTICLE PUNCT"),
        ("cs", "Žena se vrátila do města.", "NOUN REFLEXIVE VERB ADP NOUN PUNCT"),
        ("eu", "Etxe bat eta 3 $.", "X DET CCONJ NUM SYM PUNCT"),
    ],
)
def test_tag_tokens_sentence_has_expected_tags(lang, text, expected):
    assert tag_text(load_tagger(lang), text) == expected.split()


def test_tag_tokens_random_text_equals_interpreted_sentences():
    tagger, rng = load_tagger("en"), np.random.default_rng(0)
    forms = split_words("The old man's dogs have run up , and that left her Zorbing well-made plans to 3 of it")
    tokens = (rng.integers(len(forms), size=600) << ID_SHIFT | (rng.random(600) < 0.1) * SENTENCE).astype(np.uint32)
    with interpret_kernels():
        form_features = tagger.encode_forms(forms)
        sentences = np.split(tokens, np.flatnonzero(tokens & SENTENCE))
        expected = np.concatenate([tagger.tag_tokens(sentence, form_features) for sentence in sentences])
    assert np.array_equal(tagger.encode_forms(forms), form_features)
    assert np.array_equal(tagger.tag_tokens(tokens, form_features), expected)
    assert np.array_equal(pickle.loads(pickle.dumps(tagger)).tag_tokens(tokens, form_features), expected)


def test_tag_tokens_form_id_out_of_bounds_raises():
    tagger = load_tagger("en")
    with pytest.raises(IndexError, match="form_features"):
        tagger.tag_tokens(np.array([1 << ID_SHIFT], np.uint32), tagger.encode_forms(["a"]))


def test_tagger_interpreted_imports_no_slow_library():
    code = """
import sys, numpy
from idiomine.pos.tagger import load_tagger
from idiomine.runtime.jit import interpret_kernels
tagger = load_tagger("de")
tagger.create_reading_function()("Quarkhäusern")
with interpret_kernels():
    tagger.tag_tokens(numpy.zeros(30, "uint32"), tagger.encode_forms(["Haus"]))
print(*{"numba", "polars", "simplemma"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b""


@pytest.mark.parametrize("byte_count", [0, 100, 300_000])
def test_read_tagger_truncated_file_raises(tmp_path, byte_count):
    (path := tmp_path / "tagger.npz").write_bytes((MODEL_DIRECTORY / "en.npz").read_bytes()[:byte_count])
    with pytest.raises(CorruptFileError):
        read_tagger(path)


@pytest.mark.parametrize("name", ["arcs", "entries", "suffixes", "weights", "format_version"])
def test_read_tagger_invalid_array_raises(tmp_path, name):
    with np.load(MODEL_DIRECTORY / "en.npz") as archive:
        arrays = dict(archive)
    arrays[name] = arrays[name][..., :10] if arrays[name].ndim else arrays[name] + 1
    np.savez(tmp_path / "tagger.npz", **arrays)
    with pytest.raises(IdiomineError, match=r"tagger\.npz"):
        read_tagger(tmp_path / "tagger.npz")
