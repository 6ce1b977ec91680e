"""The views of the web UI, in Chromium."""

import polars as pl
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

import idiomine
from idiomine.identification.gold import read_cupt

both_widths = pytest.mark.parametrize("width", [1400, 420])


def check_page(tab):
    """Fail on a serious accessibility finding, or on horizontal overflow."""
    tab.wait_until_idle()
    violations = Axe().run(tab).response["violations"]
    serious_violations = [item for item in violations if item["impact"] in ("serious", "critical")]
    assert not [
        (item["id"], item["nodes"][0]["html"], item["nodes"][0]["failureSummary"]) for item in serious_violations
    ]
    for element in tab.locator("html, .scrollable").all():
        assert element.evaluate("element => element.scrollWidth <= element.clientWidth")


def press_tab_until(tab, selector, key="Tab"):
    for _ in range(60):
        tab.keyboard.press(key)
        if tab.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
    pytest.fail(f"{selector} cannot be reached with {key}")


def test_list_filters_and_sort_are_restored_from_the_url(open_tab, client, run_directory):
    lexicon, tab = idiomine.load(run_directory), open_tab(client, flag="")
    assert "token" not in tab.url
    initial_expressions = tab.get_expressions()
    assert initial_expressions == lexicon.select(top=100)["expression"].to_list()
    tab.keyboard.type("/tape")
    tab.go_back()
    assert tab.get_expressions() == initial_expressions
    tab.get_by_label("Highest score").first.fill("0,9")
    tab.select_option("#flag", "*")
    expressions_by_score = tab.get_expressions()
    tab.press("th.count button", "Enter")
    expected = client.get_expressions(max_compositionality=0.9, flag="*", sort="-count")
    assert tab.get_expressions() == expected != expressions_by_score
    expect(tab.locator("th.count button")).to_be_focused()
    tab.reload()
    assert tab.get_expressions() == expected
    tab.go_back()
    assert tab.get_expressions() == expressions_by_score
    tab.click("#clear-filters")
    assert tab.get_expressions() == initial_expressions
    tab.open_url(search="tap", flag="*")
    tab.get_by_text("Search for tap*").click()
    assert "red tape" in tab.get_expressions()


@pytest.mark.parametrize("method", ["fast", "paper"])
def test_entry_concordance_is_aligned_and_markup_is_escaped(open_tab, client, read_decisions):
    tab = open_tab(client, phrase="red " * 50)
    expect(tab.locator("#error-banner")).to_contain_text("words")
    tab.keyboard.type("sRed Tape\n")
    expect(tab.locator("#words .link")).to_have_count(2)
    expect(tab.locator("#error-banner")).to_be_hidden()
    expect(tab.locator("#variants")).to_contain_text("Red Tape")
    tab.select_option("#side", "right")
    tab.wait_until_idle()
    centers = tab.locator(".concordance-line > b").evaluate_all(
        "matches => matches.map((match) => match.offsetLeft + match.offsetWidth / 2)"
    )
    assert len(centers) > 20 and len(set(centers)) == 1
    line, sentence = (
        tab.locator(".concordance-line", has_text="onerror").first,
        "The Red Tape & <img src=x onerror=window.ran=1> went on.",
    )
    line.click()
    expect(line.locator("blockquote")).to_contain_text(sentence)
    line.locator("input").check()
    tab.wait_until_saved()
    assert read_decisions() == {tab.inner_text("#entry h2 bdi"): {"examples": sentence}}
    assert tab.locator("img").count() == 0


def test_entry_explanation_is_defined_and_adds_up_to_the_score(open_tab, client, run_directory):
    explanation, tab = idiomine.Run(run_directory).explain("red tape"), open_tab(client, 420, phrase="red tape")
    tab.press("#features summary", "Enter")
    assert sorted(tab.locator("#features small").all_text_contents()) == sorted(explanation.signals["definition"])
    *effects, total = [float(text.replace("−", "-")) for text in tab.locator("#features .effect").all_text_contents()]
    assert sum(effects) == pytest.approx(total, abs=1e-9)
    assert total == pytest.approx(explanation.score["compositionality"].item(), abs=1e-3)
    check_page(tab)


def test_entry_word_link_lists_at_least_that_entry(open_tab, client):
    tab = open_tab(client, 420, phrase="lost his temper", min_count=10**6)
    expression = tab.inner_text("#entry h2 bdi")
    tab.locator("#words .link").first.click()
    assert expression in tab.get_expressions()
    expect(tab.locator("#list")).to_be_visible()


@both_widths
def test_list_flow_by_keyboard_marks_notes_and_exports(open_tab, client, read_decisions, width):
    tab = open_tab(client, width)
    first, second, third, *_ = tab.get_expressions()
    check_page(tab)
    tab.keyboard.type("jarazna rare one\n")
    tab.wait_until_saved()
    assert read_decisions() == {first: {"mark": "accept"}, second: {"mark": "reject"}, third: {"note": "a rare one"}}
    tab.reload()
    expect(tab.locator("#note")).to_have_value("a rare one")
    tab.wait_until_idle()
    check_page(tab)
    tab.keyboard.press("?")
    expect(tab.locator("#help")).to_be_visible()
    tab.keyboard.press("Escape")
    tab.keyboard.press("Escape")
    press_tab_until(tab, "#export", "Shift+Tab")
    tab.keyboard.press("Enter")
    press_tab_until(tab, "#export-accepted")
    assert pl.read_csv(tab.download_file(":focus"), separator="\t")["expression"].to_list() == [first]
    tab.select_option("#mark", "reject")
    expect(tab.locator("#export-view")).to_have_text("The rejected expressions, as filtered")


