"""Vagus: one durable brain, many bodies."""

from importlib import import_module

# Every command imports this package, so its names load on first use.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from vagus.core.avatars import Sight
    from vagus.core.files import FileChange
    from vagus.errors import UndeliverableError, VagusError
    from vagus.mind.context import PromptContext
    from vagus.sdk.arrivals import ArtifactFile
    from vagus.sdk.body import Body
    from vagus.sdk.context import CallContext, NeedsApproval
    from vagus.sdk.protocol import Draft, Message
    from vagus.sdk.results import Attachment, UnknownOutcomeError

__all__ = [
    "ArtifactFile",
    "Attachment",
    "Body",
    "CallContext",
    "Draft",
    "FileChange",
    "Message",
    "NeedsApproval",
    "PromptContext",
    "Sight",
    "UndeliverableError",
    "UnknownOutcomeError",
    "VagusError",
]

_MODULES = {
    "ArtifactFile": "vagus.sdk.arrivals",
    "Attachment": "vagus.sdk.results",
    "Body": "vagus.sdk.body",
    "CallContext": "vagus.sdk.context",
    "Draft": "vagus.sdk.protocol",
    "FileChange": "vagus.core.files",
    "Message": "vagus.sdk.protocol",
    "NeedsApproval": "vagus.sdk.context",
    "PromptContext": "vagus.mind.context",
    "Sight": "vagus.core.avatars",
    "UndeliverableError": "vagus.errors",
    "UnknownOutcomeError": "vagus.sdk.results",
    "VagusError": "vagus.errors",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'vagus' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
