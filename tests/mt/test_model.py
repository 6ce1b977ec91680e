import json
import shutil

import numpy as np
import pytest

from idiomine import IdiomineError, mt


@pytest.mark.parametrize(
    ("corrupt_model", "expected_message"),
    [
        (lambda directory: (directory / "model.json").write_text('{"format": 99}'), "format 99"),
        (lambda directory: (directory / "model.json").unlink(), "is corrupt"),
        (lambda directory: (directory / "model.json").write_text('{"form'), "is corrupt"),
        (lambda directory: (directory / "expressions.parquet").write_bytes(b""), "is corrupt"),
        (lambda directory: np.save(directory / "order.npy", np.load(directory / "order.npy") * 0), "is corrupt"),
        (shutil.rmtree, "not a translation model"),
        (lambda directory: (directory / "order.npy").write_bytes(b""), "is corrupt"),
        (lambda directory: (directory / "translations.parquet").write_bytes(b"PAR1"), "is corrupt"),
        (lambda directory: np.save(directory / "network_outputs.npy", np.zeros((3, 2))), "is corrupt"),
        (lambda directory: np.save(directory / "order.npy", np.array([{}])), "is corrupt"),  # a pickle
    ],
)
def test_load_corrupt_model_raises(model_directory, tmp_path, corrupt_model, expected_message):
    corrupt_model(directory := shutil.copytree(model_directory, tmp_path / "model"))
    with pytest.raises(IdiomineError, match=expected_message):
        mt.Model.load(directory)


def test_save_loaded_model_writes_equal_files(model_directory, tmp_path):
    model = mt.Model.load(str(model_directory))
    model.save(str(tmp_path / "copy"))
    assert sorted(path.name for path in (tmp_path / "copy").iterdir()) == [
        "casing.parquet", "class_model.npy", "composite_maxent.npy", "expressions.parquet", "maxent.npy", "model.json",
        "network_inputs.npy", "network_outputs.npy", "order.npy", "translations.parquet", "word_model.npy",
    ]  # fmt: skip
    for path in (*model_directory.glob("*.npy"), model_directory / "model.json"):
        assert (tmp_path / "copy" / path.name).read_bytes() == path.read_bytes()
    assert json.loads((model_directory / "model.json").read_bytes())["signature"] == model.signature
    with pytest.raises(IdiomineError, match="force=True"):
        model.save(tmp_path / "copy")
    model.save(tmp_path / "copy", force=True)


def test_save_model_of_private_files_is_private(model_directory, tmp_path):
    (directory := shutil.copytree(model_directory, tmp_path / "model")).chmod(0o700)
    mt.Model.load(directory).save(tmp_path / "copy")
    assert (tmp_path / "copy").stat().st_mode & 0o077 == 0
