"""Whether the brain can listen and speak."""

from vagus.core.base import Value


class Missing(Value):
    why: str


class VoiceInfo(Value):
    listen: bool
    speak: bool
    why: str
    """How to get what is missing; empty if nothing is."""

    @classmethod
    def of(cls, listener: object, talker: object) -> "VoiceInfo":
        return cls(
            listen=not isinstance(listener, Missing),
            speak=not isinstance(talker, Missing),
            why=" ".join(part.why for part in (listener, talker) if isinstance(part, Missing)),
        )
