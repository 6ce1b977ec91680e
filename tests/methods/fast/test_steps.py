import shutil
import subprocess
import sys

from polars.testing import assert_frame_equal

from idiomine.io.arrays import read_parquet

MAX_OPEN_FILES = 48
MINING_SCRIPT = f"""
import resource, sys
import idiomine
from idiomine.methods.fast import context_windows, steps
from idiomine.runs.mining import get_sample_corpus

build_lexicon = steps.build_lexicon

def report_chunk_count(directory, candidates, chunk_directories):
    print(len(chunk_directories))
    build_lexicon(directory, candidates, chunk_directories)

steps.build_lexicon = report_chunk_count
context_windows._WINDOWS_PER_CHUNK = 10_000
resource.setrlimit(resource.RLIMIT_NOFILE, ({MAX_OPEN_FILES}, {MAX_OPEN_FILES}))
idiomine.mine(get_sample_corpus(), sys.argv[1], workers=2)
"""


def test_mine_more_chunks_than_file_descriptors_gives_same_lexicon(sample_run, tmp_path):
    run_directory = shutil.copytree(sample_run, tmp_path / "run", ignore=shutil.ignore_patterns("list-*"))
    (run_directory / "lexicon.parquet").unlink()
    result = subprocess.run([sys.executable, "-c", MINING_SCRIPT, run_directory], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert int(result.stdout) > MAX_OPEN_FILES
    assert_frame_equal(read_parquet(run_directory / "lexicon.parquet"), read_parquet(sample_run / "lexicon.parquet"))


def test_mine_stored_arrays_have_format_2_names(sample_run):
    names = {
        f"{path.parent.name}/{path.stem}"
        for step in ("vectors", "list")
        for path in sample_run.glob(f"steps/{step}-*/*/*.npy")
    }
    assert names == {
        *(f"profiles/{name}" for name in ("meanings", "means")),
        *(f"vectors/{name}" for name in ("sequel", "similarity", "topic")),
        *(f"list/{name}" for name in ("words", "tags", "vectors")),
        "neighbours/neighbours",
    }
