import gzip
import json
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import idiomine
from idiomine.matching.writers.chunks import number_blocks, search_chunk
from idiomine.matching.writers.joined import join_matches, unjoin_text
from idiomine.matching.writers.jsonl import JsonLinesFormatter
from idiomine.readers.blocks import Block, Verbatim


def parse_json_lines(output):
    return [json.loads(line) for line in output.split("\n")[:-1]]


def test_tag_command_in_pipe_writes_json_lines(cli, run_directory):
    output = cli("tag", "--lexicon", run_directory, stdin="\ufeffé red tape\r\n\r\n😀 She lost her temper.").stdout
    assert parse_json_lines(output) == [
        {"expression": "red tape", "compositionality": 0.01, "text": "red tape", "line": 1, "start": 2, "end": 10}
        | {"words": [[2, 5], [6, 10]], "location": "line 1", "sentence": "é red tape"}
        | {"category": None, "probability": None},
        {"expression": "lose his temper", "compositionality": 0.1, "text": "lost her temper", "line": 3, "start": 6}
        | {"end": 21, "words": [[6, 10], [15, 21]], "location": "line 3", "sentence": "😀 She lost her temper."}
        | {"category": None, "probability": None},
    ]


TEXT_FRAGMENTS = st.lists(
    st.sampled_from(["a", "é", "a", " ", " ", "_", "\\", "\\x20", '"', "\t", "\x01", "\u00a0", "\n", "😀"])
)
ESCAPING_LEXICON = idiomine.load(["a é", "a a", 'é "', "a_ a", "\\ a", "é 😀 a"])


def search_text(text, overlaps=False):
    block = Block(text.encode(), 'a"b', verbatim=Verbatim(text.encode(), np.zeros(0, np.int64)))
    (chunk,) = number_blocks([block])
    return search_chunk(chunk._replace(first_line=98), ESCAPING_LEXICON._get_matcher(), overlaps)


@given(TEXT_FRAGMENTS)
def test_json_lines_of_random_text_equal_find(fragments):
    text = "".join(fragments * 3)
    records = parse_json_lines(b"".join(JsonLinesFormatter(True).format_matches(search_text(text, True))).decode())
    for record in records:
        assert record.pop("location") == f"line {record['line']}"
        assert record["text"] in record.pop("sentence")
    assert records == [
        {**match._asdict(), "words": list(map(list, match.words)), "line": line_number, "file": 'a"b'}
        for line_number, line in enumerate(text.split("\n"), 98)
        for match in ESCAPING_LEXICON.find(line, overlaps=True)
    ]


@given(TEXT_FRAGMENTS)
def test_unjoin_of_random_joined_text_restores_it(fragments):
    text = "".join(fragments * 3)
    joined = bytes(join_matches(search_text(text)))
    assert unjoin_text(joined).decode() == text
    assert len(joined.decode().split()) == len(text.split()) - sum(
        len(match.text.split()) - 1 for match in ESCAPING_LEXICON.find(text)
    )


def test_unjoin_command_after_tag_command_restores_text(cli, run_directory):
    text = "Cut red tape, not red_tape.\n\nHe gave it up.\n"
    joined = cli("tag", "-l", run_directory, "--format", "joined", stdin=text).stdout
    assert joined == "Cut red_tape, not red\\_tape.\n\nHe gave_it_up.\n"
    assert cli("unjoin", stdin=joined).stdout == text


def test_tag_across_chunks_and_files_keeps_line_order(run_directory, file_factory, tmp_path):
    line_count = 12_000
    paths = [
        file_factory("big.txt", f"é and so the red tape.{' ' * 450}\n" * line_count),
        file_factory("small.gz", gzip.compress(b"\ngive up")),
    ]
    idiomine.tag(paths, output := tmp_path / "matches.jsonl", lexicon=run_directory)
    positions = [(match["file"], match["line"], match["start"]) for match in parse_json_lines(output.read_text())]
    assert positions == [(str(paths[0]), line + 1, 13) for line in range(line_count)] + [(str(paths[1]), 2, 0)]


