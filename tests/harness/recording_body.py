"""A body's process. It appends all that it does and hears to a file, apart from its journal.

It keeps to the SDK's public names, so that it runs on an earlier release too.
"""

import argparse
import asyncio
import json
import os
import sys
import threading
import time
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any, Literal
from unittest.mock import patch

from pydantic import BaseModel

from vagus import Body, CallContext, Message, UnknownOutcomeError, VagusError

CALL_SECONDS = 0.4
# Long enough for a pause to reach the call.
SMEAR_SECONDS = 1.2

Kind = Literal["effect", "undo", "acknowledged", "report"]


class LoggedEffect(BaseModel):
    kind: Kind
    label: str
    """Which effect, or which job."""
    call: str = ""
    tool: str = ""
    time: float


def make_body(name: str, folder: Path) -> Body:
    body = Body(name)
    body.event("knocked", "Someone has knocked.")
    body.event("rang", "The bell has rung.")

    def act(tool: str, label: str, context: CallContext) -> str:
        write_down(folder, "effect", label, context.id, tool)
        time.sleep(CALL_SECONDS)
        while (folder / f"hold-{label}").exists():
            time.sleep(0.05)
        return f"did {label}."

    def unmark(label: str) -> None:
        write_down(folder, "undo", label)

    @body.tool(effect="write", undo=unmark)
    def mark(label: str, context: CallContext) -> str:
        """Acts first and answers later, and cannot be interrupted."""
        context.undo_data = label
        return act("mark", label, context)

    @body.tool(effect="risky")
    def blast(label: str, context: CallContext) -> str:
        """As mark, after an approval."""
        return act("blast", label, context)

    @body.tool(effect="write")
    def falter(label: str, context: CallContext) -> str:
        """Acts, and cannot tell whether it did."""
        act("falter", label, context)
        raise UnknownOutcomeError("The line went dead.")

    @body.tool(effect="write", exclusive="lever")
    async def ease(label: str, context: CallContext) -> str:
        """Can be interrupted until it acts, which it does last."""
        await asyncio.sleep(CALL_SECONDS)
        write_down(folder, "effect", label, context.id, "ease")
        return f"did {label}."

    @body.tool(effect="write", exclusive="brush")
    async def smear(label: str, context: CallContext) -> str:
        """Acts first, and can be interrupted before it answers."""
        write_down(folder, "effect", label, context.id, "smear")
        await asyncio.sleep(SMEAR_SECONDS)
        return f"did {label}."

    @body.tool(effect="read")
    async def look(label: str) -> str:
        """Has no effect."""
        await asyncio.sleep(CALL_SECONDS)
        return f"did {label}."

    @body.on_message
    def hear(message: Message) -> None:
        if message.chat and message.approval is None:
            write_down(folder, "report", message.chat, message.id)

    return body


def write_down(folder: Path, kind: Kind, label: str, call: str = "", tool: str = "") -> None:
    entry = LoggedEffect(kind=kind, label=label, call=call, tool=tool, time=time.time())
    # One write of one line, which a kill cannot cut in two.
    with (folder / "record.jsonl").open("ab", buffering=0) as record:
        record.write(f"{entry.model_dump_json()}\n".encode())


async def speak(body: Body, folder: Path, said: dict[str, Any]) -> None:
    """`said` is an event, an answer to an approval, or an order."""
    if "event" in said:
        await body.emit(said["event"])
    elif "answer" in said:
        # A reset may have closed the approval meanwhile.
        with suppress(VagusError):
            await body.answer(said["call"], said["answer"])
    else:
        place = {name: said[name] for name in ("id", "stack", "chat")}
        await body.order(said["text"], said["steps"], **place)
        write_down(folder, "acknowledged", said["chat"] or "")


async def serve(name: str, folder: Path) -> None:
    body, loop = make_body(name, folder), asyncio.get_running_loop()

    def relay_input() -> None:
        for line in sys.stdin:
            asyncio.run_coroutine_threadsafe(speak(body, folder, json.loads(line)), loop)
        os._exit(0)

    threading.Thread(target=relay_input, daemon=True).start()
    await body.serve()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--no-journal", action="store_true")
    given = parser.parse_args()
    with patch("vagus.sdk.journal.Journal.write") if given.no_journal else nullcontext():
        asyncio.run(serve(given.name, given.folder))


if __name__ == "__main__":
    main()
