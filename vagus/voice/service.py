"""Speech to words and words to speech, within limits and on the ledger, whichever model does it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import filetype
from cachetools import TTLCache

from vagus.configuration.live import LiveSettings
from vagus.core.base import one_line
from vagus.core.budget import for_friend, over_budget
from vagus.core.scope import Scope
from vagus.core.views import Exchange
from vagus.core.window import estimate_tokens
from vagus.errors import TooLargeError, VagusError
from vagus.store.store import Store
from vagus.store.tables import now
from vagus.voice.read_aloud import readable
from vagus.voice.types import Missing, VoiceInfo

MAX_AUDIO_BYTES = 10 * 2**20
MAX_SPOKEN_CHARACTERS = 4_000
# Providers charge by a recording's length, even a silent one's, and seldom say what it was.
BYTES_TO_A_TOKEN = 100
MEDIA_TYPES = {
    "webm": "audio/webm",
    "ogg": "audio/ogg",
    "mp4": "audio/mp4",
    "m4a": "audio/mp4",
    "mp3": "audio/mpeg",
    "wav": "audio/wav",
    "flac": "audio/flac",
    "aac": "audio/aac",
    "amr": "audio/amr",
}


@dataclass(frozen=True)
class Sound:
    data: bytes
    extension: str

    @property
    def media_type(self) -> str:
        return MEDIA_TYPES[self.extension]

    @classmethod
    def of(cls, data: bytes) -> "Sound":
        """By its content, since senders often misname a recording."""
        if not data:
            raise VagusError("The recording is empty. Check the microphone, and say it again.")
        if (extension := filetype.guess_extension(data)) not in MEDIA_TYPES:
            raise VagusError(f"That is no recording. Send one of {', '.join(MEDIA_TYPES)}.")
        return cls(data, extension)


class Listener(Protocol):
    name: str

    async def transcribe(self, sound: Sound) -> tuple[str, float | None]:
        """The words, and their cost if that is known."""


class Talker(Protocol):
    name: str

    async def speak(self, text: str) -> tuple[Sound, float | None]:
        """The speech, and its cost if that is known."""


def require_size(size: int) -> None:
    if size > MAX_AUDIO_BYTES:
        raise TooLargeError(f"A recording holds at most {MAX_AUDIO_BYTES >> 20} MiB. Shorten it.")


class Voice:
    def __init__(
        self,
        choose: Callable[[], tuple[Listener | Missing, Talker | Missing]],
        store: Store,
        live: LiveSettings,
    ) -> None:
        def take_models() -> None:
            self._listener, self._talker = choose()

        self._listener, self._talker = choose()
        live.on_change.append(take_models)
        self._store, self._live, self._redact = store, live, live.redact
        self.refused: TTLCache[str, str] = TTLCache(1_000, 300)
        """Why, by message id. A body repeats a message while it waits, and the repeats queue up."""

    def info(self) -> VoiceInfo:
        return VoiceInfo.of(self._listener, self._talker)

    async def transcribe(self, scope: Scope, audio: bytes) -> str:
        if isinstance(listener := self._listener, Missing):
            raise VagusError(listener.why)
        require_size(len(audio))
        sound = Sound.of(audio)
        await self._require_budget(scope)
        started = time.monotonic()
        text, cost = await listener.transcribe(sound)
        tokens = len(audio) // BYTES_TO_A_TOKEN + estimate_tokens(text)
        await self._record(scope, "listen", listener.name, text, tokens, cost, started)
        if not text.strip():
            raise VagusError("No words were heard. Check the microphone, and say it again.")
        return self._redact(text.strip())

    async def speak(self, scope: Scope, markdown: str) -> Sound:
        if isinstance(talker := self._talker, Missing):
            raise VagusError(talker.why)
        text = readable(self._redact(markdown))
        if not any(map(str.isalnum, text)):
            raise VagusError("There are no words to speak: code and pictures are left out.")
        if len(text) > MAX_SPOKEN_CHARACTERS:
            raise TooLargeError(
                f"At most {MAX_SPOKEN_CHARACTERS:,} characters are spoken at once. Split it."
            )
        await self._require_budget(scope)
        started = time.monotonic()
        sound, cost = await talker.speak(text)
        await self._record(scope, "speak", talker.name, text, estimate_tokens(text), cost, started)
        return sound

    async def _require_budget(self, scope: Scope) -> None:
        agent = (await self._store.minds.get(scope.agent)).profile
        limits = for_friend(self._live.settings, agent.friend(scope.requester).budget)
        if wait := over_budget(scope, limits, await self._store.ledger.spent(scope)):
            raise VagusError(wait.text)

    async def _record(
        self,
        scope: Scope,
        occasion: str,
        model: str,
        text: str,
        tokens: int,
        cost: float | None,
        started: float,
    ) -> None:
        entry = Exchange(
            id=0,
            time=now(),
            task=scope.id,
            occasion=occasion,
            model=model,
            input_tokens=tokens,
            output_tokens=0,
            cost=tokens * self._live.settings.unknown_model_price / 1e6 if cost is None else cost,
            seconds=time.monotonic() - started,
            summary=one_line(self._redact(text)),
            sent={"messages": [], "tools": []},
            answered={"text": self._redact(text)},
        )
        await self._store.ledger.record(scope, entry, estimated=True)
