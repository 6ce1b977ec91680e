"""No decision is lost or changed: under slow and failing responses, in two tabs, after a kill, and with LibreOffice."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http.client import HTTPException
from itertools import count

import pytest
from playwright.sync_api import expect

from idiomine.lexicon.marks_store import MarkStore


@contextmanager
def delay_requests(tab, url_pattern):
    """Hold the matching requests until the block ends."""
    routes, is_delaying = [], True
    tab.route(url_pattern, lambda route: routes.append(route) if is_delaying else route.continue_())
    yield
    is_delaying = False
    for route in routes:
        route.continue_()


@pytest.mark.parametrize("width", [1400, 420])
def test_typed_text_never_marks_a_row(open_tab, client, read_decisions, width):
    tab = open_tab(client, width)
    first, *_ = tab.get_expressions()
    tab.keyboard.type("njar")  # there is no note field yet
    tab.keyboard.press("Escape")
    tab.keyboard.type("ja")
    with delay_requests(tab, "**/api/entry*"):
        tab.keyboard.type("knrare, a ruse")
        expect(tab.locator("#save-status")).to_have_text("Editing")
    tab.wait_until_idle()
    tab.keyboard.type(" or jargon\n/razor")
    expect(tab.locator("#search")).to_have_value("razor")
    tab.wait_until_saved()
    assert read_decisions() == {first: {"mark": "accept", "note": "rare, a ruse or jargon"}}


def test_note_escape_cancels_undo_restores_and_closing_saves(open_tab, client, read_decisions):
    tab = open_tab(client)
    first, second, *_ = tab.get_expressions()
    tab.keyboard.type("janfirst\nn draft")
    tab.keyboard.press("Escape")
    expect(tab.locator("#note")).to_have_value("first")
    tab.keyboard.type("n edited\nz")
    tab.wait_until_saved()
    assert read_decisions() == {first: {"mark": "accept"}, second: {"note": "first"}}
    tab.keyboard.type("n and last")
    tab.goto("about:blank")
    tab.open_url()
    tab.wait_until_saved()
    assert read_decisions()[second] == {"note": "first and last"}


def test_two_tabs_see_each_other_and_undo_restores_the_stored_mark(open_tab, client, read_decisions):
    first_tab, second_tab = open_tab(client), open_tab(client)
    expression = first_tab.get_expressions()[0]
    first_tab.keyboard.type("ja")
    expect(second_tab.locator("#list [data-decision=accept]:not(.unsaved) bdi")).to_have_text(expression)
    second_tab.keyboard.type("jr")
    expect(first_tab.locator("#list [data-decision=reject] bdi")).to_have_text(expression)
    second_tab.keyboard.type("z")
    second_tab.wait_until_saved()
    assert read_decisions() == {expression: {"mark": "accept"}}
    first_tab.click("#show-history")
    first_tab.locator("#history button", has_text="Redo").click()
    expect(second_tab.locator("#mark-counts .reject")).to_have_text("1 rejected")


def test_hanging_server_warns_and_queued_marks_survive_leaving(open_tab, client, read_decisions):
    tab = open_tab(client)
    first, second, *_ = tab.get_expressions()
    tab.route("**/api/decision", lambda route: None)
    tab.keyboard.type("jar")
    expect(tab.locator("#sync-banner")).to_contain_text("2 unsaved changes")
    expect(tab.locator("#list tr.unsaved")).to_have_count(2)
    with tab.expect_event("dialog") as dialog:
        tab.close(run_before_unload=True)
    dialog.value.accept()
    open_tab(client).wait_until_saved()
    assert read_decisions() == {first: {"mark": "accept"}, second: {"mark": "reject"}}


def test_lost_responses_are_retried_and_applied_once(open_tab, client, read_decisions):
    def lose_response(route):
        route.fetch()
        route.fulfill(status=500)

    tab = open_tab(client)
    first, *_ = tab.get_expressions()
    tab.route("**/api/decision", lose_response, times=1)
    tab.route("**/api/undo", lose_response, times=1)
    tab.keyboard.type("jarz")
    tab.wait_until_saved()
    assert read_decisions() == {first: {"mark": "accept"}}
    expect(tab.locator("#sync-banner")).to_be_hidden()


def test_failed_page_turn_ignores_marks_and_recovers_without_skipping_a_row(open_tab, client, read_decisions):
    expressions = client.get_expressions(flag="*") + client.get_expressions(flag="*", start=100)
    tab = open_tab(client, mark="none", flag="*", phrase=expressions[98])
    tab.route("**/api/rows*", lambda route: route.abort(), times=1)
    tab.keyboard.type("aa")
    expect(tab.locator("#error-banner")).to_be_visible()
    tab.keyboard.type("rr")
    tab.click("#retry")
    expect(tab.locator("#list [aria-current] bdi")).to_have_text(expressions[100])
    expect(tab.locator("#error-banner")).to_be_hidden()
    assert read_decisions() == {expression: {"mark": "accept"} for expression in expressions[98:100]}


def test_server_killed_while_writing_loses_nothing_and_the_page_resumes(
    open_tab, start_process, run_directory, read_decisions
):
    process, client = start_process(run_directory, "--port", 0, "--no-browser")
    tab, acknowledged = open_tab(client), []
    first, *_ = tab.get_expressions()

    def write_until_killed(thread_index):
        with suppress(OSError, HTTPException):
            for index in count():
                client.set_decisions(expression := f"thread{thread_index} {index}", note="é" * 5000)
                acknowledged.append(expression)
                if len(acknowledged) >= 20 and not thread_index:  # the other threads have requests in progress
                    process.kill()
                    return

    with ThreadPoolExecutor(3) as executor:
        list(executor.map(write_until_killed, range(3)))
    tab.keyboard.type("jnwritten offline\n")
    expect(tab.locator("#save-status")).to_have_text("1 unsaved")
    expect(tab.locator("#note")).to_have_class("unsaved")
    start_process(run_directory, "--port", client.port, "--no-browser")
    tab.wait_until_saved()
    expect(tab.locator(".banner:visible")).to_have_count(0)
    decisions = read_decisions()
    assert decisions[first] == {"note": "written offline"}
    assert all(decisions[expression] == {"note": "é" * 5000} for expression in acknowledged)


def test_invalid_marks_file_is_reported_and_marking_goes_on(open_tab, client, run_directory):
    tab = open_tab(client)
    first, *_ = tab.get_expressions()
    (run_directory / "marks.tsv").write_text("expression\tmark\nred tape\tperhaps\n")
    tab.keyboard.type("ja")
    expect(tab.locator("#sync-banner")).to_contain_text("line 2: mark is 'perhaps'")
    tab.wait_until_saved()
    assert MarkStore(run_directory).load_cells() == {(first, "mark"): "accept"}


@pytest.mark.skipif(not (shutil.which("soffice") or os.environ.get("CI")), reason="requires LibreOffice")
def test_save_by_libreoffice_during_marking_is_merged(open_tab, client, run_directory, read_decisions, tmp_path):
    notes = [
        "007",
        "=1+1",
        'a "café", b; c',
        "1/2",
        "1.50",
        "true",
        "50%",
        "2024-1-5",
        "-x",
        "May 5",
        "3 pm",
        "1e5",
        "(5)",
    ]
    for index, note in enumerate(notes):
        client.set_decisions(f"note {index}", note=note)
    client.set_decisions("red tape", note="original")
    client.set_decisions("purple tape", mark="accept")
    marks_path, opened_path = run_directory / "marks.tsv", tmp_path / "marks.csv"
    opened_path.write_text(marks_path.read_text().replace("original", "from Calc").replace("tape\taccept", "tape\tNo"))
    tab = open_tab(client)
    expressions = [expression for expression in tab.get_expressions() if expression != "red tape"][:3]
    filter_name = "Text - txt - csv (StarCalc):9,34,76"  # tabs, double quotes, UTF-8
    command = ["soffice", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless"]
    command += [
        f"--infilter={filter_name}",
        "--convert-to",
        f"tsv:{filter_name}",
        "--outdir",
        run_directory,
        opened_path,
    ]
    tab.open_url(phrase="red tape")
    tab.keyboard.type("n, from the page\n")
    tab.wait_until_saved()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        for expression in expressions:
            tab.get_by_label(f"Accept {expression}", exact=True).click()
    assert process.returncode == 0
    expect(tab.locator("#conflicts")).to_contain_text("from Calc")
    tab.wait_until_saved()
    assert read_decisions() == {
        **{f"note {index}": {"note": note} for index, note in enumerate(notes)},
        **{expression: {"mark": "accept"} for expression in expressions},
        "red tape": {"note": "original, from the page", "conflict": "note (marks.tsv): from Calc"},
        "purple tape": {"mark": "reject"},
    }
    tab.locator("#conflicts p", has_text="from Calc").locator("button").click()
    tab.wait_until_saved()
    assert read_decisions()["red tape"] == {"note": "from Calc"}
