"""What the screen's process is asked, and what it answers."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field, TypeAdapter

from vagus.sdk import Value

Ability = Literal["screenshots", "controls", "input", "apps", "clipboard", "notifications"]
ByName = Literal["press", "fill"]
ByMouse = Literal["click", "double_click", "right_click", "drag", "scroll_up", "scroll_down"]
ByKeyboard = Literal["type", "keys"]
Action = Literal[ByName, ByMouse, ByKeyboard]


class Window(Value):
    title: str
    app: str
    label: str
    """Its title, made unlike any other window's."""
    in_front: bool = False


class Probe(Value):
    kind: Literal["probe"] = "probe"
    abilities: tuple[Ability, ...]


class Capture(Value):
    kind: Literal["capture"] = "capture"


class ListWindows(Value):
    kind: Literal["windows"] = "windows"


class Read(Value):
    kind: Literal["read"] = "read"
    window: str
    with_positions: bool


class Focus(Value):
    kind: Literal["focus"] = "focus"
    window: str


class Act(Value):
    kind: Literal["act"] = "act"
    action: Action
    window: str = ""
    control: str = ""
    text: str = ""
    x: float | None = None
    y: float | None = None
    to_x: float | None = None
    to_y: float | None = None
    has_mouse: bool = True


class Notify(Value):
    kind: Literal["notify"] = "notify"
    text: str


class Answer(Value):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    text: str = ""
    png: bytes = b""
    windows: tuple[Window, ...] = ()
    missing: dict[Ability, str] = {}
    error: str | None = None


Request = Probe | Capture | ListWindows | Read | Focus | Act | Notify
REQUEST: TypeAdapter[Request] = TypeAdapter(Annotated[Request, Field(discriminator="kind")])
