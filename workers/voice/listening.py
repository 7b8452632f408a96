"""A recording to words, by Whisper."""

import io
import os
import shutil
from functools import lru_cache
from pathlib import Path

import av
import numpy as np
from faster_whisper import WhisperModel
from filelock import FileLock
from numpy.typing import NDArray

from vagus.core.base import one_line
from vagus.errors import VagusError
from workers.voice.convert import convert
from workers.voice.sources import WHISPERS, fetched
from workers.voice.wire import Listen

RATE = 16_000
MAX_SECONDS = 300
MAX_THREADS = 4


def transcribe(request: Listen, cache: Path) -> str:
    samples = _samples(request.audio, request.extension)
    model, language = _model(request.model.size, cache), request.model.language
    if language and language not in model.supported_languages:
        raise VagusError(f"Whisper has no language {language}. Fix VAGUS_LISTEN_LANGUAGE.")
    # Without the filter, Whisper makes up words for silence.
    segments, _ = model.transcribe(
        samples, language=language, vad_filter=True, condition_on_previous_text=False
    )
    return "".join(segment.text for segment in segments)


def _samples(audio: bytes, extension: str) -> NDArray[np.float32]:
    """Decoded bit by bit: a browser's recording does not state its length."""
    resampler = av.AudioResampler(format="flt", layout="mono", rate=RATE)
    pieces, length = [np.zeros(0, np.float32)], 0
    try:
        # The format is named so that FFmpeg never takes the bytes for a list of addresses.
        with av.open(io.BytesIO(audio), format=extension, metadata_errors="ignore") as file:
            for frame in file.decode(audio=0):
                for piece in resampler.resample(frame):
                    pieces.append(piece.to_ndarray()[0])
                    length += piece.samples
                if length > MAX_SECONDS * RATE:
                    raise VagusError(
                        f"A recording lasts at most {MAX_SECONDS // 60} minutes. Shorten it."
                    )
    except (av.FFmpegError, IndexError, ValueError):
        raise VagusError("The recording is damaged, or holds no sound. Record it again.") from None
    return np.concatenate(pieces)


@lru_cache(maxsize=1)
def _model(size: str, cache: Path) -> WhisperModel:
    source = WHISPERS[size]
    published = source.folder(cache)
    folder = published.with_name(f"{published.name}-int8")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                convert(fetched(source, cache, "VAGUS_LISTEN_MODEL"), folder)
                shutil.rmtree(published, ignore_errors=True)
    except OSError as error:
        raise VagusError(
            f"{folder} cannot be written ({error.strerror}). Free some space, or set VAGUS_CACHE."
        ) from None
    try:
        threads = min(os.cpu_count() or 1, MAX_THREADS)
        return WhisperModel(str(folder), device="cpu", compute_type="int8", cpu_threads=threads)
    except (RuntimeError, ValueError) as error:
        raise VagusError(
            f"Whisper cannot be read ({one_line(str(error))}). Delete {folder} to fetch it again."
        ) from None
