"""A body's process. It appends all that it does and hears to a file, apart from its journal."""

import argparse
import asyncio
import os
import sys
import threading
import time
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Literal
from unittest.mock import patch

from pydantic import TypeAdapter

from vagus import Body, CallContext, VagusError
from vagus.core.base import Value
from vagus.core.orders import Answer, Order
from vagus.sdk.journal import Journal
from vagus.sdk.protocol import Message

CALL_SECONDS = 0.4

_SPOKEN: TypeAdapter[Order | Answer] = TypeAdapter(Order | Answer)


class LoggedEffect(Value):
    kind: Literal["effect", "risky effect", "acknowledged", "report"]
    label: str
    """Which effect, or which job."""
    call: str = ""
    time: float


def make_body(name: str, folder: Path) -> Body:
    body = Body(name)

    def act(label: str, context: CallContext, risky: bool) -> str:
        write_down(folder, "risky effect" if risky else "effect", label, context.id)
        time.sleep(CALL_SECONDS)
        while (folder / f"hold-{label}").exists():
            time.sleep(0.05)
        return f"did {label}."

    @body.tool(effect="write")
    def mark(label: str, context: CallContext) -> str:
        """Acts first and answers later, and cannot be interrupted."""
        return act(label, context, risky=False)

    @body.tool(effect="risky")
    def blast(label: str, context: CallContext) -> str:
        """As mark, after an approval."""
        return act(label, context, risky=True)

    @body.tool(effect="write")
    async def ease(label: str, context: CallContext) -> str:
        """Can be interrupted until it acts, which it does last."""
        await asyncio.sleep(CALL_SECONDS)
        write_down(folder, "effect", label, context.id)
        return f"did {label}."

    @body.on_message
    def hear(message: Message) -> None:
        if message.chat and message.approval is None:
            write_down(folder, "report", message.chat, message.id)

    return body


def write_down(folder: Path, kind: str, label: str, call: str = "") -> None:
    entry = LoggedEffect.model_validate(
        {"kind": kind, "label": label, "call": call, "time": time.time()}
    )
    # One write of one line, which a kill cannot cut in two.
    with (folder / "record.jsonl").open("ab", buffering=0) as record:
        record.write(f"{entry.model_dump_json()}\n".encode())


async def speak(body: Body, folder: Path, said: Order | Answer) -> None:
    if isinstance(said, Answer):
        # A reset may have closed the approval meanwhile.
        with suppress(VagusError):
            await body.answer(said.call, said.answer)
        return
    steps = said.model_dump()["steps"]
    await body.order(said.text, steps, id=said.id, stack=said.stack, chat=said.chat)
    write_down(folder, "acknowledged", said.chat or "")


async def serve(name: str, folder: Path) -> None:
    body, loop = make_body(name, folder), asyncio.get_running_loop()

    def relay_input() -> None:
        for line in sys.stdin:
            asyncio.run_coroutine_threadsafe(speak(body, folder, _SPOKEN.validate_json(line)), loop)
        os._exit(0)

    threading.Thread(target=relay_input, daemon=True).start()
    await body.serve()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--no-journal", action="store_true")
    given = parser.parse_args()
    with patch.object(Journal, "write") if given.no_journal else nullcontext():
        asyncio.run(serve(given.name, given.folder))


if __name__ == "__main__":
    main()
