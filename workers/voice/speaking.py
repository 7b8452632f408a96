"""Words to speech, by Piper."""

import io
import textwrap
import unicodedata
import wave
from functools import lru_cache
from pathlib import Path

from piper import PiperVoice

from vagus.core.base import one_line
from vagus.errors import VagusError
from workers.voice.sources import PIPER, fetched
from workers.voice.wire import Speak

# Piper takes a sentence at a time, and its memory grows with the square of a sentence's length.
LONGEST_SENTENCE = 400


def speak(request: Speak, cache: Path) -> bytes:
    file = request.model.file
    if file is None:
        if not _is_mostly_latin(request.text):
            raise VagusError(
                "The local voice speaks only English. Set VAGUS_SPEAK_MODEL to a provider's "
                "model, or to the .onnx file of a Piper voice for this language."
            )
        file = fetched(PIPER, cache, "VAGUS_SPEAK_MODEL") / PIPER.files[0].name
    voice, sound = _voice(file), io.BytesIO()
    with wave.open(sound, "wb") as wav:
        wav.setparams((1, 2, voice.config.sample_rate, 0, "NONE", ""))
        for line in request.text.splitlines():
            for piece in textwrap.wrap(line, LONGEST_SENTENCE):
                for sentence in voice.synthesize(piece):
                    wav.writeframes(sentence.audio_int16_bytes)
    return sound.getvalue()


def _is_mostly_latin(text: str) -> bool:
    names = [unicodedata.name(letter, "") for letter in text if letter.isalpha()]
    return sum(name.startswith("LATIN") for name in names) >= 0.8 * len(names)


@lru_cache(maxsize=1)
def _voice(file: Path) -> PiperVoice:
    try:
        return PiperVoice.load(file)
    except Exception as error:  # noqa: BLE001 - ONNX Runtime's errors have no common base
        raise VagusError(
            f"{file} is no Piper voice ({one_line(str(error))}). Delete or replace it."
        ) from None
