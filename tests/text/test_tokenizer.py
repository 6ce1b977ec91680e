import pytest
from hypothesis import given
from hypothesis import strategies as st

from idiomine.runtime.jit import interpret_kernels
from idiomine.text.characters import LEGACY_RULES_VERSION
from idiomine.text.tokenizer import BOUNDARY_MASK, KIND_SHIFT, URL, split_tokens, split_words, tokenize


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("लाल किला दिल्ली", "लाल|किला|दिल्ली"),
        ("a front for the 3 banks", "a|front|for|the|3|banks"),
        ("don't don’t", "don't|don't"),
        ("snake_case well-known", "snake_case|well-known"),
        ("1,000.50 km, 3.", "1,000.50|km|,|3|."),
        ("the U.S. army, e.g. here", "the|U.S.|army|,|e.g.|here"),
        ("cafe\u0301 ﬁsh hy\u00adphen\u200b", "café|fish|hyphen"),
        ("'red tape'", "'|red|tape|'"),
    ],
)
def test_split_words_text_gives_expected_tokens(text, expected):
    assert split_words(text) == expected.split("|")


@pytest.mark.parametrize(
    ("text", "expected_first_words"),
    [
        ("It was red. Tape held it.", ["It", "Tape"]),
        ("it was red. tape held it", ["it", "tape"]),
        ('He said "red!" Tape held.', ["He", "Tape"]),
        ("Mr. J. Smith left", ["Mr"]),
        ("is […] long\nnext", ["is", "long", "next"]),
    ],
)
def test_tokenize_sentence_starts_have_boundary_flag(text, expected_first_words):
    flags = tokenize(text.encode()).flags
    assert [
        word for word, flag in zip(split_words(text), flags, strict=True) if flag & BOUNDARY_MASK
    ] == expected_first_words


def test_tokenize_url_is_one_token_without_trailing_punctuation():
    text = "see (https://example.org/a?b=1), www.example.org."
    urls = [
        word
        for word, flag in zip(split_words(text), tokenize(text.encode()).flags, strict=True)
        if flag >> KIND_SHIFT == URL
    ]
    assert urls == ["https://example.org/a?b=1", "www.example.org"]


@given(st.text(st.characters(exclude_categories=["Cs", "Cc", "Cf"], max_codepoint=0x3FFFF) | st.sampled_from(" .'\n")))
def test_tokenize_any_text_covers_all_non_whitespace_in_order(text):
    data = text.encode()
    starts, ends, _ = tokenize(data)
    assert (starts < ends).all()
    assert "".join(data[start:end].decode() for start, end in zip(starts, ends, strict=True)) == "".join(text.split())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("de l'eau dell’acqua d'Artagnan L'ÉTÉ l'8", "de|l'|eau|dell'|acqua|d'|Artagnan|L'|ÉTÉ|l'|8"),
        ("qu'aujourd'hui quelqu'un chef-d'œuvre", "qu'|aujourd'hui|quelqu'un|chef-d'œuvre"),
        ("o'clock O'Brien all's c'mon auto's п'ять", "o'clock|O'Brien|all's|c'mon|auto's|п'ять"),
        ("_red tape_ __snake__case__", "_|red|tape|_|__|snake__case|__"),
        ("tape† up¹² km² 10³ x²", "tape|†|up|¹²|km²|10³|x²"),
        ('דו"ח דו"חות ה"ספר"', 'דו"ח|דו"חות|ה|"|ספר|"'),
        ("བོད་པ་ ཡིན།", "བོད་པ་|ཡིན|།"),
    ],
)
def test_split_words_attached_characters_give_expected_tokens(text, expected):
    assert split_words(text) == expected.split("|")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("@ann good morning pic.example.com/x1", ["@ann", "pic.example.com/x1"]),
        (
            "Ask a.b+c@mail.example.org.Then @bo_b's @cy@example.social.",
            ["a.b+c@mail.example.org", "@bo_b's", "@cy@example.social"],
        ),
        ("(http://example.org/a_(b))and www.example.org—so", ["http://example.org/a_(b)", "www.example.org"]),
        ('http://example.org,then <a href="http://example.org/a">', ["http://example.org", "http://example.org/a"]),
        ("EXAMPLE.COM example.org:80/a example.co.uk.", ["EXAMPLE.COM", "example.org:80/a", "example.co.uk"]),
        ("end.Next end.it the end.Net U.S.Army notes.txt amig@s 3 @ 5 note:this", []),
    ],
)
def test_split_tokens_addresses_are_single_tokens(text, expected):
    assert [word for word, kind in split_tokens(text) if kind == URL] == expected


def test_split_tokens_legacy_version_keeps_tokens_of_release_0_1_0():
    tokens = split_tokens("l'eau _red tape¹ @ann example.com", LEGACY_RULES_VERSION)
    assert "|".join(word for word, _ in tokens) == "l'eau|_red|tape¹|@|ann|example|.|com"


@given(st.lists(st.sampled_from([*" .'’_@/:+-\"(),¹†\nlaAדח1", "com", "www", "http://"]), max_size=20).map("".join))
def test_tokenize_addresses_and_clitics_interpreted_equals_compiled_and_covers_text(text):
    with interpret_kernels():
        interpreted_tokens = split_tokens(text)
    assert interpreted_tokens == split_tokens(text)
    assert "".join(word for word, _ in interpreted_tokens) == "".join(text.replace("’", "'").split())
