import pytest

from idiomine.runs.artifacts import StoredArtifacts


@pytest.fixture(scope="session")
def artifacts(sample_run):
    return StoredArtifacts(sample_run)


@pytest.fixture(scope="session")
def word_statistics(artifacts):
    return artifacts.scorer.word_statistics


@pytest.fixture(scope="session")
def phrase_statistics(artifacts):
    """A function from distinct phrases of the sample corpus to their `PhraseStatistics`."""

    def compute_statistics(texts):
        phrases = artifacts.scorer.resolve_phrases(texts)
        assert phrases.is_encoded.all()
        [statistics] = artifacts.scorer.compute_statistics(phrases, artifacts.searcher.find_by_shard(phrases))
        return statistics

    return compute_statistics
