"""The `shell_` tools, which work through adb."""

import re
import shlex
import struct
from collections.abc import Callable, Sequence
from typing import Annotated, Any

from pydantic import Field

from bodies.android.adb import Adb
from bodies.android.ui_tree import Screen, compact, screen_of
from vagus import Attachment, CallContext, VagusError
from vagus.sdk import to_see_the_screen

PNG_START = b"\x89PNG\r\n\x1a\n"
MAX_CHARACTERS = 20_000
# uiautomator exits with 0 when it fails, so an earlier dump must not be left to be read.
DUMP_UI = (
    'f="${TMPDIR:-/data/local/tmp}/vagus-ui-$$.xml"; '
    'uiautomator dump "$f" 2>&1; cat "$f" 2>/dev/null; rm -f "$f"'
)
KEYS = {
    **{key: key.upper() for key in ("back", "home", "enter", "tab", "space", "escape", "menu")},
    **{key: key.upper() for key in ("search", "paste", "copy", "cut", "power", "sleep")},
    **{key: key.upper() for key in ("volume_up", "volume_down", "page_up", "page_down")},
    **{key: f"DPAD_{key.upper()}" for key in ("up", "down", "left", "right")},
    **{key: f"MEDIA_{key.upper()}" for key in ("play_pause", "next", "previous")},
    **{"backspace": "DEL", "delete": "FORWARD_DEL", "recents": "APP_SWITCH", "wake": "WAKEUP"},
}

Pixel = Annotated[int, Field(ge=0, le=20_000)]
Name = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_./-]*$", max_length=200)]

LOOKING = {"effect": "read", "outside": True, "group": "phone"}
ACTING = {"effect": "risky", "sends": True, "group": "phone", "exclusive": "screen"}


