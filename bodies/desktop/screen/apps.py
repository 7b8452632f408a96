"""The installed apps, as the system's own launcher lists them, and starting one."""

import configparser
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bodies.desktop.screen.naming import likeliest, listed, plain
from vagus import VagusError

# An app that is still there after this long has started.
START_SECONDS = 1.5


@dataclass(frozen=True)
class App:
    name: str
    command: tuple[str, ...]
    aliases: tuple[str, ...] = ()
    """Its names in other languages, its kind, and its program."""


def apps_called(name: str, apps: list[App], in_part: bool = True) -> list[App]:
    wanted = plain(name)
    return (
        [app for app in apps if wanted == plain(app.name)][:1]
        or [app for app in apps if wanted in map(plain, app.aliases)]
        or [app for app in apps if in_part and wanted in plain(app.name)]
    )


def one_app(name: str, apps: list[App]) -> App:
    found = apps_called(name, apps)
    if len(found) == 1:
        return found[0]
    if found:
        raise VagusError(f"Several apps fit {name}: {listed([app.name for app in found])}.")
    near = likeliest(name, [app.name for app in apps])
    raise VagusError(f"No window or installed app is called {name}. The nearest apps: {near}.")


def start(app: App, environment: dict[str, str]) -> None:
    """It lives on when Vagus stops."""
    nowhere = subprocess.DEVNULL
    try:
        code = subprocess.Popen(
            app.command,
            stdin=nowhere,
            stdout=nowhere,
            stderr=nowhere,
            cwd=Path.home(),
            env=environment,
            start_new_session=True,
        ).wait(START_SECONDS)
    except subprocess.TimeoutExpired:
        return
    except OSError as error:
        raise VagusError(f"{app.name} could not be started: {error.strerror}.") from None
    if code:
        raise VagusError(f"{app.name} ended at once, with exit code {code}.")


def installed_apps() -> list[App]:
    if sys.platform == "darwin":
        folders = [
            Path.home() / "Applications",
            Path("/Applications"),
            Path("/System/Applications"),
        ]
        bundles = (b for f in folders for depth in ("*.app", "*/*.app") for b in f.glob(depth))
        return [App(bundle.stem, ("open", str(bundle))) for bundle in bundles]
    if sys.platform == "win32":
        roots = filter(None, map(os.environ.get, ("APPDATA", "PROGRAMDATA")))
        menus = (Path(root, "Microsoft/Windows/Start Menu/Programs") for root in roots)
        opener = (sys.executable, "-P", "-c", "import os, sys; os.startfile(sys.argv[1])")
        links = (link for menu in menus for link in menu.rglob("*.lnk"))
        return [App(link.stem, (*opener, str(link))) for link in links]
    return [app for file in _desktop_files() if (app := _from_entry(file))]


def _desktop_files() -> Iterator[Path]:
    """The user's own file hides the system's of the same name."""
    own = os.environ.get("XDG_DATA_HOME") or str(Path.home() / ".local/share")
    shared = os.environ.get("XDG_DATA_DIRS") or "/usr/local/share:/usr/share"
    seen = set()
    for folder in filter(None, [own, *shared.split(":")]):
        for file in sorted(Path(folder, "applications").rglob("*.desktop")):
            if file.name not in seen:
                seen.add(file.name)
                yield file


def _from_entry(file: Path) -> App | None:
    parser = configparser.ConfigParser(interpolation=None, strict=False, delimiters="=")
    try:
        parser.read_string(file.read_text("utf-8-sig", "replace"))
        entry = parser["Desktop Entry"]
        name = entry["Name"]
        words = shlex.split(entry["Exec"].replace(r"\s", " ").replace("\\\\", "\\"))
    except (OSError, KeyError, ValueError, configparser.Error):
        return None
    # Field codes stand for the files to open, of which there are none.
    command = [word.replace("%%", "%") for word in words if not re.fullmatch(r"%[a-zA-Z]", word)]
    if not command or "true" in (entry.get(key) for key in ("Hidden", "NoDisplay", "Terminal")):
        return None
    names = (value for key, value in entry.items() if re.match(r"name\[|genericname", key))
    return App(name, tuple(command), (*names, Path(command[0]).name))
