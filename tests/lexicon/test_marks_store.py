import os
import random
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

import idiomine
from idiomine.errors import IdiomineError
from idiomine.lexicon import marks_store
from idiomine.lexicon.marks import read_marks
from idiomine.lexicon.marks_cells import group_cells, join_items, normalize_whitespace, split_items
from idiomine.lexicon.marks_sheet import MarkSheet
from idiomine.lexicon.marks_store import MarkStore, rename_marks

cell_texts = (st.text("a é\"'=\t\n\\;,|-#\0", max_size=12) | st.text("1'-/ $", max_size=4)).map(normalize_whitespace)


@pytest.fixture(autouse=True, scope="module")
def disable_settle_delay():
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(marks_store, "_SETTLE_SECONDS", 0)
        yield


@pytest.fixture
def store(tmp_path):
    return MarkStore(tmp_path)


def set_cells(store, expression, client="", action_id="", **values):
    updates = {(expression, column): value for column, value in values.items()}
    return store.update_cells(lambda _: updates, action_id, client)


def save_file(store, text):
    """Replace the file, so that its version changes whatever the resolution of the clock."""
    (temporary_path := store.path.with_name("editor.tmp")).write_bytes(text.encode())
    os.replace(temporary_path, store.path)


def load_rows(store):
    """Return the decisions, after checking that the file and a restarted store have the same."""
    cells = store.load_cells()
    assert MarkSheet.read_file(store.path).cells == cells == MarkStore(store.path.parent).load_cells()
    return group_cells(cells)


def test_load_cells_without_history_creates_no_file(store, tmp_path):
    save_file(store, "expression\tmark\nred tape\tyes\n")
    assert load_rows(store) == {"red tape": {"mark": "accept"}}
    assert os.listdir(tmp_path) == ["marks.tsv"]


def test_update_cells_concurrent_writers_lose_no_row(tmp_path):
    with ThreadPoolExecutor(4) as executor:
        list(executor.map(lambda index: set_cells(MarkStore(tmp_path), f"a {index}", mark="accept"), range(24)))
    assert read_marks(tmp_path / "marks.tsv").height == 24


@given(cell_texts, st.lists(cell_texts.filter(bool), max_size=3, unique=True))
def test_update_cells_any_text_round_trips(tmp_path_factory, note, examples):
    store = MarkStore(tmp_path_factory.mktemp("marks"))
    set_cells(store, "red tape", mark="accept", note=note, examples=join_items(examples))
    row = read_marks(store.path).row(0, named=True)
    assert (row["note"] or "", split_items(row.get("examples") or "")) == (note, examples)


def test_update_cells_repeated_action_id_is_applied_once(store):
    set_cells(store, "red tape", action_id="1", mark="accept")
    set_cells(store, "red tape", action_id="2", mark="reject")
    set_cells(MarkStore(store.path.parent), "red tape", action_id="1", mark="accept")
    assert load_rows(store) == {"red tape": {"mark": "reject"}}


def test_update_cells_keeps_the_title_headings_and_formulas(store):
    lines = [
        "\ufeffMy list;;",
        "Expression;Mark;Letters",
        "by far;no;",
        "red  tape;YES;=LEN(A4)",
        ";;",
        "at last;y;'-1",
    ]
    save_file(store, "\r\n".join([*lines, ""]))
    set_cells(store, "by far", mark="")
    version = set_cells(store, "red tape", note="=x").version
    assert store.path.read_bytes().decode().split("\r\n") == [
        "\ufeffMy list;;",
        f"Expression;Mark;Letters;{version};note",
        "by far;;;;",
        "red  tape;YES;=LEN(A4);;'=x",
        ";;;;",
        "at last;y;'-1;;",
        "",
    ]


def test_marks_file_with_a_version_loads_as_a_lexicon(store):
    set_cells(store, "red tape", mark="accept")
    assert read_marks(store.path).columns == ["expression", "mark", "note"]
    assert not any(column.startswith("version") for column in idiomine.load(store.path).table.columns)


@pytest.mark.parametrize("has_version", [True, False])
def test_merge_stale_save_keeps_the_changes_of_both_sides(store, has_version):
    save_file(store, "expression\tmark\tnote\nred tape\taccept\t\nby far\taccept\t\nat large\treject\t\n")
    if has_version:
        set_cells(store, "red tape", note="007")
    opened_text = store.path.read_text()
    set_cells(store, "at last", mark="reject")
    set_cells(store, "at large", mark="")
    edited_lines = opened_text.replace("tape\taccept", "tape\tno").splitlines(keepends=True)
    save_file(store, "".join(line for line in edited_lines if "by far" not in line) + "cold feet\tyes\n")
    assert load_rows(store) == {
        "red tape": {"mark": "reject"} | ({"note": "007"} if has_version else {}),
        "at last": {"mark": "reject"},
        "cold feet": {"mark": "accept"},
    }


def test_merge_same_cell_changed_on_both_sides_is_a_conflict(store):
    set_cells(store, "red tape", note="first")
    opened_text = store.path.read_text()
    set_cells(store, "red tape", note="page")
    save_file(store, opened_text.replace("first", "editor"))
    assert load_rows(store) == {"red tape": {"note": "page", "conflict": "note (marks.tsv): editor"}}
    save_file(store, store.path.read_text().replace("note (marks.tsv): editor", ""))
    assert load_rows(store) == {"red tape": {"note": "page"}}


def test_merge_second_editor_does_not_revert_the_first(store):
    set_cells(store, "red tape", mark="accept")
    opened_text = store.path.read_text()
    set_cells(store, "at last", mark="accept")
    save_file(store, opened_text.replace("accept", "reject"))
    store.load_cells()
    save_file(store, opened_text)
    assert load_rows(store)["red tape"] == {"mark": "reject", "conflict": "mark (marks.tsv): accept"}


