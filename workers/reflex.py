"""The reflex worker: it ticks beside one body, with no Temporal and no model.

The body sends pickles: its import path, its rules, then readings. The worker answers in lines: an
empty one asks for a reading, and any other names the reflex that is to act, and its reading.
"""

import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from vagus.sdk.reflex_engine import TICK_SECONDS, Rule, choose


def forgiving(rule: Rule) -> Rule:
    """One broken rule must not take the others down. It is named once."""
    told = False

    def when(state: Any) -> bool:
        nonlocal told
        try:
            return rule.when(state)
        except Exception as error:  # noqa: BLE001 - the body author's code can raise anything
            if not told:
                print(f"The reflex {rule.name} cannot tell when to act: {error!r}", file=sys.stderr)
            told = True
            return False

    return replace(rule, when=when)


def tick(say: Callable[[str], object]) -> None:
    while True:
        say("")
        time.sleep(TICK_SECONDS - time.monotonic() % TICK_SECONDS)


def main() -> None:
    # Ctrl-C is for the body, whose end closes our input.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    to_body, from_body = os.dup(1), sys.stdin.buffer
    os.dup2(2, 1)

    def say(line: str) -> None:
        try:
            os.write(to_body, f"{line}\n".encode())
        except OSError:
            os._exit(0)

    try:
        sys.path += pickle.load(from_body)
        rules = [forgiving(rule) for rule in pickle.load(from_body)]
        threading.Thread(target=tick, args=(say,), daemon=True).start()
        while True:
            reading = pickle.load(from_body)
            if rule := choose(rules, reading):
                say(f"{rule.name} {reading.taken}")
    except EOFError:
        return


if __name__ == "__main__":
    main()
