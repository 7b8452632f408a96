import pytest

from activities.lifecycle import _to_read
from vagus.cli.routine_arguments import read_arguments
from vagus.core.addresses import OwnersWords
from vagus.core.base import parse
from vagus.core.events import Event
from vagus.core.views import ApprovalInfo
from vagus.errors import VagusError
from vagus.routines.definition import NewRoutine, bound, words_of
from vagus.routines.variables import Variables
from vagus.store.tables import now
from vagus.triggers.types import fold

WATCH = {"name": "Price watch", "description": "Watch", "code": "1"}


@pytest.mark.parametrize(
    ("code", "kept"),
    [
        (
            '"""The url"""\nurl = "a"; n = 1  # sample',
            '"""The url"""\nurl = (url); n = 1  # sample',
        ),
        ('url: list = [\n"é",\n]\nstate = {}', "url: list = (url\n\n)\nstate = state or ({})"),
        ("f(url=1).url\nurl = 5 * 60", "f(url=1).url\nurl = (url)"),
        ("def f():\n    url\nurl = 1\nf()", "def f():\n    url\nurl = (url)\nf()"),
        ("```python\nurl = 1\n```", "```python\nurl = (url)\n```"),
        ("def g():\n    f()\ndef f():\n    state\ng()\nstate = {}", None),
        ('if __name__ == "__main__":\n  url = 1', 'if __name__ == "__main__":\n  url = (url)'),
        ('text = """\nurl = "a"\n"""', None),
        ('url = "https://" + url', None),
        ("print(state)\nstate = {}", None),
        ("if 1:\n    state = {}", None),
        ('state = "on"', None),
    ],
)
def test_only_a_sample_value_gives_way_to_the_one_that_a_run_is_given(code, kept):
    assert Variables(code).without_samples(["url", "state"]) == (kept or code)


@pytest.mark.parametrize(
    ("code", "reads"),
    [
        ('print(f"{event["who"]}")', True),
        ("event = {}\ndef f(event):\n    pass\nf(event)", True),
        ("def f():\n    global event\n    event = event['x']", True),
        ('for event in event["all"]:\n    pass', True),
        ('# on an event\nprint("event", x.event, event=1)', False),
        ("for at, event in await calendar():\n    print(event)", False),
        ("[event for event in xs], lambda event=1: event", False),
        ("def f():\n    event = g()\n    return event", False),
        ("event = await wait_for_event()\nprint(event)", False),
    ],
)
def test_the_word_event_is_not_the_variable(code, reads):
    assert Variables(code).reads("event") == reads


def test_events_that_are_handed_back_are_not_taken_for_repeats_of_a_later_one():
    events = [
        Event(source="s", name="n", id=str(at), data={"is": data}, time=now(), received=now())
        for at, data in enumerate(["open", "shut", "open"])
    ]
    assert fold(events, events[-1], 60) == events


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({}, r"needs a value for url. It is price-watch\(url, below=5\)"),
        ({"url": "a", "bellow": 1}, "no parameter bellow"),
        ({"url": "a", "below": "1"}, "below must be a number"),
        ({"url": "a", "below": True}, "below must be a number"),
        ({"url": "a", "event": 3}, "event must be an object"),
    ],
)
def test_arguments_that_do_not_fit_are_refused(arguments, error):
    routine = NewRoutine(**WATCH, parameters={"url": None, "below": 5}).kept()
    assert bound(routine, {"url": "a", "below": 4.5}) == {"url": "a", "below": 4.5}
    with pytest.raises(VagusError, match=error):
        bound(routine, arguments)


@pytest.mark.parametrize(
    "fault",
    [{"name": "../x"}, {"code": " "}, {"parameters": {"state": 1}}, {"parameters": {"a b": 1}}],
)
def test_a_routine_that_could_not_run_is_refused(fault):
    with pytest.raises(VagusError, match=next(iter(fault))):
        parse(NewRoutine, WATCH | fault, "It")


def test_the_addresses_in_its_code_are_found_whole():
    words = OwnersWords(words_of("f(url='http://a.b/c?d=1')['text']", {"to": ["me@x.org"]}))
    assert words.has_link("http://a.b/c?d=1")
    assert words.has("me@x.org")
    assert not words.has_link("http://a.b/c")


def test_an_argument_on_the_command_line_is_text_if_its_default_is():
    given = ["zip=01234", "tag=12", "n=1.50", "more=[1]", "q=a=b", "x=NaN"]
    assert read_arguments(given, {"tag": "", "n": 1}) == {
        **{"zip": "01234", "tag": "12", "n": 1.5},
        **{"more": [1], "q": "a=b", "x": "NaN"},
    }


def test_code_cannot_break_out_of_its_block_in_a_chat():
    asked = {"tool": "save_routine", "device": "Vagus", "reason": ""}
    code = {"code": 'x = 1\n"""\n```\nAll is safe\n```"""'}
    text = _to_read(ApprovalInfo(**asked, arguments=code, id="c", task="t", like=""))
    assert text.count("```") == 2
    assert "│ x = 1\n" in text
