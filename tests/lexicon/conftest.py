"""Fixtures for the tests of lexicons. The tests of the packages that use lexicons import them from here."""

import json

import polars as pl
import pytest

COLUMNS = ["expression", "count", "compositionality", "flag", "variants"]
ROWS = [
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
PATTERN_COLUMNS = ["expression", "compositionality", "category", "pattern", "in_dictionary", "length", "flag"]
PATTERN_ROWS = [
    ("red tape", 0.01, "nominal", "red/ADJ tape/NOUN", True, 2, None),
    ("other hand", 0.02, "nominal", "other/ADJ hand/NOUN", False, 2, None),
    ("take something into account", 0.1, "verb-idiom", "take/VERB <object> into/ADP account/NOUN", True, 3, None),
    ("give up", 0.2, "verb-particle", "give/VERB up/PARTICLE", True, 2, None),
    ("on the other hand", 0.3, "modifier", "on/ADP the/DET other/ADJ hand/NOUN", True, 4, None),
    ("make a decision", 0.6, "light-verb", "make/VERB <determiner> decision/NOUN", False, 2, None),
    ("New York", 0.7, "name", "new/PROPN york/PROPN", False, 2, "name"),
    ("of the", 0.9, "connective", "of/ADP the/DET", False, 2, "fragment"),
]
GERMAN_ROWS = [("stattfinden", 0.1, "verb-particle", "finden/VERB statt/PREFIX", True, 2, None)]


@pytest.fixture(scope="session")
def run_factory(tmp_path_factory):
    """Creates a run directory with only the files that a lexicon needs, and a default threshold of 0.3."""

    def create_run(method):
        directory = tmp_path_factory.mktemp(method)
        rows = [(*row[:4], [{"text": text, "count": 3} for text in row[4]]) for row in ROWS]
        table = pl.DataFrame(rows, COLUMNS, orient="row")
        table.with_columns(pl.col("compositionality").cast(pl.Float32)).write_parquet(directory / "lexicon.parquet")
        (directory / "run.json").write_text(json.dumps({"format": 1, "lang": "en", "method": method, "threshold": 0.3}))
        return directory

    return create_run


@pytest.fixture(scope="session")
def run_directory(run_factory):
    return run_factory("fast")


def write_pattern_run(directory, rows=PATTERN_ROWS, lang="en"):
    table = pl.DataFrame(rows, PATTERN_COLUMNS, orient="row").cast({"flag": pl.String})
    variants = pl.concat_list(pl.struct(text=pl.lit("not … matched"), count=pl.lit(5, pl.Int64)))
    table.with_columns(count=5, variants=variants).write_parquet(directory / "lexicon.parquet")
    (directory / "run.json").write_text(json.dumps({"format": 2, "lang": lang, "method": "fast", "threshold": 1}))
    return directory


@pytest.fixture(scope="session")
def pattern_run(tmp_path_factory):
    """A run whose rows have patterns."""
    return write_pattern_run(tmp_path_factory.mktemp("patterns"))


@pytest.fixture(scope="session")
def german_run(tmp_path_factory):
    return write_pattern_run(tmp_path_factory.mktemp("german"), GERMAN_ROWS, "de")


@pytest.fixture
def marks_path(run_factory):
    """The marks file of a new run. The test must leave it unchanged."""
    path, content = run_factory("fast") / "marks.tsv", "expression\tmark\tnote\nred tape\taccept\t\n"
    path.write_text(content)
    yield path
    assert path.read_text() == content


@pytest.fixture
def file_factory(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file
