"""What this system's screen lets Vagus do, and why not the rest."""

import os
import subprocess
import sys
from typing import get_args

from bodies.desktop.screen.asking import COMMAND, NO_CONSOLE, answer_in
from bodies.desktop.screen.wire import Ability, Probe
from vagus import VagusError
from vagus.sdk import Settings

ABILITIES: tuple[Ability, ...] = get_args(Ability)
PROBE_SECONDS = 15
WAYLAND = "Wayland keeps this from other programs. Log in to an X11 session to have it."


def missing_abilities(settings: Settings) -> dict[Ability, str]:
    """Why each cannot work here. With no display, nothing is started to find that out."""
    if not settings.screen:
        return dict.fromkeys(ABILITIES, "Turned off by VAGUS_SCREEN.")
    missing: dict[Ability, str] = {}
    if sys.platform not in ("win32", "darwin"):
        has_x11 = bool(os.environ.get("DISPLAY"))
        if os.environ.get("WAYLAND_DISPLAY") or os.environ.get("XDG_SESSION_TYPE") == "wayland":
            missing = {"screenshots": WAYLAND, "input": WAYLAND}
            if not has_x11:
                missing["clipboard"] = "On Wayland it needs XWayland, and DISPLAY is not set."
        elif not has_x11:
            return dict.fromkeys(ABILITIES, "There is no display: DISPLAY is not set.")
    untried = tuple(ability for ability in ABILITIES if ability not in missing)
    try:
        probed = subprocess.run(
            COMMAND,
            input=Probe(abilities=untried).model_dump_json().encode(),
            capture_output=True,
            timeout=PROBE_SECONDS,
            creationflags=NO_CONSOLE,
            check=False,
        )
        return missing | answer_in(probed.stdout, probed.stderr).missing
    except subprocess.TimeoutExpired:
        return missing | dict.fromkeys(untried, f"The screen gave no answer in {PROBE_SECONDS} s.")
    except VagusError as error:
        return missing | dict.fromkeys(untried, str(error))
