"""What of the screen's tools needs no display."""

import sys

import pytest
from click.testing import CliRunner

from bodies.desktop import build
from bodies.desktop.screen.apps import installed_apps, one_app
from bodies.desktop.screen.keys import chords
from bodies.desktop.screen.naming import numbered, one_window
from bodies.desktop.screen.wire import Window
from bodies.desktop.window.standing import particulars
from tests.bodies.desktop.display import FOREIGN
from tests.harness.servers import free_port
from vagus import VagusError
from vagus.cli.commands.doctor import doctor
from vagus.core.views import ApprovalInfo
from vagus.settings import Settings

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="others always have a display")


@on_linux
async def test_with_no_display_nothing_of_the_screen_is_offered_and_doctor_says_why(
    stage, monkeypatch
):
    for name in FOREIGN:
        monkeypatch.delenv(name, raising=False)
    link = await stage.join(build(Settings(home=stage.home), url=stage.brain.url, token="token"))
    assert not [tool for tool in link.hello.tools if tool.group == "screen"]
    assert not link.hello.skills
    monkeypatch.delenv("VAGUS_SCREEN", raising=False)
    monkeypatch.setenv("VAGUS_URL", f"http://127.0.0.1:{free_port()}")
    assert "There is no display" in CliRunner().invoke(doctor).output


def test_keys_are_read_as_people_write_them():
    assert chords("Ctrl + Shift+T  page_down cmd++ win") == [
        ("t", ["Ctrl", "Shift"]),
        ("PageDown", []),
        ("+", ["Meta"]),
        ("Meta", []),
    ]
    for wrong in ("", "hello", "ctrl+", "a+b", "enter 好"):
        with pytest.raises(VagusError, match="ctrl\\+s"):
            chords(wrong)


def test_a_window_is_never_guessed_among_several():
    titles = ["Notes", "notes", "Notes and more"]
    windows = [
        Window(title=title, app="editor", label=label)
        for title, label in zip(titles, numbered(titles), strict=True)
    ]
    assert one_window("notes #2", windows) is windows[1]
    assert one_window("more", windows) is windows[2]
    with pytest.raises(VagusError, match='"Notes #1", "notes #2"'):
        one_window("Notes", windows)


@on_linux
def test_apps_are_those_of_the_launcher_by_any_of_their_names(tmp_path, monkeypatch):
    entries = {
        "own/calc": '\ufeff[Desktop Entry]\r\nName=Calc\r\nName[zh]=计算器\r\nExec="/a b/c" %U',
        "own/old": "[Desktop Entry]\nName=Old\nExec=old\nHidden=true",
        "system/old": "[Desktop Entry]\nName=Old\nExec=old",
        "system/broken": "Name=Broken",
    }
    for name, text in entries.items():
        file = tmp_path / f"{name.replace('/', '/applications/')}.desktop"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "own"))
    monkeypatch.setenv("XDG_DATA_DIRS", str(tmp_path / "system"))
    (calculator,) = installed_apps()
    assert one_app("计算器", [calculator]).command == ("/a b/c",)


def test_the_tray_spells_out_characters_that_would_disguise_a_command():
    arguments = {"command": "ls\u202e\nrm 好", "force": True}
    fields = dict.fromkeys(["id", "task", "tool", "device", "reason", "like"], "")
    shown = particulars(ApprovalInfo(arguments=arguments, **fields))
    assert shown == "command: ls\\u202e\nrm 好\nforce: true"
