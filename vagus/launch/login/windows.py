"""Windows: a scheduled task."""

import getpass
import ntpath
import os
import sys
from pathlib import Path
from xml.sax.saxutils import escape

from vagus.errors import VagusError
from vagus.launch.login.entry import LoginItem, tell
from vagus.launch.waiting import wait_until
from vagus.supervised import GRACE_SECONDS


def task(entry: LoginItem) -> str:
    """A task expands %NAME% and has no escape for it, so the entry's path goes in hexadecimal."""
    python = str(Path(sys.executable).with_name("pythonw.exe"))
    if any(f"%{name}%".lower() in python.lower() for name in os.environ):
        raise VagusError(
            f"Windows would read a part of {python} as a variable. Install Vagus somewhere else."
        )
    user = escape(ntpath.join(os.environ.get("USERDOMAIN", ""), getpass.getuser()))
    return f"""\
<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo><Description>Vagus: {entry.name}</Description></RegistrationInfo>
  <Triggers><LogonTrigger><UserId>{user}</UserId></LogonTrigger></Triggers>
  <Principals>
    <Principal id="Owner">
      <UserId>{user}</UserId>
      <LogonType>InteractiveToken</LogonType>
    </Principal>
  </Principals>
  <Settings>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <Priority>5</Priority>
  </Settings>
  <Actions Context="Owner">
    <Exec>
      <Command>"{escape(python)}"</Command>
      <Arguments>-P -m vagus.launch.login.windowless {bytes(entry.file).hex()}</Arguments>
    </Exec>
  </Actions>
</Task>
"""


def install(entry: LoginItem) -> None:
    _end(entry)
    file = entry.file.with_suffix(".xml")
    try:
        file.write_text(task(entry), encoding="utf-16")
        tell("schtasks", "/Create", "/F", "/TN", _name(entry), "/XML", str(file))
    finally:
        file.unlink(missing_ok=True)
    tell("schtasks", "/Run", "/TN", _name(entry))


def uninstall(entry: LoginItem) -> None:
    _end(entry)
    tell("schtasks", "/Delete", "/F", "/TN", _name(entry), check=False)


def output(entry: LoginItem) -> str:
    return str(entry.log)


def _end(entry: LoginItem) -> None:
    tell("schtasks", "/End", "/TN", _name(entry), check=False)
    wait_until(lambda: not entry.is_running, 2 * GRACE_SECONDS)


def _name(entry: LoginItem) -> str:
    """All users' tasks are in one list."""
    return f"{entry.label} ({getpass.getuser()})"
