"""Measure the start-up time of `idiomine explore` and the latency of each action of its web UI, in Chromium.

    python benchmarks/web_ui.py RUN [--repeats N]

An action is timed in the browser, from its event to the frame after all its responses are rendered. Each repeat uses
other words or rows, so nothing comes from a cache. The documents are made of the run's own text.
Marks are written to a temporary copy of the run. Needs `chromium` on PATH.
"""

import argparse
import random
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import polars as pl
import psutil
from measurement import QUIET_IDIOMINE_COMMAND
lazy from playwright.sync_api import Page, sync_playwright

import idiomine
from idiomine.io.run_directory import LEXICON_FILE, MANIFEST_FILE, MARKS_FILE, STEPS_DIRECTORY

INITIAL_MARK_COUNT = 5_000
DOCUMENT_WORD_COUNT = 100_000
SCROLLED_FRAME_COUNT = 200

TIMER_SCRIPT = """
window.waitUntilIdle = () => new Promise((resolve) => {
  const resolveAfterPaint = () => requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
  const observer = new MutationObserver(checkIdle);
  function checkIdle() {
    if (!document.body?.matches(".is-ready[aria-busy=false]")) return;
    observer.disconnect();
    resolveAfterPaint();
  }
  observer.observe(document, { subtree: true, attributeFilter: ["aria-busy", "class"] });
  checkIdle();
});
for (const type of ["keydown", "input", "pointerup", "drop"]) {
  addEventListener(type, ({ timeStamp }) => {
    window.latency = new Promise(setTimeout).then(waitUntilIdle).then((now) => now - timeStamp);
  }, true);
}
"""
CREATE_FILE_SCRIPT = """([name, text, byteCount]) => {
  const data = new DataTransfer();
  data.items.add(new File([text, new Uint8Array(byteCount)], name));
  return data;
}"""
SCROLL_SCRIPT = """async (frameCount) => {
  const durations = [];
  let previousTime = await new Promise(requestAnimationFrame);
  while (durations.length < frameCount) {
    document.querySelector("#document-text").scrollTop += 120;
    const time = await new Promise(requestAnimationFrame);
    durations.push(time - previousTime);
    previousTime = time;
  }
  return durations;
}"""

type Action = Callable[[], object]


class Scenario(NamedTuple):
    label: str
    query_string: str  # of the URL at which it starts
    actions: list[Action]  # one for each repeat


