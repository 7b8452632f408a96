"""What parts print: all of it in a log of limited size, a little of it on the screen."""

import logging
import re
import time
from collections.abc import Callable, Iterator
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import IO

from vagus.core.base import one_line

LOG_BYTES = 2_000_000
OLD_LOGS = 2
LONGEST_LINE = 20_000
LINES_SHOWN_A_MINUTE = 20
COLOR_CODES = re.compile(r"\x1b\[[0-9;]*m")


def log_file(home: Path, name: str) -> Path:
    return home / "logs" / f"{name}.log"


def lines_in(stream: IO[bytes]) -> Iterator[str]:
    """What a program prints, without its colours."""
    while raw := stream.readline(LONGEST_LINE):
        yield COLOR_CODES.sub("", raw.decode(errors="replace")).rstrip()


class _File(RotatingFileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """On a full disk the line is lost, rather than printed with a traceback."""


class Log:
    def __init__(self, home: Path, name: str) -> None:
        self.path = log_file(home, name)
        self.path.parent.mkdir(exist_ok=True)
        self._file = _File(self.path, maxBytes=LOG_BYTES, backupCount=OLD_LOGS, encoding="utf-8")
        self._file.setFormatter(logging.Formatter("%(asctime)s %(message)s"))

    def write(self, line: str) -> None:
        self._file.handle(logging.makeLogRecord({"msg": line}))

    def close(self) -> None:
        self._file.close()


class Output:
    """One part's output, across its restarts."""

    def __init__(self, home: Path, name: str) -> None:
        self.log = Log(home, name)
        self.last_line = ""
        self.show: Callable[[str], None] | None = None
        self._name = name
        self._minute = 0
        self._shown = 0

    def read(self, stream: IO[bytes]) -> None:
        self.last_line = ""
        with stream:
            for line in lines_in(stream):
                self.log.write(line)
                # A traceback's frames are indented, and stay in the log.
                if line and not line[0].isspace() and not line.startswith("Traceback"):
                    self.last_line = one_line(line, 600)
                    self._echo()

    def _echo(self) -> None:
        if not self.show:
            return
        if (minute := int(time.monotonic() / 60)) != self._minute:
            self._minute, self._shown = minute, 0
        self._shown += 1
        if self._shown <= LINES_SHOWN_A_MINUTE:
            self.show(f"{self._name}: {self.last_line}")
        elif self._shown == LINES_SHOWN_A_MINUTE + 1:
            self.show(f"{self._name}: more is in {self.log.path}")
