"""Counts and candidates in real text, under each setting of `mine`."""

import math
import shutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import idiomine
from idiomine.corpus import encoder
from idiomine.counting import sorted_counts
from idiomine.counting.association import LOWER_IS_STRONGER, MEASURES
from idiomine.counting.pattern_candidates import open_pattern_candidates, save_pattern_candidates
from idiomine.methods.fast import context_windows
from idiomine.runs.artifacts import CANDIDATES_DIRECTORY, CANDIDATES_STEP, PROPOSALS_STEP

SETTINGS = {"lang": "en", "workers": 1, "keep_duplicates": True}


@pytest.fixture(scope="module")
def run(speech_directory, tmp_path_factory):
    return idiomine.mine(speech_directory, tmp_path_factory.mktemp("settings") / "run", **SETTINGS)


@pytest.fixture
def mine_copy(run, speech_directory, tmp_path):
    """A function that mines a copy of `run` again with other settings, which reuses its tags and vectors."""
    directory = shutil.copytree(run.path, tmp_path / "run")
    return lambda **settings: idiomine.mine(speech_directory, directory, **SETTINGS | settings)


def get_counts(run):
    return dict(run.lexicon.full_table.select("pattern", "count").rows())


def load_candidates(run, directory=None):
    directory = directory or run._artifacts.get_step_directory(CANDIDATES_STEP) / CANDIDATES_DIRECTORY
    candidates = open_pattern_candidates(directory)
    patterns = candidates.phrases.format_patterns(run._artifacts.words)
    return pl.DataFrame({"pattern": patterns, "count": candidates.counts, "association": candidates.association})


def test_mine_counts_equal_those_of_every_query(run, speech_directory, count_checker):
    assert run.lexicon.full_table.height > 1000
    count_checker(run, speech_directory)


def test_mine_any_shards_workers_and_memory_give_equal_counts(run, speech_directory, tmp_path, monkeypatch):
    monkeypatch.setattr(encoder, "SHARD_BYTES", 1)
    monkeypatch.setattr(sorted_counts, "_SAMPLING_INTERVAL", 10)
    monkeypatch.setattr(sorted_counts, "_KEYS_PER_RANGE", 5000)
    monkeypatch.setattr(context_windows, "_WINDOWS_PER_CHUNK", 5000)
    sharded_run = idiomine.mine(speech_directory, tmp_path, **SETTINGS | {"workers": 3, "memory": "8GB"})
    assert len(sharded_run._artifacts.corpus.shard_indices) == 14
    actual, expected = (
        item.lexicon.full_table.select("pattern", "count", "documents", "association", pl.col("variants").list.sort())
        for item in (sharded_run, run)
    )
    assert_frame_equal(actual.sort("pattern"), expected.sort("pattern"))
    assert sharded_run.concordance("come together").equals(run.concordance("come together"))


def test_mine_top_keeps_strongest_and_most_frequent_candidates(run, mine_copy):
    all_candidates, top_run = load_candidates(run), mine_copy(top=100)
    patterns = set(load_candidates(top_run)["pattern"])
    assert len(patterns) == 100
    assert set(all_candidates["pattern"].head(85)) | set(all_candidates.top_k(5, by="count")["pattern"]) <= patterns
    assert get_counts(top_run).items() <= get_counts(run).items()

    # `compare` counts the expressions that `top_run` lacks in its corpus.
    table = idiomine.compare(run, top_run, all=True)
    assert table.height > 1000
    assert table["count_a"].to_list() == table["count_b"].to_list() == run.score(table["expression"])["count"].to_list()

    assert load_candidates(mine_copy(top="2%")).height == math.ceil(0.02 * all_candidates.height)
    assert mine_copy(top=1).lexicon.full_table["pattern"].to_list() == [all_candidates["pattern"][0]]


@pytest.mark.parametrize("measure", MEASURES)
def test_every_measure_ranks_the_same_verbal_and_other_candidates(run, tmp_path, measure):
    """Scoring does not depend on the measure, so only the ranking is repeated."""
    artifacts = run._artifacts
    proposals_step = artifacts.get_step_directory(PROPOSALS_STEP)
    save_pattern_candidates(tmp_path / "ranked", artifacts.tagged, artifacts.ngrams, proposals_step, measure, 5, "100%")
    candidates = load_candidates(run, tmp_path / "ranked")
    assert set(candidates["pattern"]) == set(load_candidates(run)["pattern"])
    assert set(candidates["pattern"].str.contains(r"^\w+/VERB ")) == {False, True}
    assert candidates["association"].is_finite().all()
    assert candidates["association"].is_sorted(descending=measure not in LOWER_IS_STRONGER)


def test_mine_higher_min_count_gives_a_subset_of_the_counts(run, mine_copy):
    counts = get_counts(mine_copy(min_count=30, measure="log-likelihood"))
    assert counts.items() <= get_counts(run).items()
    assert min(counts.values()) == 30


def test_mine_length_counts_fixed_words_up_to_5(run):
    table = run.lexicon.full_table
    assert set(table["length"]) == {2, 3, 4, 5}
    assert (table["length"] == table["pattern"].str.count_matches("/[A-Z]|<reflexive>")).all()


def test_mine_max_length_2_gives_equal_counts_of_pairs(run, mine_copy):
    pair_run = mine_copy(max_length=2)
    table = pair_run.lexicon.full_table
    assert set(table["length"]) == {2}
    assert {"verb-particle", "light-verb", "nominal"} <= set(table["category"])
    phrases = run._artifacts.scorer.encode_rows(table)
    assert run._artifacts.searcher.count_occurrences(phrases).tolist() == table["count"].to_list()
    phrases = ["the state of the union", "make a difference", "take care of"]
    assert pair_run.score(phrases)["count"].to_list() == run.score(phrases)["count"].to_list()


def test_mine_min_count_1_lists_and_scores_single_occurrences(mine_copy, speech_directory, count_checker):
    run = mine_copy(min_count=1, measure="pmi", top=2000)
    rows = run.lexicon.full_table.filter(count=1)
    assert rows.height > 1000
    assert not any(rows[name].is_nan().any() for name in ("compositionality", "unithood", "confidence", "log_dice"))
    count_checker(run, speech_directory)


def test_mine_min_count_above_every_count_names_the_cause(mine_copy):
    with pytest.raises(idiomine.IdiomineError, match="no expression occurs 10000 times"):
        mine_copy(min_count=10_000)
