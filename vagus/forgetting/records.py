"""Taking words out of stored JSON and transcripts, which stay valid. Pure."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from vagus.core.base import strings_in, unescaped
from vagus.core.transcript import call_id
from vagus.memory.traces import FORGOTTEN, Traces

# A part of it must not be taken for the whole, and be written back to a file.
ERASED_RESULT = "[This result held something forgotten, and was erased. Call again if you need it.]"

# Elsewhere a single word is a name or an id, which must stay.
_PROSE = {"text", "goal", "summary", "title", "words", "quoted", "detail", "attached"}
_PROSE |= {"corrections", "notes", "in_full", "reason", "guidance", "writes", "removes", "exists"}
_ADDRESSES = {"folder", "chat", "player", "name", "requester", "stack", "carried"}
_ADDRESSES |= {"id", "task", "family", "parent", "after", "agent", "body", "tool", "conversation"}
_ADDRESSES |= {"continues"}
_SEVERAL_WORDS = re.compile(r"[\s(]|[^\x00-\x7f]")


def scrubbed(data: Any, traces: Traces, is_prose: bool = False) -> Any:
    match data:
        case str() if is_prose or _SEVERAL_WORDS.search(data):
            return traces.without(data)
        case list():
            return [scrubbed(each, traces, is_prose) for each in data]
        case dict():
            return {key: _field(key, value, traces) for key, value in data.items()}
    return data


def _argument(data: Any, traces: Traces) -> Any:
    """A model may have put words anywhere in it."""
    match data:
        case str():
            return traces.without(data)
        case list():
            return [_argument(each, traces) for each in data]
        case dict():
            return {traces.without(key): _argument(each, traces) for key, each in data.items()}
    is_number = isinstance(data, int | float) and not isinstance(data, bool)
    return traces.mark if is_number and traces.found_in(str(data)) else data


def _field(key: str, value: Any, traces: Traces) -> Any:
    if key == "arguments" and isinstance(value, dict):
        return {name: _argument(each, traces) for name, each in value.items()}
    if key == "starts":
        return _argument(value, traces)
    if key in _ADDRESSES:
        return value
    if key == "state" and isinstance(value, str):
        return scrubbed_json(value, traces)
    if key == "steps" and isinstance(value, list):
        return scrubbed_steps(value, traces)
    return scrubbed(value, traces, key in _PROSE)


def scrubbed_json(text: str, traces: Traces) -> str:
    """The very same text, if it holds nothing of them."""
    data = json.loads(text)
    clean = scrubbed(data, traces)
    return text if clean == data else as_text(clean)


def scrubbed_steps(steps: list[Any], traces: Traces) -> list[Any]:
    """A literal call must not run with a mark among its arguments."""
    cleaned = ((step, scrubbed(step, traces, isinstance(step, str))) for step in steps)
    return [new if new == old or isinstance(new, str) else traces.mark for old, new in cleaned]


def as_text(data: Any) -> str:
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"))


def texts_of(content: Mapping[str, Any]) -> Iterator[str]:
    yield from strings_in(content)
    if content["kind"] == "answered":
        yield from _result_in(content)


def _result_in(answered: Mapping[str, Any]) -> set[str]:
    return {answered["text"], unescaped(answered["text"])}


def recalled_lines(content: Mapping[str, Any]) -> Iterator[str]:
    """The parts of a row in which a model was shown memories."""
    for kept in content.get("kept", ()):
        yield from recalled_lines(kept["content"])
    text, role = content.get("text", ""), content.get("role")
    if role == "aside":
        yield from (text, content.get("in_full") or "")
    elif role == "order" or content["kind"] == "answered":
        yield from (line for line in text.split("\n") if line.startswith(("[", "- ")))


@dataclass
class Transcript:
    """Every branch of one chat's or task's. Rows are by id, each with its parent."""

    rows: Mapping[str, tuple[str | None, dict[str, Any]]]
    deleted: str | None = None
    """A chat that goes altogether, and with it what was copied from it."""
    erased_files: set[str] = field(default_factory=set)

    def unanswered(self, head: str | None) -> list[Any]:
        """The arguments of the calls at `head` that may yet run."""
        answered = set()
        while head and head in self.rows:
            parent, content = self.rows[head]
            if content["kind"] == "said":
                calls = enumerate(content["calls"])
                return [c["arguments"] for at, c in calls if call_id(head, at) not in answered]
            answered.add(content.get("call"))
            head = parent
        return []

    def of_script(self, head: str | None) -> list[Any]:
        """What the script at `head` runs on, but for results: its code and its calls' arguments.
        With a mark among them it would make other calls."""
        while head and (content := self.rows[head][1])["kind"] != "script":
            head = self.rows[head][0]
        if head is None:
            return []
        turns = (c for _, c in self.rows.values() if c["kind"] == "said" and c.get("script"))
        calls = (call for c in turns if c["script"]["begun"] == head for call in c["calls"])
        return [content["text"], content["arguments"], *(call["arguments"] for call in calls)]

    def words(self) -> dict[str, str]:
        """What the person said, by row."""
        return {id: c["text"] for id, (_, c) in self.rows.items() if c.get("role") == "words"}

    def without(self, traces: Traces, whole: Collection[str]) -> dict[str, dict[str, Any]]:
        """The rows that change. Those in `whole` go whatever they hold, as do their copies."""
        clean = {
            id: self._cleaned(id, content, traces, whole) for id, (_, content) in self.rows.items()
        }
        if all(clean[id] == content for id, (_, content) in self.rows.items()):
            return {}
        # Reasoning is opaque, may hold anything, and is bound to the prompt as it was.
        clean = {id: _without_reasoning(content) for id, content in clean.items()}
        return {id: content for id, content in clean.items() if content != self.rows[id][1]}

    def within(self, turns: Collection[str]) -> set[str]:
        """All the rows of the turns that begin at these."""
        children = defaultdict(list)
        for id, (parent, _) in self.rows.items():
            children[parent].append(id)
        said, found = self.words(), list(turns)
        for id in found:
            found += [child for child in children[id] if child not in said]
        return set(found)

    def _cleaned(
        self, id: str, content: dict[str, Any], traces: Traces, whole: Collection[str]
    ) -> dict[str, Any]:
        match content["kind"]:
            case "earlier" if content["source"] == self.deleted:
                return content | {"kept": []}
            case "cut" | "earlier":
                kept = [
                    row | {"content": self._cleaned(row["id"], row["content"], traces, whole)}
                    for row in content["kept"]
                ]
                return dict(scrubbed(content | {"kept": []}, traces)) | {"kept": kept}
            case "answered" if id in whole or any(map(traces.found_in, _result_in(content))):
                self.erased_files.update(filter(None, [content.get("artifact")]))
                self.erased_files.update(content.get("images", ()))
                return content | {
                    "text": ERASED_RESULT,
                    "artifact": None,
                    "images": [],
                    "labels": [],
                    "is_data": False,
                    "web_links": [],
                }
            case "said" if id in whole:
                calls = [call | {"arguments": {}, "problem": None} for call in content["calls"]]
                return content | {"text": "" if calls else FORGOTTEN, "calls": calls}
            case "told" if id in whole and content.get("role") == "words":
                return content | {"text": FORGOTTEN, "attached": "", "images": []}
        return dict(scrubbed(content, traces))


def _without_reasoning(content: dict[str, Any]) -> dict[str, Any]:
    if "kept" in content:
        kept = [row | {"content": _without_reasoning(row["content"])} for row in content["kept"]]
        return content | {"kept": kept}
    return content | {"carried": {}} if content.get("carried") else content
