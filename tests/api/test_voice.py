"""Voice through a provider, which is an imitation of OpenAI's API on loopback."""

import io
import json
import threading
import wave
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.harness.rig import until
from vagus import VagusError
from vagus.artifacts.blobs import Folder, StorageOutageError
from vagus.voice.service import MAX_AUDIO_BYTES

KEY = "sk-the-speech-key"


def wav(frames=b"\0\0" * 1_600):
    data = io.BytesIO()
    with wave.open(data, "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        file.writeframes(frames)
    return data.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        server.asked.append(self.rfile.read(int(self.headers["Content-Length"])))
        status, kind, data = 200, "application/json", json.dumps({"text": server.hears}).encode()
        if server.refuses or self.headers["Authorization"] != f"Bearer {KEY}":
            status, data = 401, json.dumps({"error": {"message": f"Wrong key {KEY}"}}).encode()
        elif self.path.endswith("/audio/speech"):
            kind, data = "audio/wav", server.says
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", len(data))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@pytest.fixture
def provider():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.hears, server.says, server.refuses = [], "Make tea", wav(), False
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def backend(provider):
    reached = {"url": f"http://127.0.0.1:{provider.server_port}/v1", "key": KEY}
    names = {"listen_model": "openai/whisper-1", "speak_model": "openai/tts-1"}
    return names | {f"{name}_{part}": value for name in names for part, value in reached.items()}


async def test_the_owner_is_heard_and_spoken_to_and_each_refusal_names_its_cause(vagus, provider):
    async def refusal(route, status=400, **request):
        response = await vagus.http.post(f"/api/voice/{route}", **request)
        assert response.status_code == status
        return response.json()["detail"]

    assert await vagus.get("voice") == {"listen": True, "speak": True, "why": ""}
    mislabelled = {"Content-Type": "audio/webm;codecs=opus"}
    heard = await vagus.http.post("/api/voice/transcribe", content=wav(), headers=mislabelled)
    assert heard.json() == {"text": "Make tea"}
    assert b'filename="speech.wav"' in provider.asked[0]
    reply = f"**Done**, see [this](http://example.org). {KEY}\n```sh\nrm -r x\n```"
    spoken = await vagus.http.post("/api/voice/speak", json={"text": reply})
    assert (spoken.content, spoken.headers["content-type"]) == (wav(), "audio/wav")
    assert json.loads(provider.asked[1])["input"] == "Done, see this. [secret]"
    costs = {row["key"]: row["cost"] for row in (await vagus.get("usage"))["by_model"]}
    assert costs["openai/tts-1"] > 0
    assert costs["openai/whisper-1"] > 0

    assert "is empty" in await refusal("transcribe")
    assert "no recording" in await refusal("transcribe", content=b"#EXTM3U\nother.wav")
    assert "not a form" in await refusal("transcribe", files={"file": wav()})
    assert "at most" in await refusal("transcribe", 413, content=wav(bytes(MAX_AUDIO_BYTES)))
    assert "no words" in await refusal("speak", json={"text": "```\ncode\n```"})
    assert "4,000" in await refusal("speak", 413, json={"text": "word " * 1_000})
    assert len(provider.asked) == 2
    provider.hears, provider.says = " ", b"<html>"
    assert "No words were heard" in await refusal("transcribe", content=wav())
    assert "no sound" in await refusal("speak", json={"text": "Hello"})
    provider.refuses = True
    said = await refusal("transcribe", content=wav())
    assert "VAGUS_LISTEN_MODEL" in said
    assert KEY not in said


@pytest.mark.slow
async def test_a_body_says_it_with_a_recording_and_asks_for_the_reply_aloud(
    vagus, provider, tmp_path
):
    vagus.model.script = lambda request: f"You said: {request.messages[-1]['content']}"
    lab = await vagus.lab(role="owner")
    recording = await lab.body.upload(wav(), "note")
    for _ in range(2):
        await lab.body.say("/listen", id="first", artifacts=[recording])
    await until(lambda: lab.messages)
    assert lab.messages[0].text.endswith("Make tea")
    assert len(provider.asked) == 1

    await lab.body.say("/speak")
    await until(lambda: len(lab.messages) == 2)
    await lab.body.download(lab.messages[1].artifacts[0], tmp_path / "reply")
    assert (tmp_path / "reply").read_bytes() == wav()
    assert json.loads(provider.asked[1])["input"].endswith("Make tea")

    await lab.body.say("Keep this song", artifacts=[recording])
    owners = await vagus.http.post("/api/artifacts", content=wav())
    with pytest.raises(VagusError, match="no artifact"):
        await lab.body.say("/listen", artifacts=[owners.json()["artifact_id"]])
    with pytest.raises(VagusError, match="Send a recording"):
        await lab.body.say("/listen")
    assert len(provider.asked) == 2

    provider.refuses = True
    for _ in range(2):
        with pytest.raises(VagusError, match="VAGUS_LISTEN_MODEL"):
            await lab.body.say("/listen", id="refused", artifacts=[recording])
    assert len(provider.asked) == 3


@pytest.mark.settings(max_guest_day_tokens=5)
async def test_a_guests_voice_stops_at_their_budget_and_tells_them_nothing_of_the_set_up(
    vagus, provider
):
    lab = await vagus.lab(role="guests")
    await lab.body.say("/speak Enough words to spend it all.", player="Alex")
    with pytest.raises(VagusError, match=r"^That did not work by voice"):
        await lab.body.say("/speak More.", player="Alex")
    assert len(provider.asked) == 1


async def test_an_outage_of_the_storage_is_not_blamed_on_the_database(vagus, monkeypatch):
    async def down(*_):
        raise StorageOutageError("The storage is not working.")

    monkeypatch.setattr(Folder, "write", down)
    chat = await vagus.chat()

    spoken = await vagus.http.post(
        f"/api/conversations/{chat.id}/messages", json={"text": "/speak Hello."}
    )
    uploaded = await vagus.http.post("/api/artifacts", content=wav())

    for refused in (spoken, uploaded):
        assert refused.status_code == 503 and "The storage" in refused.json()["detail"]
