import pytest

from activities.lifecycle import _to_read
from vagus.cli.routine_arguments import read_arguments
from vagus.core.addresses import OwnersWords
from vagus.core.base import parse
from vagus.core.views import ApprovalInfo
from vagus.errors import VagusError
from vagus.routines.definition import NewRoutine, bound, without_samples, words_of

WATCH = {"name": "Price watch", "description": "Watch", "code": "1"}


@pytest.mark.parametrize(
    ("code", "kept"),
    [
        ('# the url\nurl = "http://a/url"  # sample\nprint(url)', "# the url\n\nprint(url)"),
        ('url: list = [\n"a",\n]\nstate = {}\nurl', "\n\n\n\nurl"),
        ('url = "https://" + url', None),
        ("print(state)\nstate = {}", None),
        ("if 1:\n    state = {}", None),
        ("url_2 = url", None),
    ],
)
def test_only_a_sample_value_gives_way_to_the_one_that_a_run_is_given(code, kept):
    assert without_samples(code, ["url", "state"]) == (kept or code)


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
