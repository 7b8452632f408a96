"""What went wrong in a script, in words that its writer can act on."""

from collections.abc import Sequence

from pydantic_monty import MontyCrashedError, MontyError, MontyRuntimeError

from activities.tools.scripts.adapting import lines_of
from vagus.core.base import one_line

# The first feed defines the tools' functions, and this one is the script.
SCRIPT_FILE = "<python-input-1>"
FRAMES_SHOWN = 5
MODULES = (
    "asyncio, base64, bisect, collections, copy, csv, dataclasses, datetime, decimal, fnmatch, "
    "functools, hashlib, itertools, json, math, os.path, pathlib, random, re, statistics, time, "
    "tomllib, typing, unicodedata"
)

_HINTS = {
    "turn time limit": "It computed too long between two calls. Is a loop endless?",
    "feed time limit": "It computed too long in all. Do the work in parts.",
    "MemoryError": "Keep less at a time. A generator expression makes all its items at once.",
    "PermissionError": "A script has no files of its own. Use a tool.",
    "'coroutine' object": "Is an await missing?",
    "yield expressions": "Return a list instead.",
    "zero or one string argument": "Give an exception one string, such as str(error).",
    "async for": "Await a list, and loop over that.",
    "method decorators": "Use plain methods or functions.",
    "'del' statement": "Build a new list, or use pop.",
    "No module named 'io'": "csv reads text.splitlines(True). To write CSV, join strings.",
    "No module named": f"A script has {MODULES}. For all else, use a tool.",
    "module 'asyncio' has": "Use gather, create_task, wait, sleep or Semaphore.",
    "from 'typing'": "Use plain dicts, or a dataclass.",
    "from 'collections'": "It has Counter, defaultdict, deque and namedtuple.",
}


class LimitError(Exception):
    """No script can catch it."""


def was_killed(error: MontyError) -> bool:
    return isinstance(error, MontyCrashedError) and not error.timed_out


def hints_for(message: str) -> list[str]:
    return [hint for sign, hint in _HINTS.items() if sign in message]


def quoted(lines: Sequence[str], number: int) -> str:
    number = min(max(number, 1), len(lines))
    return f"line {number}: {one_line(lines[number - 1][:1_000])}"


def explained(error: MontyError, code: str = "") -> str:
    if isinstance(error, MontyCrashedError):
        return "It ran out of time or memory, and was ended. Do less at a time."
    if not isinstance(error, MontyRuntimeError):
        return one_line(str(error), 2_000)
    numbers = [frame.line for frame in error.traceback() if frame.filename == SCRIPT_FILE]
    source = lines_of(code)
    lines = [quoted(source, number) for number in dict.fromkeys(numbers[-FRAMES_SHOWN:])]
    message = one_line(error.display("type-msg")[:4_000], 2_000)
    return "\n".join([*lines, message, *hints_for(message)])
