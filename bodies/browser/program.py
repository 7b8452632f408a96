"""Finding the installed browser."""

import os
import shutil
import sys
from pathlib import Path

from vagus import VagusError

_COMMANDS = (
    "google-chrome",
    "google-chrome-stable",
    "microsoft-edge",
    "microsoft-edge-stable",
    "chromium",
    "chromium-browser",
)
_MACOS_APPS = ("Google Chrome", "Microsoft Edge", "Chromium")
_WINDOWS_FOLDERS = ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")
_WINDOWS_PROGRAMS = (
    "Google/Chrome/Application/chrome.exe",
    "Microsoft/Edge/Application/msedge.exe",
    "Chromium/Application/chrome.exe",
)


def find_program(given: str = "") -> str:
    if given:
        if found := shutil.which(Path(given).expanduser()):
            return found
        raise VagusError(f"{given} is not a program. Give the path of Chrome, Edge or Chromium.")
    apps = [
        f"{folder}/{app}.app/Contents/MacOS/{app}"
        for app in _MACOS_APPS
        for folder in ("/Applications", Path.home() / "Applications")
    ]
    programs = [
        f"{os.environ[folder]}/{program}"
        for program in _WINDOWS_PROGRAMS
        for folder in _WINDOWS_FOLDERS
        if folder in os.environ
    ]
    if found := next(filter(None, map(shutil.which, (*_COMMANDS, *apps, *programs))), None):
        return found
    raise VagusError(
        "No Chrome, Edge or Chromium was found. Install one, or give its path with --program."
    )


def has_display() -> bool:
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))
