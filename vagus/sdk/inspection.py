"""What a body says of earlier calls without acting: whether they can be undone, and diffs."""

import json
from collections.abc import Mapping

from vagus.sdk.context import CallContext
from vagus.sdk.journal import Journal, JournalEntry
from vagus.sdk.protocol import Inspect, Result
from vagus.sdk.tool import Hook, Tool

# Even with every character escaped, the answer fits in a frame.
MAX_CHARACTERS = 2 * 2**20


def undoer_of(call: JournalEntry, tools: Mapping[str, Tool]) -> Tool | None:
    tool = tools.get(call.tool)
    return tool if tool and tool.has("undo") and call.undo_data is not None else None


def why_not_undoable(call: JournalEntry | None) -> str:
    if call is None:
        return "This body has no record of that call; it may be older than the journal keeps."
    if call.undo_data is not None:
        return f"This body no longer has an undo for {call.tool}."
    if call.result and call.result.undoable:
        return "Its undo data has made room for newer data (VAGUS_MAX_UNDO_BYTES)."
    return "That call left nothing to undo it with."


async def inspect(frame: Inspect, journal: Journal, tools: Mapping[str, Tool]) -> Result:
    hook: Hook = "preview" if frame.wants == "undo" else "diff"
    context, findings, room = CallContext(frame.id), {}, MAX_CHARACTERS
    for id in frame.calls:
        call, text = journal.find(id), ""
        if call and (tool := undoer_of(call, tools)):
            if tool.has(hook):
                context.id, context.undo_folder = id, journal.undo_folder(id)
                text = (await tool.run_hook(hook, json.loads(call.undo_data or ""), context)).text
        elif hook == "preview" and (call is None or (call.result and not call.result.untouched)):
            text = why_not_undoable(call)
        if len(text) > room:
            findings[id] = f"{text[:room]}\n[The rest is too long to show.]\n"
            break
        findings[id], room = text, room - len(text)
    return Result(id=frame.id, status="done", findings=findings)