def test_tag_command_on_text_writes_cupt(cli, run_directory):
    output = cli("tag", "-l", run_directory, "--format", "cupt", "--overlaps", "--threshold", 0.5,
                 stdin="Give it up! Red tape measure.\n").stdout  # fmt: skip
    header, *lines = output.splitlines()
    assert header.endswith("MISC PARSEME:MWE")
    assert [line for line in lines if line.startswith("# text")] == [
        "# text = Give it up!",
        "# text = Red tape measure.",
    ]
    rows = [line.split("\t") for line in lines if line[:1].isdigit()]
    assert [row[10] for row in rows] == ["1:VID", "*", "1", "*", "1:VID", "1;2:VID", "2", "*"]
    assert [row[1] for row in rows if row[9] == "SpaceAfter=No"] == ["up", "measure"]


def test_tag_command_on_conllu_keeps_annotation(cli, run_directory, file_factory):
    rows = [f"{word_id}\t{form}\tlemma" + "\t_" * 7 for word_id, form in enumerate(["No", "red", "tape"], 1)]
    path = file_factory("blind.cupt", "# text = No red tape\n" + "".join(f"{row}\t_\n" for row in rows))
    assert cli("tag", path, "-l", run_directory).stdout.splitlines()[4:7] == [
        f"{rows[0]}\t*",
        f"{rows[1]}\t1:VID",
        f"{rows[2]}\t1",
    ]


def test_highlight_format_with_control_characters_escapes_them(cli, run_directory, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    output = cli("tag", "-l", run_directory, "--format", "highlight", stdin="\x1b[2J red tape").stdout
    assert output == "\ufffd[2J [red tape](0.01)"


def test_tag_command_on_open_pipe_flushes_each_line(run_directory):
    command = [sys.executable, "-m", "idiomine", "tag", "-l", str(run_directory)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        for line in (1, 2):
            process.stdin.write(b"They cut the red tape.\n")
            assert json.loads(process.stdout.readline())["line"] == line


def test_tag_command_on_one_sentence_does_not_import_numba(cli, run_directory, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    import_log = cli("tag", "-l", run_directory, stdin="red tape").stderr
    assert "polars" in import_log
    assert not {"numba", "scipy", "matplotlib"} & set(import_log.split())


def test_tag_command_with_cp1252_lexicon_requires_lexicon_encoding(cli, file_factory):
    arguments = ["tag", "-l", file_factory("excel.csv", "café society".encode("cp1252")), "--format", "joined"]
    assert "--lexicon-encoding cp1252" in cli(*arguments, stdin="", ok=False).stderr
    assert cli(*arguments, "--lexicon-encoding", "cp1252", stdin="Café society").stdout == "Café_society"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["They cut the red tape."], "echo TEXT |"),
        (["text.txt", "-o", "text.txt"], "also an input"),
        (["text.txt", "--format", "joined", "--overlaps"], "cannot show overlapping"),
        (["text.txt", "--format", "joined", "--summary"], "a summary cannot be written as joined"),
        (["text.txt", "missing", "absent"], "missing does not exist"),
    ],
)
def test_tag_command_with_invalid_arguments_fails(cli, run_directory, file_factory, arguments, message):
    path = file_factory("text.txt", "red tape")
    assert message in cli("tag", "-l", run_directory, *arguments, ok=False, cwd=path.parent).stderr
    assert path.read_text() == "red tape"


def test_tag_command_without_lexicon_uses_english_list(cli):
    [match] = parse_json_lines(cli("tag", stdin="They cut the red tape.\n").stdout)
    assert (match["expression"], match["start"], match["end"]) == ("red tape", 13, 21)


def test_tag_command_min_probability_keeps_the_matches_that_reach_it(cli):
    text = "They cut the red tape, gave up, and went to the bus stop.\n"
    matches = parse_json_lines(cli("tag", "--lang", "en", "--min-probability", 0.01, stdin=text).stdout)
    probabilities = sorted({match["probability"] for match in matches})
    limit = (probabilities[-2] + probabilities[-1]) / 2
    selected_matches = parse_json_lines(cli("tag", "--lang", "en", "--min-probability", limit, stdin=text).stdout)
    assert selected_matches == [match for match in matches if match["probability"] >= limit]


def test_tag_command_on_terminal_highlights_in_color(terminal_cli, run_directory):
    output = terminal_cli("tag", "-l", run_directory, "--overlaps", "--threshold", 0.5, stdin="A red tape measure.")
    assert output == "A \x1b[1;4;36mred tape measure\x1b[0m\x1b[2m(0.01, 0.40)\x1b[0m.\n"


