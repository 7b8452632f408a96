"""Which models listen and speak: those named, else the local ones, else the chat provider's."""

from importlib.util import find_spec
from pathlib import Path

from pydantic import SecretStr

from vagus.core.base import Value
from vagus.models.choice import ModelChoice
from vagus.models.providers import key_for
from vagus.settings import Settings
from vagus.voice.types import Missing

WHISPER_SIZES = ("tiny", "base", "small")
DEFAULT_WHISPER = "base"
INSTALL = "install the extra `voice` (docs/voice.md)"

LISTENERS = {
    "openai": "openai/gpt-transcribe",
    "gemini": "gemini/gemini-3.5-transcribe",
    "groq": "groq/whisper-large-v3-turbo",
    "xai": "xai/grok-voice-transcribe-2.0",
}
TALKERS = {"openai": "openai/gpt-4o-mini-tts", "gemini": "gemini/gemini-3.8-flash-tts"}
VOICES = {"gemini": "Kore"}
DEFAULT_VOICE = "alloy"


class Hosted(Value):
    name: str
    url: str | None = None
    key: SecretStr | None = None
    language: str | None = None
    voice: str | None = None


class Whisper(Value):
    size: str = DEFAULT_WHISPER
    language: str | None = None

    @property
    def name(self) -> str:
        return f"local/whisper-{self.size}"


class Piper(Value):
    file: Path | None = None
    """A voice of the owner's, in place of the English one."""

    @property
    def name(self) -> str:
        return f"local/{self.file.stem}" if self.file else "local/piper"


def choose_listener(settings: Settings, chat: ModelChoice) -> Hosted | Whisper | Missing:
    name, language = (settings.listen_model or "").strip(), settings.listen_language
    kind, _, size = name.lower().partition("/")
    installed = bool(find_spec("faster_whisper") and find_spec("safetensors"))
    if kind == "off":
        return Missing(why="Listening is turned off by VAGUS_LISTEN_MODEL.")
    if kind == "local" or (not name and installed):
        if (size := size.removeprefix("whisper-") or DEFAULT_WHISPER) not in WHISPER_SIZES:
            known = ", ".join(f"local/whisper-{each}" for each in WHISPER_SIZES)
            return Missing(why=f"VAGUS_LISTEN_MODEL names no local model. Use one of {known}.")
        if not installed:
            return Missing(why=f"To listen on this computer, {INSTALL}.")
        return Whisper(size=size, language=language)
    hosted = _hosted(name, settings.listen_model_url, settings.listen_model_key, chat, LISTENERS)
    if hosted is None:
        return Missing(why=f"To listen, set VAGUS_LISTEN_MODEL or {INSTALL}.")
    return hosted.but(language=language)


def choose_talker(settings: Settings, chat: ModelChoice) -> Hosted | Piper | Missing:
    name, installed = (settings.speak_model or "").strip(), bool(find_spec("piper"))
    file = settings.home / Path(name).expanduser() if name.lower().endswith(".onnx") else None
    if name.lower() == "off":
        return Missing(why="Speaking is turned off by VAGUS_SPEAK_MODEL.")
    if file or name.lower() in ("local", "local/piper") or (not name and installed):
        if not installed:
            return Missing(why=f"To speak on this computer, {INSTALL}.")
        if file and not (file.is_file() and Path(f"{file}.json").is_file()):
            return Missing(why=f"VAGUS_SPEAK_MODEL needs both {file} and {file.name}.json.")
        return Piper(file=file)
    hosted = _hosted(name, settings.speak_model_url, settings.speak_model_key, chat, TALKERS)
    if hosted is None:
        return Missing(why=f"To speak, set VAGUS_SPEAK_MODEL or {INSTALL}.")
    return hosted.but(voice=settings.speak_voice or VOICES.get(_provider(hosted), DEFAULT_VOICE))


def _hosted(
    name: str, url: str | None, key: SecretStr | None, chat: ModelChoice, usual: dict[str, str]
) -> Hosted | None:
    # A server that only imitates a provider is not taken to have its speech models.
    if not name and not (chat.url or chat.local):
        name = usual.get(_provider(chat), "")
    if not name:
        return None
    hosted = Hosted(name=name, url=url, key=key_for(name, url, key))
    if _provider(hosted) == _provider(chat) and not (url or key or chat.local):
        return hosted.but(url=chat.url, key=chat.key)
    return hosted


def _provider(model: Hosted | ModelChoice) -> str:
    return model.name.partition("/")[0]
