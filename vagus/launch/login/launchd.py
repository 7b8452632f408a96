"""macOS: a launchd agent."""

import os
import plistlib
from pathlib import Path

from vagus.launch.login.entry import RESTART_SECONDS, LoginItem, tell
from vagus.launch.waiting import wait_until

# launchd kills an agent that takes longer than 20 seconds to stop.
STOP_SECONDS = 25


def agent(entry: LoginItem) -> bytes:
    return plistlib.dumps(
        {
            "Label": entry.label,
            "ProgramArguments": entry.command(),
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "ThrottleInterval": RESTART_SECONDS,
            # Otherwise its processor and disk are throttled, and reflexes come late.
            "ProcessType": "Interactive",
            "StandardOutPath": str(entry.log),
            "StandardErrorPath": str(entry.log),
        }
    )


def agent_file(entry: LoginItem) -> Path:
    return Path.home() / "Library" / "LaunchAgents" / f"{entry.label}.plist"


def install(entry: LoginItem) -> None:
    uninstall(entry)
    for path in (file := agent_file(entry), entry.log):
        path.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(agent(entry))
    # launchd refuses one that others may write.
    file.chmod(0o644)
    tell("launchctl", "bootstrap", _domain(), str(file))


def uninstall(entry: LoginItem) -> None:
    target = f"{_domain()}/{entry.label}"
    tell("launchctl", "bootout", target, check=False)
    # That may return before the agent has gone, and until then it cannot be loaded again.
    wait_until(lambda: not tell("launchctl", "print", target, check=False), STOP_SECONDS, 0.5)
    agent_file(entry).unlink(missing_ok=True)


def output(entry: LoginItem) -> str:
    return str(entry.log)


def _domain() -> str:
    return f"gui/{os.getuid()}"
