import gzip
import random
import stat
import tarfile
import zipfile

import pytest

from idiomine.errors import CorruptFileError, IdiomineError
from idiomine.readers import archives
from idiomine.readers.inputs import partition_inputs
from idiomine.readers.source import ReadOptions

MODES = ["zip", "tar", "tar:gz", "tar:bz2", "tar:xz", "tar:zst"]


@pytest.mark.parametrize("mode", MODES)
def test_archive_of_any_name_reads_like_its_directory(file_factory, archive_factory, block_reader, mode):
    members = {
        "c/b.txt.gz": gzip.compress(b"cold feet"),
        "c/a/z.html": "<p>red <b>tape</b></p>",
        "c/inner.zip": archive_factory({"x.tgz": archive_factory({"é.txt": "thin ice"}, "tar:gz")}),
        "c/.hidden/a.txt": "hidden",
        "__MACOSX/c/._b.txt": b"\0\5\x16\7",
        "c/cover.png": b"\x89PNG\r\n",
        "c/empty.txt": "",
        "c/matches.tsv": "expression\tcount\nred tape\t2\n",
        "c/run/run.json": "{}",
        "c/run/lexicon.parquet": b"\0",
        "c/run/steps/corpus-0123456789ab/tokens.npy": b"\0",
    }
    path = file_factory("corpus.dat", archive_factory(members, mode))
    assert [(block.source.removeprefix(str(path)), block.text) for block in block_reader([path, path])] == [
        ("/c/a/z.html", b"red tape"),
        ("/c/b.txt.gz", b"cold feet"),
        ("/c/inner.zip/x.tgz/é.txt", b"thin ice"),
    ]


@pytest.mark.parametrize("mode", ["zip", "tar"])
def test_archive_member_names_never_become_paths(tmp_path, file_factory, archive_factory, text_reader, mode):
    path = file_factory("a", archive_factory({"../up.txt": "red tape", f"{tmp_path}/absolute.txt": "cold feet"}, mode))
    assert sorted(text_reader(path).split("\n\n")) == ["cold feet", "red tape"]
    assert sorted(child.name for child in tmp_path.iterdir()) == [".spool", "a"]
    assert all(child.name.startswith("tmp") for child in (tmp_path / ".spool").iterdir())


def test_archive_links_are_skipped(tmp_path, file_factory, text_reader, caplog):
    target = file_factory("outside.txt", "outside")
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        for link_type in (tarfile.SYMTYPE, tarfile.LNKTYPE):
            info = tarfile.TarInfo("link.txt")
            info.type, info.linkname = link_type, str(target)
            archive.addfile(info)
        archive.add(file_factory("a.txt", "red tape"), "a.txt")
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        info = zipfile.ZipInfo("link.txt")
        info.external_attr = stat.S_IFLNK << 16
        archive.writestr(info, str(target))
        archive.writestr("a.txt", "cold feet")
    assert text_reader([tmp_path / "a.tar", tmp_path / "a.zip"]) == "red tape\n\ncold feet"


@pytest.mark.parametrize("mode", ["zip", "tar", "tar:gz"])
def test_archive_truncated_anywhere_raises(file_factory, archive_factory, text_reader, mode):
    rng = random.Random(0)
    content = archive_factory({f"{index}.txt": rng.randbytes(200).hex() for index in range(3)}, mode)
    sizes = range(256, 3 * 1024 + 1, 256) if mode == "tar" else range(10, len(content), 41)
    for size in sizes:
        with pytest.raises(CorruptFileError, match="corrupt or truncated"):
            text_reader(file_factory("a.zip" if mode == "zip" else "a.tar", content[:size]))


def test_archive_with_corrupt_member_raises(file_factory, archive_factory, text_reader):
    content = bytearray(archive_factory({"a.txt": "red tape " * 50}))
    content[40] ^= 0x55
    with pytest.raises(CorruptFileError):
        text_reader(file_factory("a.zip", content))


def test_archive_encrypted_raises(file_factory, archive_factory, text_reader):
    content = bytearray(archive_factory({"a.txt": "red tape"}))
    content[content.index(b"PK\1\2") + 8] |= 1
    with pytest.raises(IdiomineError, match="a.zip is encrypted"):
        text_reader(file_factory("a.zip", content))


@pytest.mark.parametrize("mode", ["zip", "tar", "tar:gz"])
@pytest.mark.parametrize(("members", "message"), [({}, "no text files"), ({"a.txt": ""}, "only empty files")])
def test_archive_without_text_raises(file_factory, archive_factory, text_reader, mode, members, message):
    with pytest.raises(IdiomineError, match=message):
        text_reader(file_factory("a.tar", archive_factory(members, mode)))


@pytest.mark.parametrize("mode", ["zip", "tar:gz"])
def test_archive_over_a_limit_raises(file_factory, archive_factory, text_reader, monkeypatch, mode):
    monkeypatch.setattr(archives, "MIN_BYTES_FOR_RATIO_CHECK", 1 << 20)
    monkeypatch.setattr(archives, "MAX_MEMBER_COUNT", 20)
    large = archive_factory({"a.txt": "red tape " * 80_000}, mode)
    assert text_reader(file_factory("a", large)).startswith("red tape")
    with pytest.raises(IdiomineError, match="expands to over 1 MB"):
        text_reader(file_factory("a", archive_factory({"1": large, "2": large}, mode)))
    with pytest.raises(IdiomineError, match="over 20 members"):
        text_reader(file_factory("a", archive_factory({f"{index}.txt": "x" for index in range(21)}, mode)))
    content = b"red tape"
    for _ in range(archives.MAX_NESTING_DEPTH):
        content = archive_factory({"inner": content}, mode)
    assert text_reader(file_factory("a", content)) == "red tape"
    with pytest.raises(IdiomineError, match="nested over 5 levels"):
        text_reader(file_factory("a", archive_factory({"inner": content}, mode)))


def test_archive_fingerprint_depends_on_members_only(tmp_path, file_factory, archive_factory):
    def compute_fingerprint(text):
        path = file_factory("a.zip", archive_factory({"a.txt": text}))
        return partition_inputs(path, ReadOptions(), tmp_path / "spool")[0].fingerprint

    assert compute_fingerprint("red tape") == compute_fingerprint("red tape") != compute_fingerprint("red tide")