def test_tag_command_with_lemmas_lang_encoding_and_output_applies_them(cli, file_factory, tmp_path):
    text_path = file_factory("text.txt", "Für den roten Faden\n".encode("cp1252"))
    lexicon_path, joined_path = file_factory("list.txt", "roter Faden"), tmp_path / "joined.txt"
    options = ["--lemmas", "--lang", "de", "--encoding", "cp1252", "--format", "joined"]
    cli("tag", text_path, "-l", lexicon_path, *options, "-o", joined_path)
    assert joined_path.read_text() == "Für den roten_Faden\n"
    cli("unjoin", joined_path, "-o", tmp_path / "restored.txt")
    assert (tmp_path / "restored.txt").read_text() == "Für den roten Faden\n"


def test_tag_on_directory_names_files_and_infers_format(file_factory, tmp_path):
    path = file_factory("corpus/text.txt", "red tape")
    idiomine.tag(path.parent, tmp_path / "directory.jsonl", lexicon=["red tape"])
    assert json.loads((tmp_path / "directory.jsonl").read_text())["file"] == str(path)
    idiomine.tag([path], tmp_path / "file.jsonl", lexicon=["red tape"])
    assert "file" not in json.loads((tmp_path / "file.jsonl").read_text())
    idiomine.tag(path, tmp_path / "file.cupt", lexicon=["red tape"])
    assert (tmp_path / "file.cupt").read_text().startswith("# global.columns")


def test_tag_on_large_file_preloads_kernels_and_joins_every_line(file_factory, tmp_path):
    path = file_factory("large.txt", "Cut the red tape now.\n" * 60_000)
    idiomine.tag(path, tmp_path / "joined.txt", lexicon=["red tape"], format="joined")
    assert (tmp_path / "joined.txt").read_bytes() == b"Cut the red_tape now.\n" * 60_000


def test_tag_with_threshold_below_all_scores_logs_warning(run_directory, file_factory, tmp_path, caplog):
    idiomine.tag(file_factory("text.txt", "red tape"), tmp_path / "empty.jsonl", lexicon=run_directory, threshold=-1)
    assert (tmp_path / "empty.jsonl").read_text() == ""
    assert "passes the threshold" in caplog.text


def test_tag_with_format_but_no_output_raises(file_factory):
    with pytest.raises(idiomine.IdiomineError, match="applies to `output`"):
        idiomine.tag(file_factory("text.txt", "red tape"), format="jsonl")


@pytest.mark.parametrize(
    ("parameter", "value"),
    [
        ("inputs", 5),
        ("output", 5),
        ("lexicon", 5),
        ("threshold", "0.2"),
        ("format", "xml"),
        ("overlaps", "no"),
        ("summary", 1),
        ("layout", "pages"),
        ("text_column", 1),
        ("lemmas", "en"),
        ("encoding", None),
        ("lexicon_encoding", None),
    ],
)
def test_tag_with_invalid_argument_names_parameter(file_factory, parameter, value):
    with pytest.raises(idiomine.ParameterError, match=f"`{parameter}` must be"):
        idiomine.tag(**{"inputs": file_factory("text.txt", "red tape"), parameter: value})


def test_tag_and_unjoin_to_marks_file_are_refused(cli, file_factory, marks_path):
    path = file_factory("text.txt", "red tape")
    assert "part of the run" in cli("tag", path, "-l", marks_path.parent, "-o", marks_path, ok=False).stderr
    with pytest.raises(idiomine.IdiomineError, match="part of the run"):
        idiomine.tag(path, marks_path, lexicon=marks_path.parent)
    with pytest.raises(idiomine.IdiomineError, match="part of the run"):
        idiomine.unjoin(path, marks_path)


def test_tag_and_unjoin_to_input_or_lexicon_file_are_refused(file_factory):
    text_path, lexicon_path = file_factory("text.txt", "red_tape"), file_factory("list.txt", "red tape")
    for lexicon in (lexicon_path, idiomine.load(lexicon_path)):
        for output in (text_path, lexicon_path):
            with pytest.raises(idiomine.IdiomineError, match="also an input"):
                idiomine.tag(text_path, output, lexicon=lexicon)
    with pytest.raises(idiomine.IdiomineError, match="also an input"):
        idiomine.unjoin(text_path, text_path)
    assert (text_path.read_text(), lexicon_path.read_text()) == ("red_tape", "red tape")
