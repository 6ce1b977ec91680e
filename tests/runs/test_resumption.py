"""`mine` after a kill, a full disk, changed settings and rejected inputs."""

import shutil
import subprocess
import sys
import time
from functools import partial

import polars as pl
import pytest

import idiomine
from idiomine import IdiomineError
from idiomine.execution.step_cache import open_step_cache

SETTINGS = {"lang": "en", "workers": 1, "seed": 1}


@pytest.fixture(scope="module")
def reference_run(speech_directory, tmp_path_factory):
    """The directory of an uninterrupted run."""
    return idiomine.mine(speech_directory, tmp_path_factory.mktemp("run"), **SETTINGS).path


def build_mine_command(speech_directory, run_directory):
    options = [f"--{name}={value}" for name, value in SETTINGS.items()]
    return [sys.executable, "-m", "idiomine", "mine", str(speech_directory), "-o", str(run_directory), *options]


def read_lexicon(run_directory):
    return pl.read_parquet(run_directory / "lexicon.parquet")


def get_step_timestamps(run_directory):
    return {step.name: (step / "step.json").stat().st_mtime_ns for step in (run_directory / "steps").iterdir()}


def test_mine_killed_run_resumes_and_keeps_its_claim(speech_directory, reference_run, tmp_path):
    for trigger_pattern in ["corpus-*/scratch", "3-grams-*/scratch", "list-*/scratch/sample-0"]:
        with subprocess.Popen(build_mine_command(speech_directory, tmp_path), stderr=subprocess.DEVNULL) as process:
            while not any(tmp_path.glob(f"steps/{trigger_pattern}")):
                assert process.poll() is None
                time.sleep(0.002)
            process.kill()
    with pytest.raises(IdiomineError, match="`force=True`"):
        idiomine.mine(["Another corpus."], tmp_path)
    idiomine.mine(speech_directory, tmp_path, **SETTINGS)
    assert read_lexicon(tmp_path).equals(read_lexicon(reference_run))
    assert not [*tmp_path.rglob(".partial-*"), *tmp_path.rglob("scratch")]


def test_mine_after_full_disk_resumes(speech_directory, reference_run, tmp_path):
    resource = pytest.importorskip("resource")
    token_bytes = next(reference_run.glob("steps/corpus-*/shards/*/tokens.npy")).stat().st_size
    for max_file_bytes in (10_000, token_bytes - 8, token_bytes + 8):  # np.save does not report the loss of 8 bytes
        limit_file_size = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (max_file_bytes, max_file_bytes))
        command = build_mine_command(speech_directory, tmp_path)
        result = subprocess.run(command, preexec_fn=limit_file_size, capture_output=True, text=True)
        assert result.returncode == 1
        assert "no space left on the disk" in result.stderr.splitlines()[-1]
    idiomine.mine(speech_directory, tmp_path, **SETTINGS)
    assert read_lexicon(tmp_path).equals(read_lexicon(reference_run))


def test_mine_change_rebuilds_only_dependent_steps(speech_directory, reference_run, tmp_path):
    run_directory = shutil.copytree(reference_run, tmp_path / "run")
    corpus_copy = shutil.copytree(speech_directory, tmp_path / "text")
    (run_directory / "marks.tsv").write_text("expression\tmark\n")

    def find_rebuilt_steps(**changes):
        old_timestamps = get_step_timestamps(run_directory)
        idiomine.mine(corpus_copy, run_directory, **SETTINGS | changes)
        return {
            name.rpartition("-")[0] for name, _ in get_step_timestamps(run_directory).items() - old_timestamps.items()
        }

    assert find_rebuilt_steps() == set()
    assert find_rebuilt_steps(measure="pmi") == {"candidates", "list"}
    assert find_rebuilt_steps(measure="pmi", seed=2) == {"vectors", "list"}
    with next(corpus_copy.iterdir()).open("a") as file:
        file.write("\n\n" + "Purple walrus. " * 9)
    with pytest.raises(IdiomineError, match="`force=True`"):
        find_rebuilt_steps()
    assert len(find_rebuilt_steps(force=True)) == len(get_step_timestamps(run_directory))
    assert read_lexicon(run_directory).filter(pl.col("expression").str.to_lowercase() == "purple walrus")[
        "count"
    ].to_list() == [9]
    assert (run_directory / "marks.tsv").read_text() == "expression\tmark\n"


def test_mine_rejected_inputs_release_the_directory(tmp_path):
    (tmp_path / "truncated.txt.gz").write_bytes(b"\x1f\x8b\x08")
    with pytest.raises(IdiomineError, match="corrupt or truncated"):
        idiomine.mine(tmp_path / "truncated.txt.gz", tmp_path / "run", lang="en")
    for text in ("Too little text.", "Still too little."):
        with pytest.raises(IdiomineError, match="too small"):
            idiomine.mine([text], tmp_path / "run", lang="en")


def test_mine_locked_directory_is_rejected(cli, speech_directory, tmp_path):
    with open_step_cache(tmp_path):
        assert "another idiomine process" in cli("mine", speech_directory, "-o", tmp_path, ok=False).stderr
