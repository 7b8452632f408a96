"""Stopping a supervised brain, so that it starts again with its settings read afresh."""

from pathlib import Path

from vagus.running.run_folder import RunFolder


def ask_for_restart(run: RunFolder) -> None:
    _sign(run).touch()
    run.stop_request.touch()


def take_restart_request(run: RunFolder) -> bool:
    asked = _sign(run).exists()
    _sign(run).unlink(missing_ok=True)
    return asked


def _sign(run: RunFolder) -> Path:
    return run.path / "restart"
