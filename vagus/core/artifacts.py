"""A stored file, and the reference that stands in its place."""

import re
from typing import Literal

from pydantic import JsonValue

from vagus.core.base import Value, strings_in

Kind = Literal["image", "audio", "video", "text", "file"]

ARTIFACT_ID = re.compile(r"art_[0-9a-f]{16}")
UNKNOWN_TYPE = "application/octet-stream"
# A result that was too long to show. It is UTF-8, and is read as it is, whatever it looks like.
RESULT_TYPE = "text/x-result"
# A picture that is there to be read, such as a scanned page. A model gets more of its pixels.
DETAILED_TYPE = "image/x-detailed"

_TEXT_TYPES = re.compile(r"^text/|[/+](json|xml|yaml|toml|javascript|x-sh)$")
_MEDIA: dict[str, Kind] = {"image": "image", "audio": "audio", "video": "video"}


class Reference(Value):
    """All that a model or a body is told of a file."""

    artifact_id: str
    kind: str
    name: str
    size: int
    source: str


class Artifact(Value):
    id: str
    name: str
    media_type: str
    size: int
    source: str
    """The tool that returned it, the body that uploaded it, or `owner`."""
    blob: str
    """Where its bytes are. In a folder, artifacts with the same bytes share one."""

    @property
    def kind(self) -> Kind:
        if _TEXT_TYPES.search(self.media_type):
            return "text"
        return _MEDIA.get(self.media_type.partition("/")[0], "file")

    def info(self) -> Reference:
        return Reference(
            artifact_id=self.id, kind=self.kind, name=self.name, size=self.size, source=self.source
        )

    def reference(self) -> str:
        """The JSON that the model sees in the file's place."""
        return self.info().model_dump_json()


def plain_name(name: str) -> str:
    """A name from anywhere, as one that is safe to give a file on any system."""
    last = re.split(r"[/\\]", name)[-1]
    plain = re.sub(r'[\x00-\x1f\x7f-\x9f<>:"|?*\u202a-\u202e\ud800-\udfff]', "_", last)
    plain = plain.encode()[-200:].decode(errors="ignore").strip(". ") or "file"
    is_device = re.match(r"(?i)(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", plain)
    return f"_{plain}" if is_device else plain


def ids_in(value: JsonValue) -> list[str]:
    """The artifact ids among a call's arguments. Each is a whole string, at any depth."""
    return list(dict.fromkeys(text.strip() for text in strings_in(value) if is_id(text)))


def is_id(text: str) -> bool:
    return bool(ARTIFACT_ID.fullmatch(text.strip()))
