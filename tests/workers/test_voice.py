"""The real local speech models: Piper says a sentence, and Whisper hears it."""

import io
import re
import wave

import pytest

from tests.harness.extras import extras_folder
from tests.harness.rig import obedient, until
from tests.harness.scripted_model import call

pytestmark = pytest.mark.slow

SENTENCE = "Please water the plants in the garden."


@pytest.fixture
def backend(monkeypatch):
    monkeypatch.syspath_prepend(extras_folder())
    monkeypatch.setenv("PYTHONPATH", extras_folder())
    return {}


def is_the_sentence(text):
    """Piper never says it the same way twice, so the small words are let be."""
    return re.search(r"water.*plants.*garden", text, re.IGNORECASE)


def recoded(sound, container, codec, **options):
    import av

    data = io.BytesIO()
    with av.open(io.BytesIO(sound)) as source, av.open(data, "w", container, options) as target:
        stream = target.add_stream(codec, rate=48_000, layout="mono")
        for frame in [*source.decode(audio=0), None]:
            target.mux(stream.encode(frame))
    return data.getvalue()


def silence(seconds):
    data = io.BytesIO()
    with wave.open(data, "wb") as file:
        file.setparams((1, 2, 8_000, 0, "NONE", ""))
        file.writeframes(bytes(16_000 * seconds))
    return data.getvalue()


async def test_a_spoken_sentence_becomes_a_task(vagus):
    def script(request):
        last = request.messages[-1]
        if request.occasion == "start_task":
            heard = last["content"].splitlines()[-1]
            return call("start_task", goal=heard) if last["role"] == "user" else "I am on it."
        return (
            call("plan", steps=["do watering"]) if request.occasion == "plan" else obedient(request)
        )

    async def transcribe(audio):
        return (await vagus.http.post("/api/voice/transcribe", content=audio, timeout=200)).json()

    vagus.model.script = script
    assert await vagus.get("voice") == {"listen": True, "speak": True, "why": ""}
    spoken = await vagus.http.post("/api/voice/speak", json={"text": SENTENCE}, timeout=200)
    lab = await vagus.lab(role="owner")
    as_chrome_records = recoded(spoken.content, "webm", "libopus", live="1")
    await lab.body.say("/listen", artifacts=[await lab.body.upload(as_chrome_records)])
    (task,) = await until(lambda: vagus.get("tasks"))
    assert is_the_sentence(task["goal"])
    await vagus.done(task["id"])
    assert lab.effects == ["watering"]

    as_safari_records = recoded(spoken.content, "mp4", "aac", movflags="empty_moov+frag_keyframe")
    for audio in (as_safari_records, recoded(spoken.content, "ogg", "libopus")):
        assert is_the_sentence((await transcribe(audio))["text"])
    assert "No words were heard" in (await transcribe(silence(2)))["detail"]
    assert "5 minutes" in (await transcribe(silence(301)))["detail"]
    assert "damaged" in (await transcribe(as_chrome_records[:60]))["detail"]
    chinese = await vagus.http.post("/api/voice/speak", json={"text": "请给花浇水。"})
    assert "only English" in chinese.json()["detail"]
