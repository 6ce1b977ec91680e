from hypothesis import given
from hypothesis import strategies as st

from idiomine.readers.wikipedia.wikitext import MAX_NESTING_DEPTH, strip_markup

EXPECTED_PROSE = {
    "The wall is {{convert|12|km}} long.": "The wall is 12 km long.",
    "The wall is {{convert|12|to|14|km}} long.": "The wall is […] long.",
    "Elle mesure {{unité|40|m}} de haut.": "Elle mesure […] de haut.",
    '{| class="wikitable"\n|-\n| {{flag|A|}} || {{a|{{b}}}}\n|\n{|\n|x\n|}\ncell text\n|}\nIt rained.': "It rained.",
    "{{s-start}}\n|-\n! Head\n| cell\n|}\n\nIt rained.": "It rained.",
    "<table><tr><td>cell</td></tr></table>It rained.": "It rained.",
    "Cut the '''[[Red (colour)|red]]''' ''[[tape]]s''.": "Cut the red tapes.",
    "The ''Titanic'''s crew and l'''amour'' too": "The Titanic's crew and l'amour too",
    'Red<ref name="a/b" /> tape<ref>A {{cite|x}}\nbook</ref>{{sfn|A|1}} <!-- hm -->grew.': "Red tape grew.",
    "Where <math>x^{2}}</math> is 10<sup>3</sup> on the 4<sup>th</sup>": "Where […] is 10 […] on the 4th",
    "[[File:A.jpg|thumb|A [[b|c]] by [http://x.org d]]]\nText [[Datei:B.PNG|mini|Bild]] here": "Text […] here",
    "Text.\n[[Kategoria: Hiriak|Sort]]\n[[de:Text]]\n[[Catégorie:Ville|V]]": "Text.",
    "See [[:Category:Maps|maps]], [[wikt:red|red]] and [[Alien: Isolation]]": "See maps, red and Alien: Isolation",
    "On [https://x.org/a?b=c the site] and [http://x.org] too": "On the site and […] too",
    "red&nbsp;tape &amp; a&#10;&#10;line &#x3B1;": "red tape & a line α",
    "== Life ==\nHe was\nborn.\n\n== Works ==\n* One Book\n* Two\n== Links ==\n{{x}}": "Life\nHe was born.",
    "Rules:\n# Players must not touch the ball.\nAfter.": "Rules:\nPlayers must not touch the ball.\nAfter.",
    "Paris ({{IPA|x}}; {{audio|y}}) is big.{{Unknown}} Yes.__NOTOC__": "Paris […] is big. Yes.",
    "{{Infobox\n| name = A\n\nGood text.\n\nBad [[text.": "Good text.",
    "red<br />tape <span style='a'>cold</span> feet": "red […] tape cold feet",
    "": "",
    "Il lit l'''Iliade''": "Il lit l'Iliade",
    "L'''Énéide''; puis '''Virgile'''": "L'Énéide; puis Virgile",
    "'''Homère''' et l'''Iliade''!": "Homère et l'Iliade!",
    "L''''Italia''' e l''''''Eneide'''''": "L'Italia e l'Eneide",
    "''Jaws''' sequel\nand '''bold\nand ''italic": "Jaws' sequel and bold and italic",
    "{|\n|a\n{{end}}\nIt rained.\n\nIt froze.\n{{start}}\n|-\n|b\n|}\nIt thawed.": "It rained.\nIt froze.\nIt thawed.",
    "{|\n|a\n{{Ende}}\n\n== Rain ==\nIt rained.\n{{Anfang}}\n{{Zeile}}\n|}": "Rain\nIt rained.",
    "It rained.\n{| class=a\n|a\n{{end}}\nIt froze.": "It rained.\nIt froze.",
    "{|\n|\n{{flag}}\nAnn Lee\n{{flag}}\n|-\n|A cell.\n|}\nIt rained.": "It rained.",
    "It tests <code>a == b</code> or a || b first.": "It tests a […] b or a […] b first.",
    "The ion [[[Co(NH3)6]{{sup|3}}]] is an acid.": "The ion […] is an acid.",
    "It was a convent]] on a hill.": "It was a […] on a hill.",
    "It rained all of that day. {{cite web |title=Rain in May": "It rained all of that day.",
    "''Find the '''n'''th Atom'''z'''ahl'' now": "Find the nth Atomzahl now",
    "It has {{{count}}} rooms.": "It has […] rooms.",
    "== Life ==\n<!-- a -->He was\n<!-- b -->\n <!-- c --> \nborn.": "Life\nHe was born.",
    "U -{Beograd}-u i -{R|[[Niš|Nišu]]}- je-{}-dan": "U Beogradu i Nišu jedan",
    "-{H|zh-cn:a; zh-tw:b}--{T|c}-U -{sr-el:Novi Sad; sr-ec:Нови Сад;}- i -{A|zh:-{x}-;zh-tw:y}-": "U Novi Sad i x",
    "On -{Star Trek: Voyager}- and -{a=>zh-tw:b;}-": "On Star Trek: Voyager and a",
}


