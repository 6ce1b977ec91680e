import os
import stat

import pytest

from idiomine.io.atomic import write_atomically, write_json


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o400, 0o666])
def test_write_atomically_replaced_file_keeps_its_mode(tmp_path, mode):
    (path := tmp_path / "output").write_text("old")
    path.chmod(mode)
    with write_atomically(path) as partial_path:
        assert partial_path.stat().st_mode & 0o077 == mode & 0o077
        partial_path.write_text("new")
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("new", mode)


def test_write_atomically_syncs_the_file_before_the_rename_and_the_directories_after(tmp_path, monkeypatch):
    path, calls = tmp_path / "new" / "output.json", []
    monkeypatch.setattr(os, "fsync", lambda descriptor: calls.append((os.fstat(descriptor).st_ino, path.exists())))
    write_json(path, {})
    assert calls == [(member.stat().st_ino, member != path) for member in (path, path.parent, tmp_path)]


def test_write_atomically_name_of_maximum_length_is_written(tmp_path):
    write_json(path := tmp_path / ("a" * 255), {})
    assert list(tmp_path.iterdir()) == [path]
