"""What went wrong in a script, in words that its writer can act on."""

from pydantic_monty import MontyCrashedError, MontyError, MontyRuntimeError

from vagus.core.base import one_line

# The first feed defines the tools' functions, and this one is the script.
SCRIPT_FILE = "<python-input-1>"
FRAMES_SHOWN = 5

_HINTS = {
    "TimeoutError: turn time limit": "It computed too long between two calls. Is a loop endless?",
    "TimeoutError: feed time limit": "It computed too long in all. Do the work in parts.",
    "MemoryError": "Keep less at a time.",
    "suspension limit": "The clock moves only at a call or a sleep. To wait, use asyncio.sleep.",
    "PermissionError": "A script has no files of its own. Use a tool.",
    "gather() does not": "Catch errors with try in each coroutine instead.",
}


def was_killed(error: MontyError) -> bool:
    return isinstance(error, MontyCrashedError) and not error.timed_out


def explained(error: MontyError) -> str:
    if isinstance(error, MontyCrashedError):
        return "It ran out of time or memory, and was ended. Do less at a time."
    if not isinstance(error, MontyRuntimeError):
        return one_line(str(error), 2_000)
    frames = [frame for frame in error.traceback() if frame.filename == SCRIPT_FILE]
    lines = [f"line {f.line}: {one_line(f.source_line or '')}" for f in frames[-FRAMES_SHOWN:]]
    message = one_line(error.display("type-msg")[:4_000], 2_000)
    hints = [hint for sign, hint in _HINTS.items() if sign in message]
    return "\n".join([*lines, message, *hints])