@both_widths
def test_headword_flow_by_keyboard_corrects_picks_and_exports(open_tab, client, read_decisions, width):
    tab = open_tab(client, width)
    press_tab_until(tab, "[data-view=headword]")
    tab.keyboard.type("\ntake\n")
    expect(tab.locator(".card").first).to_be_visible()
    check_page(tab)
    expression = tab.locator(".card bdi").first.text_content()
    press_tab_until(tab, ".card input")
    tab.keyboard.type(" je (sth)")
    press_tab_until(tab, "#entry-category")
    tab.keyboard.type("say")
    tab.keyboard.press("Escape")
    tab.keyboard.press("a")
    tab.wait_until_saved()
    [decisions] = read_decisions().values()
    assert decisions.pop("examples").endswith(".")
    assert decisions == {"citation_form": f"{expression} (sth)", "category": "saying", "mark": "accept"}
    tab.keyboard.press("Escape")
    expect(tab.locator("#headword [data-category=saying] [data-decision=accept]")).to_contain_text("(sth)")
    tab.press("#export-headword", "Enter")
    press_tab_until(tab, "[data-format=xml]")
    assert f"<orth>{expression} (sth)</orth>" in tab.download_file(":focus").read_text()


@both_widths
def test_document_flow_by_keyboard_without_a_run(open_tab, built_in_client, width):
    tab = open_tab(built_in_client, width)
    check_page(tab)
    press_tab_until(tab, "#pasted-text")
    tab.keyboard.insert_text(text := "😀 <b>We</b> hate red\ntape. He got cold feet.")
    tab.reload()
    expect(tab.locator("#pasted-text")).to_have_value(text)
    tab.press("#pasted-text", "Control+Enter")
    highlights = tab.locator("mark:not(.filtered)")
    expect(highlights.first).to_contain_text("red tape")
    assert tab.text_content("#document-text") == text.replace("\n", " ")
    tab.keyboard.type("jra")
    tab.wait_until_saved()
    tab.reload()
    expect(tab.locator("mark[data-decision=reject]")).to_contain_text("red tape")
    expect(tab.locator("#match-count")).to_have_text("1 expression, 1 occurrence")
    tab.keyboard.press("j")
    check_page(tab)
    press_tab_until(tab, "#export-document", "Shift+Tab")
    tab.keyboard.press("Enter")
    press_tab_until(tab, "[data-reviewed]")
    assert [len(sentence.expressions) for sentence in read_cupt(tab.download_file(":focus"))] == [0, 1]
    tab.keyboard.press("z")
    expect(tab.locator("mark[data-decision=accept]")).to_have_count(0)


def test_document_drop_is_filtered_by_probability_and_category(open_tab, built_in_client):
    def drop_file(name, content_script):
        file = f"new File([{content_script}], '{name}')"
        script = f"() => {{ const data = new DataTransfer(); data.items.add({file}); return data; }}"
        tab.dispatch_event("main", "drop", {"dataTransfer": tab.evaluate_handle(script)})

    tab = open_tab(built_in_client, view="list")
    drop_file("large.txt", "new Uint8Array(51 * 2 ** 20)")
    expect(tab.locator("#error-banner")).to_contain_text("the limit is 50 MB")
    drop_file("long.txt", r"'They gave up because of the red tape.\n\n'.repeat(2000) + 'He got cold feet.'")
    expect(tab.locator("#document-name")).to_have_text("long.txt")
    expect(tab.locator("#error-banner")).to_be_hidden()
    tab.locator("#summary button", has_text="cold feet").click()
    expect(tab.locator("mark[aria-current]").last).to_be_in_viewport()
    occurrences = built_in_client.get_json("document", document=tab.url.rpartition("=")[2])["occurrences"]
    tab.click("#legend [data-category=verb-particle]")
    tab.fill("#probability", "0.1")
    expected_count = sum(item["probability"] >= 0.1 and item["category"] != "verb-particle" for item in occurrences)
    expect(tab.locator("#match-count")).to_contain_text(f" {expected_count:,} occurrences")


def test_plot_click_on_a_label_selects_it_and_drag_zooms(open_tab, client):
    tab = open_tab(client)
    tab.evaluate("""() => {
      const prototype = CanvasRenderingContext2D.prototype, { strokeText } = prototype;
      window.labels = {};
      prototype.strokeText = function (text, x, y) {
        labels[text] = [x + this.measureText(text).width / 2, y];
        strokeText.call(this, text, x, y);
      };
    }""")
    tab.click("[data-view=plot]")
    tab.wait_until_idle()
    for expression, (x, y) in list(tab.evaluate("labels").items())[:3]:
        tab.click("#plot canvas", position={"x": x, "y": y})
        expect(tab.locator("#entry h2 bdi")).to_have_text(expression)
    status_before_zoom, canvas = tab.inner_text("#plot-status"), tab.locator("#plot canvas").bounding_box()
    tab.mouse.move(canvas["x"] + canvas["width"] / 2, canvas["y"] + canvas["height"] / 2)
    tab.mouse.down()
    tab.mouse.move(canvas["x"] + canvas["width"] - 5, canvas["y"] + 5)
    tab.mouse.up()
    expect(tab.locator("#plot-status")).not_to_have_text(status_before_zoom)
    assert "min_compositionality" in tab.url
    tab.click("#filter-chips button")
    expect(tab.locator("#filter-chips button")).to_have_count(0)