class Shell:
    def __init__(self, adb: Adb) -> None:
        self._adb = adb
        self.tools: dict[Callable[..., Any], dict[str, Any]] = {
            self.shell_screenshot: LOOKING | {"check": to_see_the_screen},
            # Android lets one program at a time read the controls.
            self.shell_ui_tree: LOOKING
            | {"exclusive": "screen", "check": to_see_the_screen, "returns": Screen},
            self.shell_packages: LOOKING | {"returns": list[str]},
            self.shell_dumpsys: LOOKING,
            self.shell_tap: ACTING,
            self.shell_swipe: ACTING,
            self.shell_text: ACTING,
            self.shell_keys: ACTING,
            self.shell_open_app: ACTING | {"sends": False},
        }

    async def shell_screenshot(self) -> Attachment:
        """Take a picture of the phone's screen."""
        ended = await self._adb.script("screencap -p", how="exec-out")
        # A phone with two screens prints a warning first.
        _, start, rest = ended.output.partition(PNG_START)
        if b"IEND" not in rest[-12:]:
            raise VagusError("The phone gave no picture. Unlock it; some apps forbid screenshots.")
        width, height = struct.unpack(">II", rest[8:16])
        text = (
            f"The screen is {width} by {height} pixels. You may see it smaller, "
            "so take positions from shell_ui_tree."
        )
        return Attachment("screenshot.png", start + rest, text=text)

    async def shell_ui_tree(self, call: CallContext) -> str | Screen:
        """List the text and controls on the phone's screen, each with the @x,y to tap."""
        ended = await self._adb.script(DUMP_UI)
        _, start, rest = ended.output.partition(b"<hierarchy")
        if not start:
            raise VagusError(
                f"The controls cannot be read ({ended.complaint}). Wake the phone and wait until "
                "nothing on it moves, or take a screenshot."
            )
        return (screen_of if call.scripted else compact)(start + rest)

    async def shell_packages(self, call: CallContext, containing: str = "") -> str | list[str]:
        """List the phone's apps by package name: those the user added, or all that match."""
        ended = await self._adb.shell("pm", "list", "packages", *([] if containing else ["-3"]))
        names = _matching(sorted(re.findall(r"^package:(\S+)", ended.text, re.M)), containing)
        return names if call.scripted else _fitted(names)

    async def shell_dumpsys(
        self, call: CallContext, service: Name | None = None, containing: str = ""
    ) -> str:
        """Read an Android service's state, such as battery or wifi, or the lines with a text.

        With no service, list them.
        """
        # With further arguments it changes things too, as in `dumpsys battery unplug`.
        ended = await self._adb.shell("dumpsys", service or "-l")
        if not ended.output.strip():
            raise VagusError(f"dumpsys failed: {ended.complaint}. With no service, it lists them.")
        lines = _matching(ended.text.splitlines(), containing)
        return "\n".join(lines) if call.scripted else _fitted(lines)

    async def shell_tap(self, x: Pixel, y: Pixel) -> None:
        """Tap the phone's screen."""
        await self._input(["tap", x, y])

    async def shell_swipe(
        self,
        x: Pixel,
        y: Pixel,
        to_x: Pixel,
        to_y: Pixel,
        milliseconds: Annotated[int, Field(ge=1, le=10_000)] = 300,
    ) -> None:
        """Swipe on the phone's screen. A second on one spot is a long press."""
        await self._input(["swipe", x, y, to_x, to_y, milliseconds])

    async def shell_text(self, text: Annotated[str, Field(min_length=1, max_length=2_000)]) -> None:
        """Type one line of ASCII into the phone's focused field."""
        if odd := re.search(r"[^ -~]", text):
            raise VagusError(
                f"Nothing was typed: adb cannot type {odd[0]!r}. Use shell_keys for enter and tab. "
                "For other letters, use set_clipboard if the phone has it, and the key paste."
            )
        # Android types %s as a space, and has no escape for it: so a real one is typed in halves.
        pieces = re.split(r"(?<=%)(?=s)", text)
        await self._input(*(["text", piece.replace(" ", "%s")] for piece in pieces))

    async def shell_keys(
        self, keys: Annotated[list[str], Field(min_length=1, max_length=100)]
    ) -> None:
        """Press keys on the phone in turn, such as back, home, recents, enter, backspace, wake."""
        names = [key.strip().lower().removeprefix("keycode_") for key in keys]
        codes = KEYS | {code.lower(): code for code in KEYS.values()}
        if unknown := [name for name in names if name not in codes]:
            raise VagusError(f"There is no key {unknown[0][:40]!r}. The keys: {', '.join(KEYS)}.")
        await self._input(["keyevent", *(f"KEYCODE_{codes[name]}" for name in names)])

    async def shell_open_app(self, package: Name) -> None:
        """Open an app on the phone, by a name from shell_packages."""
        launcher = ("-c", "android.intent.category.LAUNCHER")
        resolve = ("cmd", "package", "resolve-activity", "--brief", *launcher, package)
        found = re.search(r"^\S+/\S+", (await self._adb.shell(*resolve)).text, re.M)
        if not found:
            raise VagusError(f"The phone has no app {package} to open. See shell_packages.")
        ended = await self._adb.shell("am", "start", "-n", found[0])
        if b"Error" in ended.errors:
            raise VagusError(f"{package} did not open: {ended.complaint}.")

    async def _input(self, *commands: Sequence[object]) -> None:
        line = " && ".join(shlex.join(["input", *map(str, words)]) for words in commands)
        ended = await self._adb.script(line)
        if re.search(rb"Error|Exception", ended.errors + ended.output):
            raise VagusError(f"The phone refused: {ended.complaint}.")


def _matching(lines: list[str], containing: str) -> list[str]:
    return [line for line in lines if containing.casefold() in line.casefold()]


def _fitted(lines: list[str]) -> str:
    text = "\n".join(lines)
    if len(text) > MAX_CHARACTERS:
        more = f"{len(text) - MAX_CHARACTERS:,} more characters"
        return f"{text[:MAX_CHARACTERS]}\n[And {more}. Narrow it with `containing`.]"
    return text or "Nothing matches."
