import io
import random
import zipfile

import pytest
import xlsxwriter

from idiomine.errors import IdiomineError
from idiomine.io.workbook_reader import read_worksheets

COMPOUND_FILE_HEADER = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(504)


def build_workbook(cells):
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet()
        for row_index, column_index, value in cells:
            sheet.write(row_index, column_index, value)
    return file.getvalue()


def replace_members(content, transform):
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(file := io.BytesIO(), "w") as target:
        for name in source.namelist():
            target.writestr(name, transform(name, source.read(name)), zipfile.ZIP_DEFLATED)
    return file.getvalue()


def build_archive(name, content):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return file.getvalue()


def test_read_worksheets_keeps_positions_and_precision(workbook_factory):
    path = workbook_factory({"Empty": [[" "]], "Data": [[], [None, " a ", None, 1.25e-12], [], [None, "007", None, 3]]})
    [worksheet] = read_worksheets(path)
    assert worksheet.cells.to_dict(as_series=False) == {"B": ["a", "007"], "D": ["1.25e-12", "3"]}
    assert (worksheet.name, worksheet.row_numbers.to_list()) == ("Data", [2, 4])


@pytest.mark.parametrize(
    ("build_content", "message"),
    [
        (lambda: COMPOUND_FILE_HEADER + "EncryptedPackage".encode("utf-16-le"), "password"),
        (lambda: COMPOUND_FILE_HEADER, r"\.xls"),
        (lambda: b"", "corrupt"),
        (lambda: b"expression\nred tape\n", "not an XLSX workbook"),
        (lambda: build_archive("word/document.xml", "<a/>"), "not an XLSX workbook"),
        (lambda: build_workbook([(0, 0, "a")])[:-30], "corrupt"),
        (lambda: build_archive("xl/workbook.xml", bytes(40 << 20)), "zip bomb"),
        (lambda: build_workbook([(0, 0, "a"), (1_048_575, 16_383, "b")]), "1,048,576 rows and 16,384 columns"),
        (lambda: build_workbook((index, 0, "a" * 32_000) for index in range(35_000)), "zip bomb"),
    ],
    ids=range(9),
)
def test_read_worksheets_unreadable_file_raises_with_cause(tmp_path, build_content, message):
    (tmp_path / "a.xlsx").write_bytes(build_content())
    with pytest.raises(IdiomineError, match=f"a.xlsx .*{message}"):
        read_worksheets(tmp_path / "a.xlsx")


def test_read_worksheets_randomly_corrupted_markup_raises_only_idiomine_error(tmp_path):
    rng, content = random.Random(0), build_workbook([(0, 0, "red tape"), (1, 1, 2.5), (2, 0, "by far")])

    def corrupt_member(name, markup):
        index = rng.randrange(len(markup))
        is_selected = rng.random() < (0.7 if "sheet1" in name else 0.1)
        return markup[:index] + rng.choice([b"9", b"<", b""]) + markup[index + 3 :] if is_selected else markup

    error_count = 0
    for _ in range(60):
        (tmp_path / "a.xlsx").write_bytes(replace_members(content, corrupt_member))
        try:
            read_worksheets(tmp_path / "a.xlsx")
        except IdiomineError:
            error_count += 1
    assert error_count
