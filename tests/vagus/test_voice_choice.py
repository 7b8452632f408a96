import pytest

from vagus.models.choice import LOCAL_MODEL, ModelChoice
from vagus.models.providers import NO_KEY
from vagus.settings import Settings
from vagus.voice import choice as voice_choice
from vagus.voice.choice import Piper, Whisper, choose_listener, choose_talker
from vagus.voice.read_aloud import readable


@pytest.fixture
def choose(tmp_path, monkeypatch):
    def choose(chat, url=None, installed=False, **settings):
        monkeypatch.setattr(voice_choice, "find_spec", lambda _: installed)
        given = Settings(home=tmp_path, **settings)
        chat = ModelChoice(name=chat, why="", url=url, key="chat-key")
        return choose_listener(given, chat), choose_talker(given, chat)

    return choose


def test_the_chat_provider_listens_and_speaks_unless_the_extra_is_installed(choose):
    listener, talker = choose("openai/any")
    assert (listener.name, talker.name) == ("openai/gpt-transcribe", "openai/gpt-4o-mini-tts")
    assert listener.key.get_secret_value() == "chat-key"
    assert choose("openai/any", installed=True) == (Whisper(), Piper())


@pytest.mark.parametrize(
    ("chat", "url"),
    [("anthropic/claude", None), ("openai/llama", "http://127.0.0.1:1"), (LOCAL_MODEL, None)],
)
def test_speech_never_goes_to_a_provider_that_was_not_chosen(choose, chat, url):
    listener, talker = choose(chat, url)
    assert "VAGUS_LISTEN_MODEL" in listener.why
    assert "VAGUS_SPEAK_MODEL" in talker.why


def test_the_chat_key_goes_to_no_other_provider_or_address(choose):
    elsewhere = {"speak_model": "openai/tts-1", "speak_model_url": "http://127.0.0.1:1"}
    listener, talker = choose("openai/any", listen_model="groq/whisper", **elsewhere)
    assert (listener.key, talker.key.get_secret_value()) == (None, NO_KEY)


def test_a_wrong_local_model_is_explained(choose):
    wrong = {"listen_model": "local/huge", "speak_model": "voice.onnx"}
    listener, talker = choose(LOCAL_MODEL, installed=True, **wrong)
    assert "local/whisper-small" in listener.why
    assert "voice.onnx.json" in talker.why
    assert "extra `voice`" in choose(LOCAL_MODEL, listen_model="Local")[0].why


def test_only_the_words_of_a_reply_are_read_aloud():
    reply = "# 好的\r\n- Run `ls`, a <b\n- ![chart](a.png) art_0123456789abcdef\n\n|x|\n|-|\n|1|"
    assert readable(reply) == "好的\nRun ls, a <b\nx\n1"
