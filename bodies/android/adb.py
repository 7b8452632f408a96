"""The one owner of the adb connection: which phone it is, and running commands on it."""

import shlex
import shutil

from bodies.android.programs import Ended, run
from vagus import VagusError
from vagus.sdk import one_line

PATIENCE_SECONDS = 45.0
INSTALL = "`pkg install android-tools` in Termux, or Android's platform tools on a computer"
CONNECT = "Plug it in with USB debugging on, or turn on wireless debugging and run `adb connect`."
FIXES = {
    "unauthorized": "is unauthorised. Unlock it and accept the prompt to allow debugging; if there "
    "is none, revoke the authorisations in its developer options and connect again.",
    "offline": f"is offline. {CONNECT}",
    "no": "is closed to this account. Install Android's udev rules, and join the group plugdev.",
}


def is_installed() -> bool:
    return shutil.which("adb") is not None


def choose(listing: str, wanted: str | None) -> str:
    """The serial of the one phone that is ready, from what `adb devices` prints."""
    rows = (line.partition("\t") for line in listing.splitlines())
    states = {serial: state.split()[0] for serial, _, state in rows if state.strip()}
    if wanted and wanted not in states:
        others = f" adb sees only {', '.join(states)}; see --serial." if states else ""
        raise VagusError(f"The phone {wanted} is not connected.{others} {CONNECT}")
    # Wireless debugging leaves an offline entry behind whenever its port changes.
    present = [serial for serial, state in states.items() if state != "offline"]
    candidates = [wanted] if wanted else present or list(states)[:1]
    if not candidates:
        raise VagusError(f"No phone is connected by adb. {CONNECT}")
    if len(candidates) > 1:
        raise VagusError(
            f"Several phones are connected: {', '.join(candidates)}. "
            "Unplug the others, or start this body with --serial and one of those."
        )
    if (state := states[serial := candidates[0]]) != "device":
        fix = FIXES.get(state, f"is not ready: adb calls it {state}. Let Android start.")
        raise VagusError(f"The phone {serial} {fix}")
    return serial


class Adb:
    def __init__(self, wanted: str | None) -> None:
        self.serial: str | None = None
        self.trouble = ""
        self._wanted = wanted

    async def look(self) -> None:
        try:
            if not is_installed():
                raise VagusError(f"The screen needs adb. Install it: {INSTALL}.")
            listed = await _adb("devices")
            if listed.code:
                raise VagusError(f"adb failed: {listed.complaint}. Try `adb kill-server`.")
            self.serial, self.trouble = choose(listed.text, self._wanted), ""
        except VagusError as error:
            self.serial, self.trouble = None, one_line(str(error), 600)

    async def shell(self, *words: str) -> Ended:
        """adb hands one line to the phone's shell, so each word is quoted for that."""
        return await self.script(shlex.join(words))

    async def script(self, line: str, how: str = "shell") -> Ended:
        """A line for the phone's shell, which must hold no one else's text unquoted."""
        if self.serial is None:
            raise VagusError(self.trouble)
        ended = await _adb("-s", self.serial, how, line)
        if ended.code:
            await self.look()
            raise VagusError(self.trouble or f"The phone refused: {ended.complaint}.")
        return ended


async def _adb(*arguments: str) -> Ended:
    try:
        return await run("adb", *arguments, seconds=PATIENCE_SECONDS)
    except TimeoutError:
        raise VagusError(
            "adb did not answer. Connect the phone again, or run `adb kill-server`."
        ) from None
