"""Which changes take turns. Calls on different names come side by side, yet two names may lead to
one file or to one new folder."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bodies.desktop.hard_links import has_other_names
from bodies.desktop.lookalikes import look_of
from bodies.desktop.names import distrust

_claims: dict[threading.Event, str | None] = {}
_claiming = threading.Lock()
_thread = threading.local()


@contextmanager
def changing(file: Path | None = None) -> Iterator[None]:
    """Waits for earlier changes that could touch this file, which has no links above it. With no
    file, that is all of them. A thread that has a turn keeps it."""
    if getattr(_thread, "has_turn", False):
        yield
        return
    is_apart = file and file.parent.is_dir() and not has_other_names(file)
    name, ended = look_of(str(file)).casefold() if is_apart else None, threading.Event()
    with _claiming:
        ahead = [e for e, other in _claims.items() if None in (name, other) or name == other]
        _claims[ended] = name
    try:
        for earlier in ahead:
            earlier.wait()
        _thread.has_turn = True
        yield
    finally:
        _thread.has_turn = False
        if file is None:
            distrust()
        with _claiming:
            del _claims[ended]
        ended.set()
