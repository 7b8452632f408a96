"""The Python that runs before each script: its tools, what Monty lacks, and what Monty has with
another meaning than Python's.

A script that waits through an upgrade is replayed on the new prelude, so a change here must leave
its calls and their order as they were.
"""

from collections.abc import Iterable

# The host's functions.
CALL, PAUSE, WAKE = "_call_tool", "_pause", "_wake"

_BASICS = """
import asyncio as _asyncio, datetime as _datetime, itertools as _itertools, re as _re

# A script may use these names for its own variables.
_bytes, _dict, _list, _set, _str = bytes, dict, list, set, str
_iter, _next, _type = iter, next, type

_UTC = _datetime.timezone.utc
IOError = ConnectionError = OSError
UnicodeError = ValueError

def next(items, *default):
    # Monty gives a list for a generator expression, zip, enumerate and others.
    if not isinstance(items, _list):
        return _next(items, *default)
    return items.pop(0) if items else _next(_iter(items), *default)

def _plain(value, depth=0):
    # Monty would give the host a cycle as "[...]", and a range or a coroutine as its repr.
    if isinstance(value, (_str, _bytes, _set, frozenset)):
        return value
    if depth > 100:
        raise ValueError("A value that holds itself, or is nested so deeply, is no data.")
    if isinstance(value, _dict):
        return {key: _plain(each, depth + 1) for key, each in value.items()}
    if (kind := _type(value).__name__) in ("coroutine", "function", "Match", "Task"):
        raise ValueError(f"A {kind!r} object is no data.")
    try:
        items = _iter(value)
    except TypeError:
        return value
    return [_plain(each, depth + 1) for each in items]

def _exit(code=None):
    raise SystemExit(_str(code or ""))

exit = quit = _exit
"""

_ASYNCIO = f"""
_tickets = _itertools.count()

async def _awaited(awaitable, return_exceptions):
    try:
        return await awaitable
    except Exception as error:
        if return_exceptions:
            return error
        raise

def _gather(*awaitables, return_exceptions=False):
    # As tasks, the others go on when one fails. Monty would drop them half done.
    tasks = [_asyncio.create_task(_awaited(each, return_exceptions)) for each in awaitables]
    return _asyncio.gather(*tasks)

class _Semaphore:
    def __init__(self, value=1):
        self._value, self._waiting = value, []

    def locked(self):
        return self._value < 1

    async def acquire(self):
        if self._value > 0:
            self._value -= 1
        else:
            self._waiting.append(_next(_tickets))
            await {PAUSE}(self._waiting[-1])
        return True

    def release(self):
        if self._waiting:
            {WAKE}(self._waiting.pop(0))
        else:
            self._value += 1

    def __enter__(self):
        pass

    def __exit__(self, *error):
        self.release()

async def _acquired(semaphore):
    await semaphore.acquire()
    return semaphore
"""

_RE = r"""
_ESCAPES = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}

def _replaced(matches, replacement, text):
    parts, done = [], 0
    for match in matches:
        parts += [text[done:match.start()], replacement(match) or ""]
        done = match.end()
    return "".join(parts) + text[done:]

def _unescaped(escape):
    # In a replacement, Monty leaves \n as it is, and takes \1st for a group named 1st.
    return f"\\g<{escape[1]}>" if escape[1].isdigit() else _ESCAPES.get(escape[1], escape[0])

def _matched(pattern, text, flags):
    # Monty's $ does not match before the line break that ends a text.
    if isinstance(pattern, _Pattern):
        pattern, flags = pattern.pattern, pattern.flags
    if "$" in pattern and text.endswith("\n"):
        if not (flags & _re.M or _re.search(r"\(\?[a-z]*m", pattern)):
            parts = _re.findall(r"(?s)\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|.", pattern)
            pattern = "".join(r"(?=\n?\Z)" if part == "$" else part for part in parts)
    return {"pattern": pattern, "string": text, "flags": flags}

def _re_search(pattern, string, flags=0):
    return _re.search(**_matched(pattern, string, flags))

def _re_match(pattern, string, flags=0):
    return _re.match(**_matched(pattern, string, flags))

def _re_fullmatch(pattern, string, flags=0):
    return _re.fullmatch(**_matched(pattern, string, flags))

def _re_findall(pattern, string, flags=0):
    return _re.findall(**_matched(pattern, string, flags))

def _re_finditer(pattern, string, flags=0):
    return _re.finditer(**_matched(pattern, string, flags))

def _re_split(pattern, string, maxsplit=0, flags=0):
    return _re.split(maxsplit=maxsplit, **_matched(pattern, string, flags))

def _re_sub(pattern, repl, string, count=0, flags=0):
    if not isinstance(repl, _str):
        return _replaced(_re_finditer(pattern, string, flags)[:count or None], repl, string)
    if "\\" in repl:
        repl = _replaced(_re.finditer(r"(?s)\\([1-9][0-9]?|[^0])", repl), _unescaped, repl)
    return _re.sub(repl=repl, count=count, **_matched(pattern, string, flags))

class _Pattern:
    def __init__(self, pattern, flags=0):
        self.pattern, self.flags = _re.compile(pattern, flags).pattern, flags

    def search(self, string):
        return _re_search(self, string)

    def match(self, string):
        return _re_match(self, string)

    def fullmatch(self, string):
        return _re_fullmatch(self, string)

    def findall(self, string):
        return _re_findall(self, string)

    def finditer(self, string):
        return _re_finditer(self, string)

    def split(self, string, maxsplit=0):
        return _re_split(self, string, maxsplit)

    def sub(self, repl, string, count=0):
        return _re_sub(self, repl, string, count)
"""

MEMBERS = {
    ("asyncio", "gather"): "_gather",
    ("asyncio", "Semaphore"): "_Semaphore",
    ("asyncio", "BoundedSemaphore"): "_Semaphore",
    ("asyncio", "Lock"): "_Semaphore",
    ("asyncio", "TimeoutError"): "TimeoutError",
    ("datetime", "UTC"): "_UTC",
    ("re", "compile"): "_Pattern",
    ("re", "Pattern"): "_Pattern",
    **{
        ("re", name): f"_re_{name}"
        for name in ("search", "match", "fullmatch", "findall", "finditer", "split", "sub")
    },
    ("sys", "exit"): "_exit",
}
"""What stands in for a module's member."""

SUPPLIED = (
    *MEMBERS.values(),
    *("_acquired", "exit", "quit", "IOError", "ConnectionError", "UnicodeError"),
)


def prelude(functions: Iterable[str]) -> str:
    # As coroutines the tools start only once they are awaited, as in Python.
    tools = (
        f"async def {name}(*args, **kwargs):\n"
        f"    return await {CALL}({name!r}, _plain(args), _plain(kwargs))"
        for name in functions
    )
    return "\n".join([_BASICS, _ASYNCIO, _RE, *tools])
