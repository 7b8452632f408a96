"""What a tool may know about the call that it is serving."""

from dataclasses import dataclass
from pathlib import Path

from vagus.core.files import FileChange


@dataclass
class CallContext:
    """Given to a parameter annotated with this type, which the model never sees."""

    id: str
    folder: Path | None = None
    """Where the order was given, on the machine where it was given."""
    approved: bool = False
    undo_data: object = None
    """Set it to what the tool's `undo` needs, as JSON data or pydantic models. It is stored
    however the call ends; left as None, the call cannot be undone."""
    undo_folder: Path | None = None
    """A place, not yet made, for files that the undo needs. It lasts as long as `undo_data`."""
    untouched: bool = False
    """Set it before failing, if the call has changed nothing."""
    deadline: float = 0
    """When its time is up, by `time.monotonic`. Reflexes that interrupt it do not move that."""
    changes: list[FileChange] | None = None
    """Set it to all that the call does to files. A task's claims are checked against that."""
    own_files: tuple[str, ...] | None = None
    """If given, deleting or overwriting any other file needs approval."""


@dataclass(frozen=True)
class NeedsApproval:
    """A check's answer when the owner must be asked first."""

    reason: str
    like: str | None = None
    """In words, the kind of call that "always allow" would cover. Compared for equality."""
