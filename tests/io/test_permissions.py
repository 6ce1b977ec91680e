import stat
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

import idiomine
from idiomine.io.permissions import restrict_permissions


@pytest.fixture
def public_directory():
    """Unlike `tmp_path`, every user can reach it."""
    with TemporaryDirectory(dir="/tmp") as directory:
        Path(directory).chmod(0o755)
        yield Path(directory)


@pytest.fixture
def source(public_directory):
    (public_directory / "corpus").mkdir()
    (path := public_directory / "corpus" / "text.txt").write_text("They cut the red tape.")
    return path


@pytest.mark.parametrize(
    ("directory_mode", "file_mode", "expected_mode"),
    [(0o755, 0o644, 0o775), (0o755, 0o640, 0o770), (0o755, 0o600, 0o700), (0o700, 0o644, 0o700), (0o750, 0o644, 0o770)],
)
def test_restrict_permissions_removes_those_who_cannot_read_the_source(
    public_directory, source, directory_mode, file_mode, expected_mode
):
    source.parent.chmod(directory_mode)
    source.chmod(file_mode)
    (link := public_directory / "link").symlink_to(source)
    (output := public_directory / "output").mkdir()
    output.chmod(0o775)
    restrict_permissions(output, [link, None, public_directory / "missing"])
    assert stat.S_IMODE(output.stat().st_mode) == expected_mode


@pytest.mark.parametrize("mode", [0o600, 0o644])
def test_mine_and_extract_output_is_as_private_as_the_input(cli, public_directory, source, mode):
    source.parent.chmod(0o755)
    source.chmod(mode)
    (run_directory := public_directory / "run").mkdir()
    run_directory.chmod(0o755)
    with pytest.raises(idiomine.IdiomineError, match="too small"):
        idiomine.mine(source.parent, run_directory, lang="en")
    cli("extract", source.parent, "-o", output := public_directory / "text.txt", umask=0o022)
    assert [path.stat().st_mode & 0o044 for path in (run_directory, output)] == [mode & 0o044] * 2