@pytest.mark.parametrize("seed", range(5))
def test_merge_random_disjoint_edits_equal_the_last_value_of_each_side(store, seed):
    rng, expected = random.Random(seed), {"page 0": "initial"}
    set_cells(store, "page 0", note="initial")
    editor = MarkSheet.read_file(store.path)
    for step in range(40):
        match rng.choice(["page", "page", "edit", "edit", "reopen", "restart"]):
            case "page":
                expected[expression := f"page {rng.randrange(4)}"] = note = rng.choice(["", f"p{step}"])
                set_cells(store, expression, note=note)
            case "edit":
                expected[expression := f"editor {rng.randrange(4)}"] = f"e{step}"
                editor.update_cells({(expression, "note"): f"e{step}"})
                save_file(store, editor.serialize().decode())
            case "reopen":
                store.load_cells()
                editor = MarkSheet.read_file(store.path)
            case "restart":
                store = MarkStore(store.path.parent)
    assert load_rows(store) == {expression: {"note": note} for expression, note in expected.items() if note}


def test_merge_save_during_a_write_is_not_overwritten(store, monkeypatch):
    set_cells(store, "red tape", mark="accept")
    pending_saves, serialize = [store.path.read_text() + "cold feet\tyes\n"], MarkSheet.serialize

    def serialize_after_save(sheet):
        if pending_saves:
            save_file(store, pending_saves.pop())
        return serialize(sheet)

    monkeypatch.setattr(MarkSheet, "serialize", serialize_after_save)
    set_cells(store, "at last", mark="accept")
    assert load_rows(store).keys() == {"red tape", "cold feet", "at last"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("expression\tmark\nred tape\tperhaps\n", "line 2: mark is 'perhaps'"),
        ("red tape\taccept\n", "header"),
        ("expression\tmark\nred tape\taccept\nred tape\treject\n", "line 3.*conflicts"),
    ],
)
def test_update_cells_invalid_file_is_not_modified_and_is_merged_when_corrected(store, text, message):
    save_file(store, text)
    set_cells(store, "at last", mark="accept")
    with pytest.raises(IdiomineError, match=message):
        store.check_file()
    assert store.path.read_text() == text
    save_file(store, "expression\tmark\nred tape\taccept\n")
    assert load_rows(store).keys() == {"red tape", "at last"} and store.file_error is None


def test_load_cells_after_a_crash_at_any_byte_keeps_each_complete_action(store, tmp_path):
    set_cells(store, "red tape", mark="accept")
    history_path = tmp_path / "marks-history.jsonl"
    old_text, old_size = store.path.read_text(), history_path.stat().st_size
    set_cells(store, "at last", note="é")
    history = history_path.read_bytes()
    for size in [*range(old_size, len(history), 17), len(history) - 1, len(history)]:
        save_file(store, old_text)
        history_path.write_bytes(history[:size])
        set_cells(restarted_store := MarkStore(tmp_path), "by far", mark="reject")
        assert load_rows(restarted_store).keys() == {"red tape", "by far", *["at last"] * (size == len(history))}


@pytest.mark.parametrize("name", ["marks.tsv", "marks-history.jsonl"])
def test_load_cells_one_deleted_file_loses_nothing(store, tmp_path, name):
    set_cells(store, "red tape", mark="accept")
    (tmp_path / name).unlink()
    set_cells(store, "at last", mark="accept")
    assert load_rows(store).keys() == {"red tape", "at last"}


def test_update_cells_private_run_creates_private_files(store, tmp_path):
    (tmp_path / "run.json").touch(0o600)
    set_cells(store, "red tape", mark="accept")
    for name in ("marks.tsv", "marks-history.jsonl"):
        assert stat.S_IMODE((tmp_path / name).stat().st_mode) == 0o600


def test_undo_action_prefers_the_client_and_survives_a_restart(store, tmp_path):
    set_cells(store, "red tape", "first", mark="accept")
    set_cells(store, "red tape", "second", mark="reject")
    set_cells(store, "at last", "first", mark="accept")
    undo = store.undo_action(client="second")
    assert load_rows(store) == {"red tape": {"mark": "accept"}, "at last": {"mark": "accept"}}
    MarkStore(tmp_path).undo_action(client="third")
    assert load_rows(store) == {"red tape": {"mark": "accept"}}
    store.undo_action(target_id=undo.id)
    assert load_rows(store) == {"red tape": {"mark": "reject"}}
    assert [bool(store.undo_action().target) for _ in range(3)] == [True, True, False]
    assert store.load_cells() == {}


def test_undo_action_keeps_a_later_change_by_another_client(store):
    set_cells(store, "red tape", "first", mark="accept")
    set_cells(store, "red tape", "second", mark="reject")
    assert store.undo_action(client="first").changes == []
    assert load_rows(store) == {"red tape": {"mark": "reject"}}


def test_rename_marks_keeps_conflicts_and_user_cells(store, tmp_path):
    rows = ["wiped out\taccept\t\tAB", "wipes out\treject\trare\t", "by far\taccept\t\t", "set up\tno\t\t"]
    save_file(store, "\n".join(["expression\tmark\tnote\tby", *rows, "setting up\tno\t\t\n"]))
    assert rename_marks(tmp_path, {"by far": "by far", "gave up": "give up"}) == 0
    assert os.listdir(tmp_path) == ["marks.tsv"]
    assert rename_marks(tmp_path, {"wiped out": "wipe out", "wipes out": "wipe out", "setting up": "set up"}) == 3
    assert read_marks(store.path).rows() == [
        ("wipe out", "accept", "rare", "AB", "mark (wipes out): reject"),
        ("by far", "accept", None, None, None),
        ("set up", "reject", None, None, None),
    ]
