import pickle
import random

import numpy as np
import polars as pl
import pytest

from idiomine.errors import CorruptFileError, IdiomineError
from idiomine.identification.classifier import read_classifier
from idiomine.identification.gold import read_cupt
from idiomine.identification.key_counts import count_keys
from idiomine.identification.training import train_classifier
from idiomine.identification.vector_training import build_word_vectors
from idiomine.matching.matcher import Matcher, MatchFilter
from idiomine.pos.tagger import load_tagger
from idiomine.text.normalizer import WordNormalizer

LANG = "mi"  # it has no tagger, grammar or lemmatizer
FILLERS = [f"w{first}{second}" for first in "aeiou" for second in "klmnp"]


def write_sentences(path, sentences):
    """Each sentence is a string in which the words of its one expression start with *."""
    lines = []
    for sentence in sentences:
        labels = iter(["1:VID", *["1"] * 9])
        for number, word in enumerate(sentence.split(), 1):
            lines.append("\t".join([str(number), word.lstrip("*"), *"_" * 8, next(labels) if "*" in word else "*"]))
        lines.append("")
    path.write_text("\n".join(lines) + "\n")
    return read_cupt(path)


def create_matcher(classifier):
    table = pl.DataFrame(schema={"expression": pl.String, "compositionality": pl.Float64})
    options = {"classifier": classifier, "has_open_patterns": True, "match_filter": MatchFilter(0.5)}
    return Matcher(table, WordNormalizer("lemma", LANG), **options)


def find_words(matcher, text):
    return [" ".join(text[start:end] for start, end in match.words) for match in matcher.find(text)]


@pytest.fixture(scope="module")
def sentences(tmp_path_factory):
    """*tango kupu* is an expression in either order and with a gap, but not before *rata*."""
    rng = random.Random(0)
    templates = ["{} *tango *kupu {} {}", "{} *kupu {} *tango {}", "{} tango kupu rata {}", "{} {} tango {}"]
    lines = [rng.choice(templates).format(*rng.choices(FILLERS, k=3)) for _ in range(300)]
    return write_sentences(tmp_path_factory.mktemp("gold") / "train.cupt", lines)


@pytest.fixture(scope="module")
def classifier(sentences):
    return train_classifier(sentences, LANG, None)


@pytest.fixture
def model_path(classifier, tmp_path):
    classifier.save(tmp_path / "classifier.npz")
    return tmp_path / "classifier.npz"


def test_train_classifier_learns_word_order_gaps_and_context(classifier):
    matcher = create_matcher(classifier)
    assert find_words(matcher, "hou tango kupu hou") == ["tango kupu"]
    assert find_words(matcher, "hou kupu hou tango hou") == ["kupu tango"]
    assert find_words(matcher, "hou tango kupu rata hou") == []
    assert matcher.find("hou tango kupu hou")[0].category == "verb-idiom"


def test_train_classifier_is_deterministic(sentences, model_path, tmp_path):
    train_classifier(sentences, LANG, None, load_tagger(LANG)).save(tmp_path / "second.npz")
    assert (tmp_path / "second.npz").read_bytes() == model_path.read_bytes()


def test_saved_and_pickled_classifier_give_same_matches(classifier, model_path):
    text = "hou tango kupu hou\nwak kupu wel tango"
    expected = create_matcher(classifier).find(text)
    assert len(expected) == 2
    assert pickle.loads(pickle.dumps(create_matcher(read_classifier(model_path)))).find(text) == expected


def test_train_classifier_with_few_expressions_raises(sentences):
    with pytest.raises(IdiomineError, match="at least 20 annotated expressions"):
        train_classifier(sentences[:10], LANG, None)


def test_train_classifier_without_recurring_expression_raises(tmp_path):
    unique_sentences = write_sentences(tmp_path / "train.cupt", [f"*{word}a *{word}e" for word in FILLERS])
    with pytest.raises(IdiomineError, match="nothing to learn from"):
        train_classifier(unique_sentences, LANG, None)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("seen.expressions", lambda array: array + 1000),
        ("seen.bucket_offsets", lambda array: array[:5]),
        ("key_counts.keys", lambda array: array[:-1]),
        ("sparse_weights", lambda array: array[:3]),
        ("word_vectors.word_hashes", lambda array: np.arange(9)),
        ("trees.feature_names", lambda array: array[::-1]),
    ],
)
def test_read_classifier_with_inconsistent_array_raises(model_path, name, change):
    arrays = dict(np.load(model_path))
    np.savez(model_path, **arrays | {name: change(arrays[name])})
    with pytest.raises(CorruptFileError):
        read_classifier(model_path)


@pytest.mark.parametrize("byte_count", [0, 3, 2000])
def test_read_classifier_with_truncated_file_raises(model_path, byte_count):
    model_path.write_bytes(model_path.read_bytes()[:byte_count])
    with pytest.raises(CorruptFileError):
        read_classifier(model_path)


def test_read_classifier_with_newer_format_raises(model_path):
    np.savez(model_path, **dict(np.load(model_path)) | {"format_version": np.array(2)})
    with pytest.raises(IdiomineError, match="format 2"):
        read_classifier(model_path)


def test_count_keys_equals_brute_force():
    rng = np.random.default_rng(0)
    hashes = (rng.integers(0, 9, (200, 3)) * 3 + np.arange(3)).astype(np.int32)
    annotations, labels = rng.integers(0, 3, 200), rng.random(200) < 0.3
    queries = np.vstack((hashes, [[99, 98, 97]])).astype(np.int32)
    for (row, key, annotation, label), count in np.ndenumerate(
        count_keys(hashes, annotations, labels).get_counts(queries)
    ):
        assert count == ((hashes[:, key] == queries[row, key]) & (annotations == annotation) & (labels == label)).sum()


def test_build_word_vectors_makes_words_of_one_topic_similar():
    rng = np.random.default_rng(0)
    topics = [FILLERS[start : start + 5] for start in range(0, 25, 5)]
    text = ". ".join(" ".join(rng.choice(topic, 4, replace=False)) for topic in topics * 40)
    vectors = build_word_vectors(FILLERS, rng.normal(size=(25, 40)), [text], "en", 16).vectors.astype(float)
    similarities, topic_ids = vectors[1:] @ vectors[1:].T / 100**2, np.arange(25) // 5
    is_same_topic = topic_ids[:, None] == topic_ids
    assert not vectors[0].any()
    assert similarities[is_same_topic & ~np.eye(25, dtype=bool)].mean() > similarities[~is_same_topic].mean() + 0.2
