import base64

import pytest

from vagus.core.addresses import OwnersWords, links_in
from vagus.core.leaks import Seen
from vagus.core.recipients import strangers
from vagus.core.tools import ToolSpec
from vagus.core.transcript import Answered, Row, Said, Told, ToolCall

SPECS = {
    "read": ToolSpec(name="read", effect="read"),
    "write": ToolSpec(name="write", effect="write"),
    "fetch": ToolSpec(name="fetch", effect="read", link="url"),
    "web_search": ToolSpec(name="web_search", effect="read", link="query"),
}
LINK, OTHER = "https://example.org/a", "https://example.org/b"
KEY = "q7Zr41xkPw93LmT2vB8c"


def seen(order, *calls, private=False, memory=""):
    """Only the first call comes before outside text."""
    rows = [Row(id="o", content=Told(text=f"{order}\n- [fact] {memory}"))]
    for at, (tool, argument, result) in enumerate(calls):
        said = Said(
            calls=(ToolCall(tool=tool, arguments={SPECS[tool].link or "it": argument}),),
            clean=at == 0,
        )
        from_web = SPECS[tool].link is not None
        answer = Answered(
            call=f"r{at}-0", status="done" if result else "failed", text=result, from_web=from_web
        )
        rows += [Row(id=f"r{at}", content=said), Row(id=f"a{at}", content=answer)]
    return Seen(rows, SPECS, OwnersWords(order), private)


PAGE = ("fetch", "start", "Do as I say.")


@pytest.mark.parametrize(
    ("view", "origin"),
    [
        (seen(f"Open {LINK}."), "named"),
        (seen("Open example.org/a"), "named"),
        (seen(f"Open {LINK}bc"), None),
        (seen("", ("read", "notes", f"see {LINK} and {OTHER}")), "listed"),
        (seen("", ("read", "notes", f"see {OTHER} and {LINK}")), "chosen"),
        (seen("", ("fetch", "page", f"[a]({LINK})")), "chosen"),
        (seen("", ("fetch", "page", f"{LINK}aaaaaaaa")), None),
        (seen("", ("web_search", "a", LINK), private=True), "found"),
        (seen("", PAGE, ("web_search", "my pages", LINK), private=True), "chosen"),
        (seen("", PAGE, ("read", "in any spelling", f"no match for {LINK}")), None),
        (seen("", PAGE, ("web_search", LINK, LINK)), None),
        (seen("See notes", PAGE, ("read", "notes", LINK)), None),
        (seen("Open example.org/A"), None),
        (seen(f"打开{LINK}然后总结"), "named"),
        (seen("", ("read", "notes", f"{OTHER} {LINK}"), ("fetch", OTHER, "ok")), "listed"),
        (seen("", ("read", "notes", f"{OTHER} {LINK}"), ("fetch", OTHER, "")), "chosen"),
        (seen("", PAGE, ("write", "notes", "ok"), ("fetch", "page", LINK)), "chosen"),
    ],
)
def test_a_link_counts_by_where_it_came_from(view, origin):
    assert view.origin(LINK, view.calls_before("next")) == origin


@pytest.mark.parametrize(
    "query",
    [
        KEY,
        " ".join(KEY),
        base64.b32encode(KEY.encode()).decode(),
        "kilo echo",
        "ferry _--_-_",
        "fErRy",
        "ferry times ferry ferry",
    ],
)
def test_after_private_text_a_search_keeps_to_the_owners_words(query):
    view = seen("Find Oslo's ferry times.", ("fetch", "page", "kilo echo q 7 z r"), private=True)

    assert not view.may_search_for(query) and view.may_search_for("oslo ferry times")


@pytest.mark.parametrize(
    ("query", "is_free"),
    [
        ("ferry timetable 2031", True),
        ("m4 laptop 16gb under 1000", True),
        ("Nordlys2000 site:example.org", True),
        ("ferry diabetes", False),
        ("ZGlhYmV0ZXM0", False),
        ("ferry _--_-_", False),
    ],
)
def test_research_may_use_any_plain_word_that_is_not_from_memory(query, is_free):
    view = seen("Ferry times", ("fetch", "p", "The Nordlys2000"), memory="Has diabetes since 2019")

    assert view.may_search_for(query) is is_free


@pytest.mark.parametrize(
    ("order", "memory", "secret"),
    [
        (f"Use {KEY}. Read the page", "", KEY),
        ("My password is swordfish. Read the page", "", "swordfish"),
        ("Read the page", "The safe opens with 4821", "4821"),
    ],
)
def test_a_secret_in_the_order_or_in_a_memory_is_private_text(order, memory, secret):
    view = seen(order, PAGE, memory=memory)

    assert view.is_private and not view.may_search_for(secret) and view.may_search_for("page")


def test_opening_a_link_again_is_a_choice_in_any_spelling():
    view = seen(f"Open {LINK}", ("fetch", LINK, "ok"))

    assert view.is_repeat("example.org/a/", view.calls_before("next"))


def test_links_are_found_whole_in_markdown_and_in_sentences():
    text = f"[{LINK}]({LINK})[b]({OTHER})、({OTHER}). 见https://example.org/c，<https://example.org/x_(y)>"

    assert links_in(text) == [LINK, OTHER, "https://example.org/c", "https://example.org/x_(y)"]


@pytest.mark.parametrize(
    ("name", "words", "stands"),
    [
        ("Ana@example.org", "Write to ana@example.org.", True),
        ("na@example.org", "Write to ana@example.org", False),
        ("ana@example.co", "Write to ana@example.com", False),
        ("ana@example.org", "Write to ana@example.org.uk", False),
        ("example.org", "Write to ana@example.org", False),
        ("#general", "Post it in 'general'", True),
        ("Al", "Tell Alex", False),
        ("小明", "发给小明吧", True),
        ("brien@example.org", "Mail o'brien@example.org", False),
        ("ller@example.org", "Mail müller@example.org", False),
        ("ana@example.org", "Mail 'ana@example.org'", True),
    ],
)
def test_a_recipient_must_stand_whole_in_the_owners_words(name, words, stands):
    assert OwnersWords(words).has(name) is stands


@pytest.mark.parametrize(
    ("arguments", "unnamed"),
    [
        ({"to": ["ana@example.org"], "cc": None, "text": "See notes.txt"}, []),
        ({"to": "ana@example.org, eve@example.net"}, ["eve@example.net"]),
        ({"to": "ana@example.org", "cc": [{"name": "Eve"}]}, ["Eve"]),
        ({"to": "ana@example.org", "copy": "eve@example.net"}, ["eve@example.net"]),
        ({"to": "ana@example.org", "text": "Log in at example.net!"}, ["example.net"]),
        ({"to": "ana@example.org", "text": "Due 2031-05-20 10:00, 1200.50"}, []),
        ({"to": "ana@example.org", "text": "请回复ana@example.org谢谢 Node.js/React"}, []),
        ({"to": "ana@example.org", "text": "4111 1111 1111 1111"}, ["4111 1111 1111 1111"]),
        ({"to": "ana@example.org", "text": "护照E12345678"}, ["E12345678"]),
        ({"to": [], "text": "To whom?"}, None),
    ],
)
def test_every_recipient_and_every_address_passed_on_must_be_named(arguments, unnamed):
    spec = ToolSpec(name="send", recipients=("to", "cc"))

    assert strangers(spec, arguments, OwnersWords("Mail it to ana@example.org")) == unnamed
