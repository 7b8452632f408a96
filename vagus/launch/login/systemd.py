"""Linux: a systemd user unit."""

import json
from pathlib import Path

from platformdirs import user_config_path

from vagus.launch.login.entry import RESTART_SECONDS, LoginItem, tell


def unit(entry: LoginItem) -> str:
    # Its quoting takes JSON's escapes. The colon keeps $ as text, and %% stands for %.
    words = (json.dumps(word, ensure_ascii=False).replace("%", "%%") for word in entry.command())
    return f"""\
[Unit]
Description=Vagus: {entry.name}

[Service]
ExecStart=:{" ".join(words)}
Restart=on-failure
RestartSec={RESTART_SECONDS}
# Vagus stops its own parts, in order.
KillMode=mixed

[Install]
WantedBy=default.target
"""


def unit_file(entry: LoginItem) -> Path:
    return user_config_path("systemd") / "user" / f"{entry.label}.service"


def install(entry: LoginItem) -> None:
    (file := unit_file(entry)).parent.mkdir(parents=True, exist_ok=True)
    file.write_text(unit(entry), encoding="utf-8")
    # By its path, in case the manager looks in another folder than this shell does.
    tell("systemctl", "--user", "enable", str(file))
    tell("systemctl", "--user", "restart", file.name)


def uninstall(entry: LoginItem) -> None:
    file = unit_file(entry)
    tell("systemctl", "--user", "disable", "--now", file.name, check=False)
    file.unlink(missing_ok=True)
    tell("systemctl", "--user", "daemon-reload", check=False)


def output(entry: LoginItem) -> str:
    return f"journalctl --user-unit {entry.label}"
