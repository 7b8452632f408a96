import pytest

from vagus import plugins
from vagus.cli.forms import given_here, options_of
from vagus.connections.files import NAME
from vagus.connections.kinds import all_kinds
from vagus.connections.values import hide, merged, require_whole
from vagus.errors import VagusError
from vagus.sdk import Form, Setting, load_settings

FORM = Form(
    title="Post",
    about="",
    settings=(
        Setting(name="host", label="Host", kind="address", default="https://post.example"),
        Setting(name="user", label="User", required=True),
        Setting(name="key", label="Key", kind="secret", variable="POST_KEY"),
        Setting(name="no_log", label="No log", kind="flag"),
    ),
)
SAVED = {"host": "https://own.example", "user": "me", "key": "saved-key-1", "no_log": "yes"}


@pytest.mark.parametrize("kind", all_kinds(), ids=lambda kind: kind.kind)
def test_a_shipped_form_is_whole_and_translated(kind):
    form = kind.form
    texts = {form.title, form.about, *form.steps}
    texts |= {text for each in form.settings for text in (each.label, each.help) if text}
    secrets = [each for each in form.settings if each.kind == "secret"]

    assert kind.chinese.keys() == texts and all(kind.chinese.values())
    assert NAME.fullmatch(kind.name)
    assert form.extra == (kind.kind if kind.kind in plugins.files("requirements.txt") else None)
    assert not {each.name for each in form.settings} & {"name", "url", "token", "json", "no_wait"}
    assert all(each.variable for each in secrets)
    assert not secrets or any(each.kind == "address" for each in form.settings)


def test_values_are_read_as_people_paste_them():
    given = {"host": " https://a.example/ \n", "user": "\ufeffme\u00a0", "key": "a b/\r\n"}

    assert merged(FORM, {}, given | {"no_log": "True"}) == {
        "host": "https://a.example",
        "user": "me",
        "key": "a b/",
        "no_log": "yes",
    }
    assert merged(FORM, SAVED, {"host": ""})["host"] == "https://post.example"


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"key": "hunter2\nBcc: x"}, "Key holds a line break"),
        ({"key": "hunter2" * 1_000}, "over 4,096"),
        ({"host": "https://me:hunter2@a.example"}, "Host holds a password"),
        ({"no_log": "hunter2"}, "yes or no"),
        ({"colour": "hunter2"}, "no setting colour"),
        ({"user": " "}, "needs: User"),
    ],
)
def test_a_bad_value_is_named_and_not_shown(given, cause):
    with pytest.raises(VagusError, match=cause) as refusal:
        require_whole(FORM, SAVED, given)
    assert "hunter2" not in str(refusal.value)


def test_a_saved_secret_stays_with_its_address():
    assert require_whole(FORM, SAVED, {"host": "https://OWN.example/"})["key"] == "saved-key-1"
    assert require_whole(FORM, SAVED, {"host": "https://b.example", "key": "new"})["key"] == "new"
    assert require_whole(FORM, SAVED, {"host": "https://b.example", "key": ""})["key"] == ""
    for host in ("http://own.example", "https://own.example:8443", ""):
        with pytest.raises(VagusError, match=r"Host has changed.*needs: Key"):
            require_whole(FORM, SAVED, {"host": host})


def test_the_homes_env_file_does_not_overrule_a_saved_account(tmp_path, monkeypatch):
    monkeypatch.setattr("os.environ", {})
    (tmp_path / ".env").write_text("POST_KEY=of-the-first\n")
    load_settings(tmp_path)

    assert given_here(FORM, {"user": None}, env_file=True) == {"key": "of-the-first"}
    assert given_here(FORM, {"no_log": False}, env_file=False) == {"no_log": ""}
    monkeypatch.setenv("POST_KEY", "typed-here")
    assert given_here(FORM, {}, env_file=False) == {"key": "typed-here"}


def test_a_secret_is_no_option_and_a_flag_has_its_opposite():
    options = [each.opts + each.secondary_opts for each in options_of(FORM)]

    assert options == [["--host"], ["--user"], ["--no-log", "--log"]]


def test_a_secret_is_hidden_in_a_message():
    assert hide({"key": "1:a+b"}, "GET /bot1:a+b/me") == "GET /bot[secret]/me"