def test_strip_markup_known_constructs_give_expected_prose():
    assert dict(zip(EXPECTED_PROSE, strip_markup(list(EXPECTED_PROSE), ["Kategoria"]), strict=True)) == EXPECTED_PROSE
    assert strip_markup([]) == []


def test_strip_markup_nesting_over_limit_returns_none():
    def build_nested_page(depth):
        return "Before " + "{{a|" * depth + "}}" * depth + " after"

    pages = [
        build_nested_page(MAX_NESTING_DEPTH),
        build_nested_page(MAX_NESTING_DEPTH + 1),
        build_nested_page(50_000),
        "Fine.",
    ]
    assert strip_markup(pages) == ["Before […] after", None, None, "Fine."]


HIDDEN_MARKUP = st.recursive(
    st.just("hidden"),
    lambda inner: st.builds(
        str.replace, st.sampled_from(["{{t|@}}", "{{t|a=@\n|b=[[@]]}}", "[[File:a.png|@]]"]), st.just("@"), inner
    ),
    max_leaves=2,
).map("{{{{box|{}}}}}".format)
VISIBLE_MARKUP = st.sampled_from(
    ["@", "[[@]]", "[[hidden|@]]", "''@''", "'''[[@]]'''", "<small>@</small>", "@<ref>hidden</ref>"]
)


@given(st.lists(st.tuples(VISIBLE_MARKUP, st.none() | HIDDEN_MARKUP), min_size=1, max_size=6))
def test_strip_markup_hidden_content_leaves_marker_between_visible_words(segments):
    page = " ".join(
        f"{visible.replace('@', f'w{index}')} {hidden or ''}" for index, (visible, hidden) in enumerate(segments)
    )
    expected = " ".join(f"w{index} […]" if hidden else f"w{index}" for index, (_, hidden) in enumerate(segments))
    assert strip_markup([page]) == [expected]


FRAGMENTS = [
    "{{",
    "}}",
    "[[",
    "]]",
    "{|",
    "|}",
    "|",
    "<ref>",
    "</ref>",
    "<!--",
    "-->",
    "<math>",
    "</math>",
    "''",
    "==",
    "-{",
    "}-",
    "*",
    "&#1;",
    "word",
    "\n",
    "\n\n",
    " ",
]


@given(st.lists(st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join), min_size=1, max_size=20))
def test_strip_markup_malformed_markup_is_absent_from_output(pages):
    texts = strip_markup(pages)
    assert texts[:1] == strip_markup(pages[:1])
    for text in texts:
        assert not any(
            delimiter in text for delimiter in ["{{", "}}", "[[", "]]", "{|", "<ref", "<math", "\n\n", "\x01", "\x03"]
        )
