import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bodies.telegram.markdown import render
from bodies.telegram.styled import Styled
from tests.bodies.telegram.fake import check_text, covered


def shown(styled):
    entities = [each.to_dict() for each in styled.entities()]
    check_text(styled.text, entities)
    return styled.text, [
        (e["type"], covered(styled.text, e), *(e[k] for k in ("url", "language") if k in e))
        for e in entities
    ]


@pytest.mark.parametrize(
    ("markdown", "text", "entities"),
    [
        ("# Plan\n😀 **b** *i* ~~s~~", "Plan\n\n😀 b i s",
         [("bold", "Plan"), ("bold", "b"), ("italic", "i"), ("strikethrough", "s")]),
        ("**注意：**这是**“重点”**吗", "注意：这是“重点”吗",
         [("bold", "注意："), ("bold", "“重点”")]),
        ("**run `ls` now**", "run ls now", [("bold", "run "), ("code", "ls"), ("bold", " now")]),
        ("```py\nif a<b:\n\t@wraps\n```", "if a<b:\n    @wraps",
         [("pre", "if a<b:\n    @wraps", "py")]),
        ("> a\n>\n> > b", "a\n\n> b", [("blockquote", "a\n\n> b")]),
        ("- a\n  - b\n    more\n- [x] c", "• a\n    ◦ b\n        more\n☑ c", []),
        ("7. a\n7. b\n\n---\n\n1. c\n3. d", "7. a\n8. b\n\n———\n\n1. c\n3. d", []),
        ("[the `docs`](https://example.com/a_(b))", "the docs",
         [("text_link", "the docs", "https://example.com/a_(b)")]),
        ("![a cat](https://example.com/c.png)", "a cat",
         [("text_link", "a cat", "https://example.com/c.png")]),
        ("[app](http://localhost:8000)", "app (http://localhost:8000)", []),
        ("[you](tg://user?id=5)", "you (tg://user?id=5)", [("code", "tg://user?id=5)")]),
        ("[news](https://T.me/b?start=yes)", "news (https://T.me/b?start=yes)", []),
        ("ask @**all**_here, /undo", "ask @all_here, /undo",
         [("code", "@all_here"), ("code", "/undo")]),
        ("| 名 | n |\n|--|--|\n| tea | **2** |", "名   n\n---  -\ntea  2",
         [("pre", "名   n\n---  -\ntea  2")]),
        ("| Shop | Site | Note |\n|-|-|-|\n| A | [x](https://a.example) | |\n| B | | shut |",
         "Shop: A\nSite: x\nNote: \n\nShop: B\nSite: \nNote: shut",
         [("bold", "Shop: A"), ("text_link", "x", "https://a.example"), ("bold", "Shop: B")]),
        ("| a |\n|-|\n| `ls | wc` |", "| a |\n|-|\n| `ls | wc` |",
         [("pre", "| a |\n|-|\n| `ls | wc` |")]),
    ],
)  # fmt: skip
def test_markdown_becomes_text_and_entities(markdown, text, entities):
    assert shown(render(markdown)) == (text, entities)


@pytest.mark.parametrize(
    "text",
    [
        "<b>a</b> & <a href='x'>1 < 2</a> ||not hidden||",
        "snake_case_name in __init__.py, 2*3*4 and 2**8 + 2**9",
        "a@example.com, and/or /usr/bin, https://example.com/@name?to=/home",
        "[1]: https://example.com/source",
        "so **half a draft [link](https://exa",
        "```",
        pytest.param("*" * 2_000 + "deep" + "*" * 2_000, id="deep emphasis"),
        pytest.param(">" * 300 + " deep", id="deep quote"),
        pytest.param("|a" * 60 + "\n" + "|-" * 60 + "\nx" * 60, id="table of empty cells"),
    ],
)
def test_text_stays_text(text):
    assert shown(render(text)) == (text, [])


def test_literal_text_keeps_every_character_and_nothing_in_it_is_live():
    text = "😀 **rm** <i>/approve 7</i> /new@a_bot, @someone tg://resolve?domain=x"

    assert shown(Styled(text + " @\rother \ud83d")) == (
        text + " @other \ufffd",
        [("code", each) for each in ("/new@a_bot", "@someone", "tg://resolve?domain=x", "@other")],
    )


MARKS = (
    *("**", "*", "_", "__", "~~", "`", "\n```\n", "\n", "\n\n", "\n> ", "\n- ", "\n  1. ", "\n# "),
    *("[", "](https://a.example)", "](tg://x)", "![", "|", "\n|-|-|\n", "\\", "&#13;", "    "),
    *(" ", "word", "😀", "字", "@name", "/go", "https://a.example/"),
)


@settings(max_examples=300)
@given(st.lists(st.sampled_from(MARKS), max_size=30).map("".join))
def test_telegram_takes_any_markdown_however_broken_and_no_word_is_lost(markdown):
    text, _ = shown(render(f"{markdown}\nend"))

    assert text.count("word") >= markdown.count("word") and "end" in text
