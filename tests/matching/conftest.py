import json

import polars as pl
import pytest

ROWS = [
    # expression, count, compositionality, flag, variants
    ("red tape", 40, 0.01, None, ["red tape", "Red Tape"]),
    ("and then", 900, 0.02, "edge", ["and then"]),
    ("kick the bucket", 7, 0.05, None, ["kick the bucket", "kicked the bucket"]),
    ("lose his temper", 12, 0.1, None, ["lose his temper", "lost my temper"]),
    ("set foot in", 25, 0.15, None, ["set foot in"]),
    ("give up", 300, 0.2, None, ["give up", "gave it up"]),
    ("tape measure", 15, 0.4, None, ["tape measure"]),
    ("olive oil", 80, 0.9, None, ["olive oil"]),
    ("rare thing", 5, None, None, ["rare thing"]),
]


@pytest.fixture(scope="session")
def make_run(tmp_path_factory):
    """A run directory with just what a lexicon needs, and a default threshold of 0.3."""

    def make(method):
        directory = tmp_path_factory.mktemp(method)
        rows = [(*row[:4], [{"text": text, "count": 3} for text in row[4]]) for row in ROWS]
        table = pl.DataFrame(rows, ["expression", "count", "compositionality", "flag", "variants"], orient="row")
        table.with_columns(pl.col("compositionality").cast(pl.Float32)).write_parquet(directory / "lexicon.parquet")
        (directory / "run.json").write_text(json.dumps({"format": 1, "lang": "en", "method": method, "threshold": 0.3}))
        return directory

    return make


@pytest.fixture(scope="session")
def run(make_run):
    return make_run("fast")


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write_file
