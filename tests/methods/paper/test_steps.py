"""The paper method from text to lexicon, on a synthetic corpus of four topics and one idiom."""

import json
from collections import Counter
from dataclasses import asdict, replace

import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import cosine

import idiomine
from idiomine.methods.paper import model, steps

STOP_WORDS = ["the", "and", *(f"stop{index}" for index in range(48))]
TOPICS = {  # the words and phrases that each topic has besides its generated words
    "color": (["red"], []),
    "craft": (["tape", "sticky"], ["sticky tape", "the sticky tape", "sticky tape and"]),
    "office": ([], ["red tape"]),
    "sport": ([], []),
}


@pytest.fixture(scope="module")
def sentences():
    rng, sentences = np.random.default_rng(0), []
    for topic, (extra_words, phrases) in TOPICS.items():
        words = [*extra_words, *extra_words, *(f"{topic}{index}" for index in range(120))]
        for _ in range(2200):
            sentence = [*rng.choice(words, 5), *rng.choice(STOP_WORDS, 5)]
            if phrases and rng.random() < 0.04 * len(phrases):
                sentence.append(rng.choice(phrases))
            sentences.append(" ".join(rng.permutation(sentence)))
    return rng.permutation(sentences).tolist()


@pytest.fixture(scope="module")
def corpus_path(sentences, tmp_path_factory):
    path = tmp_path_factory.mktemp("paper") / "corpus.txt"
    path.write_text(".\n".join(sentences))
    return path


@pytest.fixture(scope="module")
def run(corpus_path):
    return mine_corpus(corpus_path, corpus_path.parent / "run")


def mine_corpus(inputs, output_directory):
    """The default subsampling would remove almost all of a corpus this small."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(model, "SETTINGS", replace(model.SETTINGS, dimensions=100, negatives=5, subsample=1e-3))
        return idiomine.mine(inputs, output_directory, lang="en", method="paper", workers=1)


def read_lexicon(run):
    return pl.read_parquet(run.path / "lexicon.parquet")


def test_candidates_are_ngrams_with_count_of_at_least_20(run, sentences):
    counts = Counter(
        " ".join(words[start : start + length])
        for words in map(str.split, sentences)
        for length in (2, 3)
        for start in range(len(words) - length + 1)
    )
    expected = {ngram: count for ngram, count in counts.items() if count >= 20}
    assert dict(read_lexicon(run).select("expression", "count").rows()) == expected


def test_lexicon_ranks_idiom_first_and_flags_filtered_candidates(run):
    rows = read_lexicon(run).rows_by_key("expression", named=True, unique=True)
    assert next(iter(rows)) == "red tape"
    assert rows["red tape"]["compositionality"] + 0.4 < rows["sticky tape"]["compositionality"]
    assert rows["sticky tape and"]["flag"] == "conjunction at an edge"
    assert {rows[name]["flag"] for name in ("sticky tape", "the sticky tape")} == {None, "nested duplicate"}
    cosines = [word["cosine"] for word in rows["the sticky tape"]["word_scores"]]
    assert cosines[0] is None
    assert rows["the sticky tape"]["compositionality"] == pytest.approx(np.mean(cosines[1:]))
    assert all(row["flag"] for row in rows.values() if row["compositionality"] is None)


def test_score_of_unlisted_phrase_is_null(run):
    scores = run.score(["red tape", "Red Tape", "tape red"])["compositionality"]
    assert scores.to_list() == [read_lexicon(run)["compositionality"][0], None, None]


def test_exported_vectors_of_all_batches_share_one_space(run, tmp_path):
    run.export_vectors(tmp_path / "vectors.txt")
    rows = map(str.split, (tmp_path / "vectors.txt").read_text().splitlines()[1:])
    vectors = {key: np.array(values, float) for key, *values in rows}
    idiom_vector = vectors.pop("red_tape")
    assert min(vectors, key=lambda key: cosine(vectors[key], idiom_vector)).startswith("office")
    for key in ("sticky_tape", "the_sticky_tape", "sticky_tape_and"):
        assert cosine(vectors[key], vectors["craft0"]) + 0.4 < cosine(vectors[key], vectors["sport0"])


def test_step_manifest_has_format_1_key_for_every_cbow_setting(run):
    manifest = json.loads((run.path / "steps" / run.info["steps"]["paper"] / "step.json").read_text())
    cbow_keys = ["dimensions", "window", "subsample", "negatives", "epochs", "learning_rate"]
    assert set(manifest) == {"candidates", "seed", "min_count", *cbow_keys, "version", "dependencies", "checksums"}
    assert [manifest[key] for key in cbow_keys] == [100, 5, 1e-3, 5, 5, 0.05]
    assert len(asdict(model.SETTINGS)) == len(cbow_keys)


def test_mine_after_interruption_resumes_at_next_batch(run, corpus_path, tmp_path, monkeypatch):
    train_cbow, calls = steps.train_cbow, []

    def interrupt_second_call(shard_loaders, counts, *arguments):
        calls.append(counts.tobytes())
        if len(calls) == 2:
            raise KeyboardInterrupt
        return train_cbow(shard_loaders, counts, *arguments)

    monkeypatch.setattr(steps, "train_cbow", interrupt_second_call)
    with pytest.raises(KeyboardInterrupt):
        mine_corpus(corpus_path, tmp_path / "run")
    assert read_lexicon(mine_corpus(corpus_path, tmp_path / "run")).equals(read_lexicon(run))
    assert calls.count(calls[0]) == 1


def test_mine_command_with_overlapping_candidates_reports_discarded_share(cli, tmp_path):
    """Seven words in random order give more overlapping candidates than fit in ten batches."""
    rng = np.random.default_rng(0)
    lines = [*rng.choice(STOP_WORDS[:7], (3000, 10)), *rng.choice(STOP_WORDS[7:], (3000, 10))]
    lines += [["red", "tape"], ["red"], ["tape"]] * 30
    (tmp_path / "corpus.txt").write_text(".\n".join(map(" ".join, lines)))
    result = cli(
        "mine",
        tmp_path / "corpus.txt",
        "-o",
        tmp_path / "run",
        "--method",
        "paper",
        "--lang",
        "en",
        "--keep-duplicates",
    )
    run = idiomine.Run(tmp_path / "run")
    discarded_share = read_lexicon(run)["flag"].eq_missing("fitted no batch").mean()
    assert discarded_share > 0
    assert run.info["discarded"] == pytest.approx(discarded_share)
    assert f"{discarded_share:.1%} of {read_lexicon(run).height:,} candidates fitted no batch" in result.stderr
    assert "For a small corpus, use --method fast." in result.stderr
    assert [line.split("\t")[0] for line in cli("list", run.path).stdout.splitlines()] == ["expression", "red tape"]


def test_mine_with_only_stop_words_raises_error(tmp_path):
    lines = np.random.default_rng(0).choice(STOP_WORDS, (6000, 10))
    with pytest.raises(idiomine.IdiomineError, match="too small to score.*lower `min_count`"):
        mine_corpus([" ".join(line) + "." for line in lines], tmp_path / "run")
