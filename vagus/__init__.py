"""Vagus: one durable brain, many bodies."""

from collections.abc import Callable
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
    from vagus.sdk.results import Attachment, Illustrated, UnknownOutcomeError

__all__ = [
    "ArtifactFile",
    "Attachment",
    "Body",
    "CallContext",
    "Draft",
    "FileChange",
    "Illustrated",
    "Message",
    "NeedsApproval",
    "PromptContext",
    "Sight",
    "UndeliverableError",
    "UnknownOutcomeError",
    "VagusError",
]


def _lazy_names(file: str) -> Callable[[str], object]:
    """A `__getattr__` that loads each name that the file imports under `if TYPE_CHECKING`."""
    modules: dict[str, str] = {}

    def load(name: str) -> object:
        if not modules:
            import ast

            with open(file, "rb") as source:  # noqa: PTH123
                tree = ast.parse(source.read())
            block = next(node for node in tree.body if isinstance(node, ast.If))
            lines = [line for line in block.body if isinstance(line, ast.ImportFrom)]
            modules.update({each.name: str(line.module) for line in lines for each in line.names})
        if name not in modules:
            raise AttributeError(name)
        return getattr(import_module(modules[name]), name)

    return load


if not TYPE_CHECKING:
    __getattr__ = _lazy_names(__file__)
