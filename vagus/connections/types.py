"""What the REST API takes and says of connections."""

from typing import Literal

from pydantic import Field

from vagus.core.base import Input, Value
from vagus.core.tools import BodyName
from vagus.sdk.form import Form

State = Literal["starting", "working", "retrying", "failed", "stopped"]


class BodyKind(Value):
    kind: str
    name: str
    """Of its first connection."""
    form: Form
    chinese: dict[str, str]
    """The form's texts, by their English."""


class NewConnection(Input):
    kind: str
    name: BodyName
    values: dict[str, str] = Field({}, repr=False)
    """What is left out stays as it is saved."""


class ConnectionInfo(Value):
    name: str
    kind: str
    state: State
    values: dict[str, str] = {}
    secrets: tuple[str, ...] = ()
    """The names of those that are saved."""
    by_hand: bool = False
    account: str = ""
    problem: str = ""
    code: str = ""
    link: str = ""
