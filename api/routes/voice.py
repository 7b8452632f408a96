"""Voice over REST."""

from fastapi import APIRouter, Request, Response

from api.dependencies import TheVoice
from vagus.core.base import Input, Value
from vagus.core.orders import Text
from vagus.core.scope import Scope
from vagus.errors import VagusError
from vagus.voice.types import VoiceInfo

# What spending outside any conversation is listed under.
OWNERS_VOICE = Scope(id="voice", family="voice", kind="chat")

router = APIRouter(prefix="/api/voice")


class Transcript(Value):
    text: str


class Script(Input):
    text: Text


@router.get("")
async def info(voice: TheVoice) -> VoiceInfo:
    return voice.info()


@router.post("/transcribe")
async def transcribe(request: Request, voice: TheVoice) -> Transcript:
    """The request's content is the recording."""
    if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise VagusError("Send the recording's bytes alone, not a form: curl --data-binary @FILE.")
    return Transcript(text=await voice.transcribe(OWNERS_VOICE, await request.body()))


@router.post("/speak", response_class=Response)
async def speak(script: Script, voice: TheVoice) -> Response:
    """Reads Markdown aloud."""
    sound = await voice.speak(OWNERS_VOICE, script.text)
    return Response(sound.data, media_type=sound.media_type)
