"""Stopping a supervised brain, so that it starts again with its settings read afresh."""

import os
from pathlib import Path

from dotenv import dotenv_values

from vagus.launch.run_folder import RunFolder


def ask_for_restart(run: RunFolder) -> None:
    _sign(run).touch()
    run.stop_request.touch()


def take_restart_request(run: RunFolder) -> bool:
    asked = _sign(run).exists()
    _sign(run).unlink(missing_ok=True)
    return asked


def variables_from_file(home: Path) -> list[str]:
    """Those that `.env` put into this process's environment, where they would hide a change."""
    saved = dotenv_values(home / ".env", encoding="utf-8-sig")
    return [name for name, value in saved.items() if os.environ.get(name) == (value or "")]


def _sign(run: RunFolder) -> Path:
    return run.path / "restart"
