"""What the speech process is asked, and what it answers."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field, TypeAdapter

from vagus.core.base import Value
from vagus.voice.choice import Piper, Whisper


class _WithBytes(Value):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")


class Listen(_WithBytes):
    kind: Literal["listen"] = "listen"
    model: Whisper
    audio: bytes
    extension: str


class Speak(Value):
    kind: Literal["speak"] = "speak"
    model: Piper
    text: str


class Done(_WithBytes):
    text: str = ""
    wav: bytes = b""
    error: str | None = None


REQUEST: TypeAdapter[Listen | Speak] = TypeAdapter(
    Annotated[Listen | Speak, Field(discriminator="kind")]
)
