import pytest

from idiomine.errors import IdiomineError


def format_words(*forms):
    return "".join(f"{index}\t{form}" + "\t_" * 8 + "\n" for index, form in enumerate(forms, 1)) + "\n"


def test_conllu_sentence_is_located_by_id_or_number(file_factory, block_reader):
    content = "# newdoc id = d\n# sent_id = s-1\n" + format_words("red", "tape") + format_words("cold", "feet")
    [block] = block_reader(file_factory("a.conll", content + "# newdoc id = e\n" + format_words("ice")))
    assert (block.text, block.titles) == (b"red tape\ncold feet\n\nice", ["d", "e"])
    assert block.locations == ([0, 9, 20], ["s-1", "sentence 2", "sentence 3"])


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("ID UPOS FORM MISC\n1\tADJ\tred\t_\n2\tNOUN\ttape\tSpaceAfter=No\n3\tPUNCT\t.\t_\n", "red tape."),
        ("FORM UPOS\nred\tADJ\n#\tSYM\ntape\tNOUN\n\ncold\tADJ\n", "red # tape\n\ncold"),
    ],
)
def test_conllu_global_columns_selects_columns(file_factory, text_reader, content, expected):
    assert text_reader(file_factory("a", "\ufeff# global.columns = " + content)) == expected


def test_conllu_global_columns_without_form_raises(file_factory, text_reader):
    with pytest.raises(IdiomineError, match="no FORM"):
        text_reader(file_factory("a", "# global.columns = ID UPOS\n1\tADJ\n"))


def test_wikiextractor_article_is_located_by_title(file_factory, block_reader):
    content = '<doc id="1" title="A &amp; B">\nred tape\n</doc>\n<doc id="2">\ncold feet\n</doc>\n'
    [block] = block_reader(file_factory("wiki_00", content))
    assert block.locations == ([0, 10], ["A & B", "document 2"])
