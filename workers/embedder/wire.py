"""What the embedder's process says, a line of JSON at a time. It is sent lists of texts."""

from vagus.core.base import Value


class Said(Value):
    """With nothing set, that it is ready."""

    doing: str | None = None
    error: str | None = None
    vectors: str | None = None
    """Float32 numbers, in base64."""
