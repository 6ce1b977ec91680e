import gzip
import html
from bisect import bisect

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from idiomine.errors import IdiomineError
from idiomine.readers.documents import subtitles


def format_srt(*texts):
    """Return contiguous cues of one second each."""
    cues = (f"{i + 1}\n00:00:{i:02},000 --> 00:00:{i + 1:02},000\n{text}\n\n" for i, text in enumerate(texts))
    return "".join(cues)


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["We make ends\nmeet."], "We make ends meet."),
        (["We make ends", "meet."], "We make ends meet."),
        (["We make ends...", "...meet."], "We make ends meet."),
        (["- Break the\n- Ice?", "-No", ">> Yes", "ANNA: Why"], "Break the\nIce?\nNo\nYes\nANNA: Why"),
        (["It was", "-5 outside"], "It was -5 outside"),
        (["<v Anna>We make", "<v.loud Anna>ends</v>", "<v Ben>meet"], "We make ends\nmeet"),
        (['{\\an8}<font color="red"><i>Rain</i></font> &amp;&nbsp;&lt;b&gt;'], "Rain & <b>"),
        (["1 < 2 > 0, {sic} R&D&notes C:\\new"], "1 < 2 > 0, {sic} R&D&notes C:\\new"),
        (["<ruby>base<rt>gloss</rt></ruby>"], "base"),
        (["3", "2", "", "5", "Year\n1984", "7"], "3 2 5 Year 1984 7"),
        (["From 00:00:01,000 to 00:00:02,000"], "From 00:00:01,000 to 00:00:02,000"),
        (["NOTE the time"], "NOTE the time"),
        (["First\n\nsecond"], "First second"),
        (["No.", "No."], "No. No."),
        (["we make", "we make\nends", "ends\nmeet"], "we make ends meet"),
        (["we", "we\nmake", "ends meet", "ends meet"], "we make ends meet"),
        (["we", "we make", "we make ends\nmeet"], "we make ends meet"),
    ],
)
def test_subtitles_cue_text_is_cleaned_and_joined(file_factory, text_reader, texts, expected):
    assert text_reader(file_factory("film.srt", format_srt(*texts))) == expected


def test_webvtt_metadata_is_not_text(file_factory, text_reader):
    content = (
        "WEBVTT - A film\nKind: captions\n\nSTYLE\n::cue { color: red }\n\nREGION\nid:top\n\n"
        "opening\n00:01.000 --> 00:02.000 region:top align:start\nWe make\n\n"
        "NOTE check 00:01.000 and 00:02.000\nagain\n\nNOTE\nlater\n\n"
        "b7-2\n0:0:2.0 --> 0:0:3.50\nends meet.\n\nNOTE the end\n"
    )
    assert text_reader(file_factory("film.vtt", content)) == "We make ends meet."


def test_webvtt_rolling_captions_count_once(file_factory, block_reader):
    content = (
        "WEBVTT\n\n00:01.000 --> 00:02.990\n \nwe<00:00:01.500><c> make</c><00:00:02.000><c> ends</c>\n\n"
        "00:02.990 --> 00:03.000\nwe make ends\n \n\n00:03.000 --> 00:04.990\nwe make ends\nmeet\n\n"
        "00:04.990 --> 00:05.000\nmeet\n \n\n01:01:02.500 --> 01:01:03.000\nmeet\n"
    )
    [block] = block_reader(file_factory("film.vtt", content))
    assert block.text == b"we make ends meet\nmeet"
    assert block.locations == ([0, 13, 18], ["00:00:01.000", "00:00:03.000", "01:01:02.500"])


@pytest.mark.parametrize(
    "convert",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("\n", "\r\r\n").encode(),
        lambda text: text.replace("\n", " \n").encode(),
        lambda text: text.replace("\n\n", "\n").encode(),
        lambda text: text.replace("\n", "\n\n").encode(),
        lambda text: text.replace(",000", "").strip().encode(),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_subtitles_saved_differently_give_same_text(file_factory, text_reader, convert):
    path = file_factory("film.srt", convert(format_srt("Zoë makes", "ends\nmeet", "in 1984")))
    assert text_reader(path) == "Zoë makes ends meet in 1984"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Plain text.\n", "film.srt has no SRT or WebVTT cue timing"),
        (format_srt("One") + "2\n00:00:01,000 --> 00:", "line 6 has an invalid cue timing"),
    ],
)
def test_subtitles_invalid_file_raises_error(file_factory, text_reader, content, message):
    with pytest.raises(IdiomineError, match=message):
        text_reader(file_factory("film.srt", content))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.from_regex(r"[a-z0-9é<&:]{1,8}", fullmatch=True), min_size=1, max_size=20))
def test_subtitles_random_cues_keep_text_and_start_time(file_factory, block_reader, monkeypatch, words):
    monkeypatch.setattr(subtitles, "_CUE_BATCH_SIZE", 3)
    [block] = block_reader(file_factory("film.srt", format_srt(*map(html.escape, words))))
    assert block.text.decode() == " ".join(words)
    offsets, values = block.get_locations()
    for index in range(len(words)):
        offset = sum(len(word.encode()) + 1 for word in words[:index])
        assert values[bisect(offsets, offset) - 1] == f"00:00:{index:02}.000"


def test_extract_command_reads_subtitles(file_factory, cli):
    path = file_factory("film.srt", format_srt("<i>We make ends\nmeet.</i>"))
    assert cli("extract", path).stdout.strip() == "We make ends meet."
