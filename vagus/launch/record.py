"""Which processes a supervisor started, so that later commands end those and no others."""

import contextlib
from collections.abc import Callable, Iterable
from typing import Self

import psutil
from pydantic import ValidationError

from vagus.core.base import Value
from vagus.launch.waiting import wait_until
from vagus.running.run_folder import RunFolder
from vagus.supervised import GRACE_SECONDS

# A start time is worked out from the time of boot, which moves a little as the clock is corrected.
START_TIME_SLACK = 1.5


class RecordedProcess(Value):
    pid: int
    started: float

    @classmethod
    def of(cls, pid: int) -> Self:
        return cls(pid=pid, started=psutil.Process(pid).create_time())

    def find(self) -> psutil.Process | None:
        """The process, unless it has ended; its id may be another's by now."""
        try:
            process = psutil.Process(self.pid)
            same = abs(process.create_time() - self.started) < START_TIME_SLACK
            return process if same and process.status() != psutil.STATUS_ZOMBIE else None
        except (psutil.NoSuchProcess, psutil.AccessDenied):
            return None


class Record(Value):
    url: str
    supervisor: RecordedProcess
    parts: dict[str, RecordedProcess] = {}


def read_record(run: RunFolder) -> Record | None:
    try:
        return Record.model_validate_json(run.record.read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValidationError):
        return None


def write_record(run: RunFolder, record: Record) -> None:
    draft = run.record.with_suffix(".draft")
    draft.write_text(record.model_dump_json())
    draft.replace(run.record)


def end_leftovers(run: RunFolder) -> int:
    """End what a killed supervisor left behind. The caller holds the supervisor's place."""
    record = read_record(run)
    leftovers = [part for part in record.parts.values() if part.find()] if record else []
    _signal(leftovers, psutil.Process.terminate, GRACE_SECONDS)
    kill(leftovers)
    run.record.unlink(missing_ok=True)
    return len(leftovers)


def kill(processes: Iterable[RecordedProcess]) -> None:
    _signal(list(processes), psutil.Process.kill, 10)


def _signal(
    processes: list[RecordedProcess], send: Callable[[psutil.Process], None], seconds: float
) -> None:
    for recorded in processes:
        if process := recorded.find():
            with contextlib.suppress(psutil.NoSuchProcess):
                send(process)
    wait_until(lambda: not any(recorded.find() for recorded in processes), seconds)
