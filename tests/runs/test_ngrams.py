import polars as pl
import pytest

import idiomine


@pytest.mark.parametrize(("memory", "workers"), [(None, 1), ("1GB", 8), ("8GB", 3)])
def test_ngrams_any_memory_limit_gives_exact_counts(tmp_path, monkeypatch, memory, workers):
    monkeypatch.setattr("idiomine.readers.segments.BLOCK_BYTES", 100)
    monkeypatch.setattr("idiomine.corpus.encoder.SHARD_BYTES", 100)
    texts = [" ".join(f"w{shard}x{index}" for index in range(9)) + " cold feet" for shard in range(50)]
    pl.DataFrame({"text": texts}).write_ndjson(tmp_path / "a.jsonl")
    table = idiomine.ngrams(tmp_path / "a.jsonl", memory=memory, workers=workers)
    assert table.select("expression", "count").rows() == [("cold feet", 50)]
