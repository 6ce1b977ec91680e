import random
from pathlib import Path

import numpy as np
import pytest

import idiomine
from idiomine.counting import candidates
from idiomine.counting.candidates import Candidates, open_candidates, resolve_top_count, save_candidates
from idiomine.errors import ParameterError

DOCUMENTS = [" ".join(random.Random(1).choices("abcde", [8, 5, 3, 2, 1], k=400))]


@pytest.mark.parametrize(
    ("top", "expected"),
    [(7, 7), (np.int64(7), 7), (" 1_0 ", 10), ("1,000", 200), ("10%", 20), ("0,5%", 1), ("0.1%", 1), ("100%", 200)],
)
def test_resolve_top_count_with_count_or_percentage_returns_count(top, expected):
    assert resolve_top_count(top, 200) == expected


@pytest.mark.parametrize("top", [0, "-1", "0%", "101%", "many", "nan%", "", "%", None, True, 0.5, 5.0, [5], Path("5")])
def test_resolve_top_count_with_invalid_value_raises_parameter_error(top):
    with pytest.raises(ParameterError, match="`top` must be an integer of at least 1, or a percentage") as error:
        resolve_top_count(top, 200)
    assert str(error.value).endswith(f"got {top!r}")


@pytest.mark.parametrize("top", [1, 7, 40])
@pytest.mark.parametrize("cell_batch_size", [64, 1 << 24])
def test_ranking_with_top_returns_first_rows_of_full_ranking(top, cell_batch_size, monkeypatch):
    expected = idiomine.ngrams(DOCUMENTS, min_count=1).head(top)
    monkeypatch.setattr(candidates, "_CELL_BATCH_SIZE", cell_batch_size)
    assert idiomine.ngrams(DOCUMENTS, min_count=1, top=top).equals(expected)


def test_save_candidates_writes_format_1_file_names(tmp_path):
    original = Candidates(np.array([[3, 4, -1]], np.int32), np.array([7]), np.array([0.5]))
    save_candidates(tmp_path, original)
    stored = {path.name: np.load(path).tolist() for path in tmp_path.iterdir()}
    assert stored == {"rows.npy": [[3, 4, -1]], "counts.npy": [7], "association.npy": [0.5]}
    assert all(map(np.array_equal, open_candidates(tmp_path), original, strict=True))


def test_ngrams_addresses_break_ngrams_and_clitics_are_printed_as_written():
    texts = ["@ann good morning pic.example.com/x1", "de l’eau", "devil's advocate"]
    assert set(idiomine.ngrams(texts, min_count=1)["expression"]) == {"good morning", "de l'eau", "devil's advocate"}
