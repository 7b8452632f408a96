"""A process's voice, made of the models that were chosen."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from activities.model.voice import HostedListener, HostedTalker
from vagus.configuration.live import LiveSettings
from vagus.errors import VagusError
from vagus.store.store import Store
from vagus.supervised import python_command
from vagus.voice.choice import Hosted, Piper, Whisper, choose_listener, choose_talker
from vagus.voice.service import Listener, Sound, Talker, Voice
from vagus.voice.types import Missing
from workers.on_demand import OnDemand
from workers.voice.wire import Done, Listen, Speak


@asynccontextmanager
async def open_voice(live: LiveSettings, store: Store) -> AsyncIterator[Voice]:
    command = [*python_command("workers.voice"), str(live.settings.cache)]
    process = OnDemand("The speech model", command)
    voice = Voice(lambda: _models(live, process), store, live)
    try:
        yield voice
    finally:
        await process.close()


def _models(live: LiveSettings, process: OnDemand) -> tuple[Listener | Missing, Talker | Missing]:
    settings, chat = live.settings, live.models["mid"]
    listener: Listener | Missing
    talker: Talker | Missing
    match choose_listener(settings, chat):
        case Whisper() as whisper:
            listener = LocalListener(whisper, process)
        case Hosted() as hosted:
            listener = HostedListener(hosted, live.redact)
        case missing:
            listener = missing
    match choose_talker(settings, chat):
        case Piper() as piper:
            talker = LocalTalker(piper, process)
        case Hosted() as hosted:
            talker = HostedTalker(hosted, live.redact)
        case missing:
            talker = missing
    return listener, talker


class LocalListener:
    def __init__(self, model: Whisper, process: OnDemand) -> None:
        self.name = model.name
        self._model, self._process = model, process

    async def transcribe(self, sound: Sound) -> tuple[str, float]:
        request = Listen(model=self._model, audio=sound.data, extension=sound.extension)
        return (await _ask(self._process, request)).text, 0.0


class LocalTalker:
    def __init__(self, model: Piper, process: OnDemand) -> None:
        self.name = model.name
        self._model, self._process = model, process

    async def speak(self, text: str) -> tuple[Sound, float]:
        done = await _ask(self._process, Speak(model=self._model, text=text))
        return Sound(done.wav, "wav"), 0.0


async def _ask(process: OnDemand, request: Listen | Speak) -> Done:
    done = Done.model_validate_json(await process.ask(request.model_dump_json().encode()))
    if done.error:
        raise VagusError(done.error)
    return done