def copy_run_with_marks(run_directory: Path, output_directory: Path, table: pl.DataFrame) -> None:
    for name in (MANIFEST_FILE, LEXICON_FILE, STEPS_DIRECTORY):
        (output_directory / name).symlink_to((run_directory / name).resolve())
    marks = table.select("expression").sample(min(INITIAL_MARK_COUNT, table.height // 2), seed=1)
    marks = marks.with_columns(mark=pl.Series(random.choices(["accept", "reject"], k=marks.height)))
    marks.write_csv(output_directory / MARKS_FILE, separator="\t")


def sample_paragraphs(run: idiomine.Run, word_count: int, seed: int = 1) -> list[str]:
    """Return excerpts of the corpus with `word_count` words in all."""
    phrase = run.lexicon.full_table.top_k(1, by="count")["expression"].item()
    lines = run.concordance(phrase, sample=word_count // 20, width=100, seed=seed)
    lines = lines.select(pl.concat_str("left", "match", "right", separator=" ")).to_series()
    return lines.filter(lines.str.count_matches(" ").cum_sum() <= word_count).to_list()


def build_scenarios(page: Page, run: idiomine.Run, repeat_count: int) -> Iterator[Scenario]:
    table = run.lexicon.table
    words = [random.choice(phrase.split()) for phrase in table["expression"].sample(repeat_count, seed=2)]
    most_frequent_phrases = run.lexicon.full_table.top_k(repeat_count, by="count")["expression"].to_list()
    frequent_rows = table.filter(pl.col("count").is_between(100, 10_000))
    frequent_phrases = frequent_rows["expression"].sample(repeat_count, seed=3).to_list()
    unlisted_phrases = [
        " ".join(line.split()[48:52]) for line in sample_paragraphs(run, 10_000) if line.count(" ") > 60
    ]
    unlisted_phrases = unlisted_phrases[:repeat_count]
    verbs = table["pattern"].str.extract(r"^(\w+)/VERB").drop_nulls().value_counts(sort=True)
    frequent_verbs = verbs["pattern"].head(repeat_count).to_list()
    min_counts = [str(5 + index) for index in range(repeat_count)]
    marks = ["accept", "reject", "none"] * (repeat_count // 3 + 1)
    sides = ["left", "right"] * (repeat_count // 2 + 1)
    sort_columns = ["expression", "expression", "count", "count", "unithood", "unithood", "compositionality"]

    def bind_actions(function: Callable[[str, str], object], selector: str, values: list[str]) -> list[Action]:
        return [partial(function, selector, value) for value in values]

    def submit_phrase(selector: str, phrase: str) -> None:
        page.fill(selector, phrase)
        page.press(selector, "Enter")

    def press_after_reading(key: str) -> None:
        page.wait_for_timeout(1000)
        page.keyboard.press(key)

    def click_point() -> None:
        box = page.locator("#plot canvas").bounding_box()
        page.mouse.click(box["x"] + box["width"] * random.uniform(0.3, 0.7), box["y"] + box["height"] * 0.7)

    yield Scenario("search for a word", "", bind_actions(page.fill, "#search", words))
    yield Scenario("search with *", "", bind_actions(page.fill, "#search", [f"{word[:3]}*" for word in words]))
    yield Scenario("filter by count", "", bind_actions(page.fill, "[data-state=min_count]", min_counts))
    yield Scenario("filter by mark", "", bind_actions(page.select_option, "#mark", marks))
    yield Scenario("sort all rows", "&flag=*", [partial(page.click, f"th.{name} button") for name in sort_columns])
    yield Scenario("next page", "", [partial(page.click, "#next")] * repeat_count)
    yield Scenario("open the next row", "", [partial(page.keyboard.press, "j")] * repeat_count)
    yield Scenario("  after reading for a second", "&start=200", [partial(press_after_reading, "j")] * repeat_count)
    yield Scenario(
        "accept, and open the next row",
        f"&start=100&phrase={table['expression'][100]}",
        [partial(page.keyboard.press, "a")] * repeat_count,
    )
    for label, phrases in {
        "score a phrase of count 100 to 10,000": frequent_phrases,
        "score one of the most frequent phrases": most_frequent_phrases,
        "score four words of the corpus": unlisted_phrases,
    }.items():
        yield Scenario(label, "", bind_actions(submit_phrase, "#phrase", phrases))
    yield Scenario(
        "sort the concordance", f"&phrase={frequent_phrases[0]}", bind_actions(page.select_option, "#side", sides)
    )
    yield Scenario("plot all rows", "&view=plot&flag=*", bind_actions(page.fill, "[data-state=min_count]", min_counts))
    yield Scenario("open a point", "&view=plot", [click_point] * repeat_count)
    for label, headwords in {"a headword": words, "a very frequent headword": frequent_verbs}.items():
        yield Scenario(f"show {label}", "&view=headword", bind_actions(submit_phrase, "#word", headwords))
    yield Scenario("undo", "", [partial(page.keyboard.press, "z")] * repeat_count)


def time_startup(page: Page, url: str, start_time: float) -> None:
    page.goto(url)
    page.evaluate("waitUntilIdle()")
    print(f"from the command to the rendered lexicon: {time.perf_counter() - start_time:.2f} s")
    page.keyboard.press("j")
    print(f"the first expression with its evidence, opened immediately: {page.evaluate('latency'):.0f} ms")
    origin, _, token = url.partition("?token=")
    headers = {"Authorization": f"Bearer {token}"}
    while not page.request.get(f"{origin}api/metadata", headers=headers).json()["is_warmed_up"]:
        time.sleep(0.2)
    print(f"from the command until the warm-up is complete: {time.perf_counter() - start_time:.1f} s")


def time_scenarios(page: Page, url: str, scenarios: list[Scenario]) -> None:
    print(f"{'action':42}{'median ms':>10}{'max ms':>10}")
    for scenario in scenarios:
        page.goto(url + scenario.query_string)
        page.evaluate("waitUntilIdle()")
        latencies = []
        for perform_action in scenario.actions:
            perform_action()
            latencies.append(page.evaluate("latency"))
        if page.is_visible("#error-banner"):
            sys.exit(f"{scenario.label}: {page.inner_text('#error-banner')}")
        print(f"{scenario.label:42}{statistics.median(latencies):10.0f}{max(latencies):10.0f}")


def time_documents(page: Page, url: str, run: idiomine.Run) -> None:
    def drop_file(text: str, byte_count: int = 0) -> float:
        data = page.evaluate_handle(CREATE_FILE_SCRIPT, ["book.txt", text, byte_count])
        page.dispatch_event("main", "drop", {"dataTransfer": data})
        return page.evaluate("latency")

    for seed, lexicon in enumerate(["run", run.info["lang"], run.info["lang"]], 1):
        text = "\n\n".join(sample_paragraphs(run, DOCUMENT_WORD_COUNT, seed))
        page.goto(f"{url}&view=document&lexicon={lexicon}")
        page.evaluate("waitUntilIdle()")
        seconds = drop_file(text) / 1000
        print(f"{len(text.split()):,} words with the list {lexicon}, from drop to highlights: {seconds:.2f} s")
    print(f"  {page.inner_text('#match-count')}")
    durations = sorted(page.evaluate(SCROLL_SCRIPT, SCROLLED_FRAME_COUNT))
    print(f"  a frame while scrolling: median {statistics.median(durations):.0f} ms, max {durations[-1]:.0f} ms")
    for label, perform_action in {
        "select an occurrence": partial(page.keyboard.press, "j"),
        "confirm it": partial(page.keyboard.press, "a"),
        "change the probability": partial(page.fill, "#probability", "0.2"),
    }.items():
        perform_action()
        print(f"  {label}: {page.evaluate('latency'):.0f} ms")
    print(f"refusal of a file of 100 MB: {drop_file('', 100 << 20):.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("run", type=Path, help="a finished run")
    parser.add_argument("--repeats", type=int, default=10, help="the number of measurements of each action")
    arguments = parser.parse_args()
    random.seed(1)
    run = idiomine.Run(arguments.run)
    print(f"{run.lexicon.full_table.height:,} rows; {run.info['signature']}")
    with TemporaryDirectory(prefix="idiomine-") as directory, sync_playwright() as playwright:
        copy_run_with_marks(arguments.run, Path(directory), run.lexicon.table)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        page = browser.new_page(viewport={"width": 1440, "height": 860})
        page.add_init_script(TIMER_SCRIPT)
        scenarios = list(build_scenarios(page, run, arguments.repeats))

        start_time = time.perf_counter()
        command = [*QUIET_IDIOMINE_COMMAND, "explore", directory, "--port", "0", "--no-browser"]
        server = psutil.Popen(command, stdout=subprocess.PIPE, text=True)
        try:
            url = server.stdout.readline().strip()
            time_startup(page, url, start_time)
            time_scenarios(page, url, scenarios)
            time_documents(page, url, run)
            memory = server.memory_info()
            mapped_bytes = getattr(memory, "shared", 0)
            private_bytes = memory.rss - mapped_bytes
            print(f"server memory: {private_bytes / 1e6:.0f} MB, and {mapped_bytes / 1e6:.0f} MB of mapped files")
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
