import gzip
import itertools

import pytest

from idiomine.errors import IdiomineError
from idiomine.pos.tagger import read_tagger
from idiomine.pos.tags import TAG_NAMES
from idiomine.pos.training import pack_tokens, train_tagger
from idiomine.pos.treebanks import convert_sentences, read_treebank


def format_sentence(*rows):
    """Each row has the ID, FORM, LEMMA, UPOS, FEATS, HEAD, DEPREL and MISC. Omitted cells are _."""
    cells = [[*row.split(), *"_" * 8][:8] for row in rows]
    return "".join("\t".join([*row[:4], "_", *row[4:7], "_", row[7]]) + "\n" for row in cells) + "\n"


def format_treebank(nouns):
    """In this language, moka is a noun after the determiner, and a form of the verb mokar after a noun."""
    return "".join(
        format_sentence("1 ta ta DET", f"2 {noun} {noun.removesuffix('n')} NOUN", f"3 {verb} {verb}r VERB")
        for noun, verb in itertools.product(nouns, ["moka", "sila", "runa"])
    )


def test_train_tagger_new_language_tags_and_lemmatizes(tmp_path):
    (path := tmp_path / "a.conllu.gz").write_bytes(
        gzip.compress(format_treebank(["moka", "pelun", "dor"]).encode() * 5)
    )
    for name in ("first.npz", "second.npz"):
        train_tagger([path], "xx").save(tmp_path / name)
    assert (tmp_path / "first.npz").read_bytes() == (tmp_path / "second.npz").read_bytes()
    tagger = read_tagger(tmp_path / "first.npz")
    (test_path := tmp_path / "test.conllu").write_text(format_treebank(["moka", "unseen"]))
    forms, tokens, expected = pack_tokens(convert_sentences(read_treebank(test_path), "xx"))
    assert tagger.tag_tokens(tokens, tagger.encode_forms(forms)).tolist() == expected.tolist()
    read_form = tagger.create_reading_function()
    assert (tagger.lang, read_form("Moka")[:2], read_form("pelun")[:2]) == ("xx", ("moka", "mokar"), ("pelu", None))


@pytest.mark.parametrize(
    "rows", [["1 a _ NOUN"], ["1 . . PUNCT"], ["1 a _ VERB", "2  _ X"], ["1 \u200b _ X", "2 b b VERB", "3 \u200b _ X"]]
)
def test_train_tagger_minimal_treebank_succeeds(tmp_path, rows):
    (path := tmp_path / "a.conllu").write_text(format_sentence(*rows) + format_sentence("1 c _ X"))
    train_tagger(path, "xx").save(tmp_path / "tagger.npz")
    assert read_tagger(tmp_path / "tagger.npz").create_reading_function()("Z").word == "z"


@pytest.mark.parametrize(
    ("content", "message"), [("", "UPOS"), (format_sentence("1 a a NN"), "UPOS"), ("Plain text.\n", "line 1")]
)
def test_train_tagger_invalid_treebank_raises(tmp_path, content, message):
    (path := tmp_path / "a.conllu").write_text(content)
    with pytest.raises(IdiomineError, match=message):
        train_tagger([path], "xx")


@pytest.mark.parametrize(
    ("lang", "rows", "expected"),
    [
        ("en", ["1 do do AUX _ 0 _ SpaceAfter=No", "2 n't not PART"], "don't/AUX"),
        ("en", ["1-2 John's", "1 John John PROPN", "2 's 's PART"], "John's/POSSESSIVE"),
        ("en", ["1-2 John's", "1 John John PROPN", "2 's be AUX"], "John's/PROPN"),
        ("en", ["1 Mr. Mr. PROPN", "2 up up ADP _ 1 compound:prt"], "Mr/PROPN ./PUNCT up/PARTICLE"),
        ("en", ["1 ad ad NOUN _ 3 _ SpaceAfter=No", "2 - - PUNCT _ 1 _ SpaceAfter=No", "3 free _ ADJ"], "ad-free/ADJ"),
        ("es", ["1-2 del", "1 de de ADP", "2 el el DET"], "del/ADP"),
        ("es", ["1 me yo PRON _ 2", "2 voy ir VERB Number=Sing|Person=1"], "me/REFLEXIVE voy/VERB"),
        ("es", ["1 me yo PRON _ 2", "2 ve ver VERB Number=Sing|Person=3"], "me/PRON ve/VERB"),
        ("cs", ["1 šel jít VERB VerbForm=Part|Voice=Act"], "šel/VERB"),
    ],
)
def test_convert_sentences_tokens_have_tag_of_head_or_host(tmp_path, lang, rows, expected):
    (path := tmp_path / "a.conllu").write_text(format_sentence(*rows))
    tokens = convert_sentences(read_treebank(path), lang)
    assert " ".join(f"{token.form}/{TAG_NAMES[token.tag]}" for token in tokens) == expected
