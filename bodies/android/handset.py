"""The camera, location, notifications, clipboard and battery, through Termux:API."""

import tempfile
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal, TypedDict

from pydantic import Field

from bodies.android import termux
from vagus import Attachment, Body, CallContext, Message, UndeliverableError, VagusError
from vagus.sdk import digest

JPEG_START = b"\xff\xd8"
CAMERAS = {"back": "0", "front": "1"}
MAX_NOTICE = 4_000


class Location(TypedDict):
    latitude: float
    longitude: float
    accuracy_metres: int
    age_seconds: int


class Battery(TypedDict, total=False):
    percentage: int
    status: str
    plugged: str
    health: str
    temperature: float


def add_tools(body: Body) -> None:
    # A moment cannot be photographed twice, so the photo is journalled as a write's result is.
    body.tool(take_photo, effect="write", outside=True, exclusive="camera", group="camera")
    body.tool(get_location, effect="read")
    body.tool(get_battery, effect="read", returns=Battery)
    body.tool(notify, effect="write", undo=_dismiss)
    body.tool(get_clipboard, effect="risky", outside=True, group="clipboard")
    body.tool(set_clipboard, effect="write", group="clipboard")
    body.on_message(_show_message)


async def take_photo(camera: Literal["back", "front"] = "back") -> Attachment:
    """Take a photo with the phone's camera."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "photo.jpg")
        path.touch()
        await termux.do("camera-photo", "-c", CAMERAS[camera], str(path), wait="photo")
        photo = path.read_bytes()
    if not photo.startswith(JPEG_START):
        raise VagusError(
            "The camera gave an empty photo. Android may keep it from apps in the background: "
            "unlock the phone, bring Termux to the front, and close other apps that use it."
        )
    return Attachment(f"photo-{datetime.now():%Y%m%d-%H%M%S}.jpg", photo)


async def get_location(
    precise: Annotated[bool, Field(description="Use GPS: slow, and only outdoors")] = False,
) -> Location:
    """Find where the phone is. With no fresh fix it gives the last one, so mind its age."""
    provider = ("-p", "gps" if precise else "network")
    try:
        fix = await termux.ask("location", *provider, "-r", "once", wait="fix")
    except VagusError:
        fix = await termux.ask("location", *provider, "-r", "last")
    return {
        "latitude": fix["latitude"],
        "longitude": fix["longitude"],
        "accuracy_metres": round(fix["accuracy"]),
        "age_seconds": round(fix["elapsedMs"] / 1_000),
    }


async def get_battery() -> dict[str, Any]:
    """Read the phone's battery."""
    status = await termux.ask("battery-status")
    return {key: status[key] for key in Battery.__annotations__ if key in status}


async def notify(
    text: Annotated[str, Field(min_length=1, max_length=MAX_NOTICE)],
    call: CallContext,
    title: Annotated[str, Field(max_length=200)] = "Vagus",
) -> None:
    """Show a notification on the phone."""
    call.undo_data = digest(call.id)
    await _post(digest(call.id), title, text)


async def get_clipboard(call: CallContext) -> str:
    """Read the phone's clipboard."""
    if (text := await termux.output_of("clipboard-get")) or call.scripted:
        return text
    return "The clipboard is empty, or hidden: Android shows it only while Termux is in front."


async def set_clipboard(text: Annotated[str, Field(max_length=100_000)]) -> None:
    """Put text on the phone's clipboard."""
    await termux.do("clipboard-set", given=text)


async def _post(id: str, title: str, text: str) -> None:
    # Its actions would run through a shell, so it gets none.
    await termux.do("notification", f"--id={id}", "--title", title, given=text)


async def _dismiss(id: str) -> None:
    await termux.do("notification-remove", id)


async def _show_message(message: Message) -> None:
    try:
        await _post(digest(message.id), "Vagus", message.text[:MAX_NOTICE])
    except VagusError as error:
        raise UndeliverableError(str(error)) from None
