"""What a tool may know about the call that it is serving."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from vagus.core.files import Bulk, FileChange


@dataclass
class CallContext:
    """Given to a parameter annotated with this type, which the model never sees."""

    id: str
    folder: Path | None = None
    """Where the order was given, on the machine where it was given."""
    approved: bool = False
    tainted: bool = False
    """The model has read outside text, which may be what asks for this call."""
    confined: bool = False
    """Nothing proves that the owner gave the order. See a tool's `confines`."""
    granted: tuple[str, ...] = ()
    """The `grants` of this body's requests that the owner has approved for this job."""
    strand: str = ""
    """Equal for the calls of one task, worker or conversation, and for no others. Keep under it
    what they must not share, such as an open page."""
    mask_key: str = ""
    """For a tool that `unmasks`, if its arguments hold a mask: what the tags were made with."""
    skill: Path | None = None
    """For a tool with the option `skill`: a zip file of that skill's folder, until it returns."""
    undo_data: object = None
    """Set it to what the tool's `undo` needs, as JSON data or pydantic models. It is stored
    however the call ends; left as None, the call cannot be undone. An undo sets it too, to be
    undone in its turn."""
    undo_left: object = None
    """An undo that fails sets it to the `undo_data` of what is left, and may then be run again."""
    undo_folder: Path | None = None
    """A place, not yet made, for files that the undo needs. It lasts as long as `undo_data`."""
    undo_room: float = math.inf
    """The bytes that it may put there without pushing out the undo data of the last day."""
    untouched: bool = False
    """Set it before failing, if the call has changed nothing."""
    summary: str = ""
    """Set it to what was done, in words, if the arguments would mean nothing in a receipt."""
    deadline: float = 0
    """When its time is up, by `time.monotonic`. Reflexes that interrupt it do not move that."""
    changes: list[FileChange] | None = None
    """Set it to all that the call does to files. A task's claims are checked against that."""
    bulk: list[Bulk] = field(default_factory=list)
    """Lines for the receipt that each stand for many files, which `changes` then leaves out."""
    foreseen: dict[str, Any] = field(default_factory=dict)
    """Shared by the previews of one undo, so that each can know what those before it would do."""
    own_files: tuple[str, ...] | None = None
    """If given, deleting or overwriting any other file needs approval."""
    scripted: bool = False
    """A script made the call. Return data, whole, where a model would get prose or a part."""
    room: int | None = None
    """For a model's read, or `outside` call: the `weight` of text that it is shown at once. It
    must page through the rest. None if a program made the call."""
    picture_room: int | None = None
    """Likewise, how many pictures. 0 if it cannot see."""


@dataclass(frozen=True)
class NeedsApproval:
    """A check's answer when the owner must be asked first, or a tool's that has changed nothing."""

    reason: str
    like: str | None = None
    """In words, the kind of call that "always allow" would cover. Compared for equality."""
    grants: tuple[str, ...] = ()
    """What an approval opens for the rest of the job, as `reason` must say. Later calls find them
    in `CallContext.granted`."""
    secret: bool = False
    """It reaches credentials, which allowing the tool or its group does not cover."""
