"""Checks and runs a script with no brain, on tools that are plain functions."""

import json
from datetime import UTC, datetime, timedelta

from activities.tools.scripts.checking import check
from activities.tools.scripts.interpreter import SLEEP, Interpreter
from vagus.core.tools import ToolSpec
from vagus.core.transcript import Answered, ScriptBegun, ScriptTool, ScriptTurn

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}
FILE = {"type": "string", "format": "binary"}
PHOTO = {"artifact_id": "art_0123456789abcdef", "kind": "image/png", "name": "p.png", "size": 3}
NOTES = {"a.md": "Milk costs 3 euros", "b.md": "name,n\nAda,2\nBo,5", "c.txt": "Call Bo"}


def record(*required, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def listing(items):
    return {"type": "array", "items": items}


def _read(path):
    return {"path": path, "text": NOTES[path]}


# Each tool's parameters, result and function.
TOOLS = {
    "pc__list": (
        record("path", path=TEXT, order={"enum": ["name", "size"]}, most=NUMBER),
        listing(record(path=TEXT, size=NUMBER, is_folder={"type": "boolean"})),
        lambda **_: [{"path": p, "size": len(t), "is_folder": False} for p, t in NOTES.items()],
    ),
    "pc__read": (record("path", path=TEXT), record(path=TEXT, text=TEXT), _read),
    "pc__write": (record("path", "content", path=TEXT, content=TEXT), TEXT, lambda **_: "Saved."),
    "pc__delete": (record("paths", paths=listing(TEXT)), TEXT, lambda paths: f"{len(paths)} gone"),
    "pc__save": (
        record("file", file=TEXT | {"description": "An artifact_id."}),
        TEXT,
        lambda file: f"Saved {file}",
    ),
    "cam__photo": (record(), FILE, lambda: PHOTO | {"source": "cam", "text": ""}),
    "lamp__dim": (record("level", level={"type": "number"}), None, lambda level: level),
    "mail__find": (
        record("max-count", **{"from": TEXT, "max-count": NUMBER}),
        None,
        lambda **given: given,
    ),
    "note": (record("text", text=TEXT), TEXT, lambda text: "Noted."),
}
SPECS = {
    name: ToolSpec(name=name, parameters=parameters, returns=returns)
    for name, (parameters, returns, _) in TOOLS.items()
}


async def checked(code, specs=SPECS):
    await check(code, specs, (), specs, ("run_script",))


def _answer(call):
    try:
        value = None if call.tool == SLEEP else TOOLS[call.tool][2](**call.arguments)
    except KeyError as error:
        return Answered(call="c", status="failed", text=f"There is no {error}.")
    return Answered(call="c", status="done", text=json.dumps(value), is_data=True)


class Run:
    """`turns` holds each turn with its calls and what was printed."""

    def __init__(self, code, max_calls=10_000):
        functions = {
            name: ScriptTool(tool=name, positional=tuple(parameters["properties"]))
            for name, (parameters, _, _) in TOOLS.items()
        }
        self._begun, self._max_calls = ScriptBegun(text=code, functions=functions), max_calls
        self.turns = []

    @property
    def calls(self):
        return [call for _, calls, _ in self.turns for call in calls]

    @property
    def output(self):
        return ("".join(printed for _, _, printed in self.turns) + self.ending.returned).strip()

    async def _restarted(self):
        """A new process, taken through the turns so far."""
        script, before = Interpreter("row", self._begun, self._max_calls), ()
        for turn, calls, printed in self.turns:
            await script.go_on(turn, [_answer(call) for call in before])
            assert (script.take_calls()[0], script.take_output()) == (calls, printed)
            before = calls
        return script

    async def to_the_end(self, restarts=lambda: False):
        script = Interpreter("row", self._begun, self._max_calls)
        time, calls = datetime(2030, 5, 6, 7, 8, tzinfo=UTC), ()
        try:
            while not script.ending:
                if restarts():
                    await script.close()
                    script = await self._restarted()
                turn = ScriptTurn(begun="row", time=time, clean=True)
                await script.go_on(turn, [_answer(call) for call in calls])
                calls = () if script.ending else script.take_calls()[0]
                self.turns.append((turn, calls, script.take_output()))
                time += timedelta(seconds=1)
                if calls and calls[0].tool == SLEEP:
                    time = max(time, datetime.fromisoformat(calls[0].arguments["until"]))
        finally:
            await script.close()
        self.ending = script.ending
        return self
