"""A model made of a plain function, served as OpenAI's chat completions API on loopback."""

import json
import re
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from http.server import ThreadingHTTPServer
from typing import Any

from tests.harness.model_handler import ModelHandler
from vagus.mind import reflection_tools

_REFLECTIONS = {kind.tool for kind in vars(reflection_tools).values() if hasattr(kind, "tool")}


def _words(message: dict[str, Any]) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


@dataclass(frozen=True)
class Request:
    body: dict[str, Any]
    key: str

    @property
    def messages(self) -> list[dict[str, Any]]:
        return list(self.body["messages"])

    @property
    def tools(self) -> list[str]:
        return [tool["function"]["name"] for tool in self.body.get("tools", ())]

    @property
    def occasion(self) -> str:
        """The tool that marks why the model is asked, or "text" if there is none."""
        only = self.tools[0] if len(self.tools) == 1 else "text"
        return next((tool for tool in ("step_done", "start_task") if tool in self.tools), only)

    @property
    def text(self) -> str:
        return "\n".join(map(_words, self.messages))

    @property
    def attempt(self) -> list[dict[str, Any]]:
        """The messages from the opening of the current attempt on."""
        openings = [
            at
            for at, message in enumerate(self.messages)
            if re.match(r"Step \d+: ", _words(message))
        ]
        return self.messages[openings[-1] :]

    @property
    def step(self) -> str:
        return str(self.attempt[0]["content"].split("\n")[0].partition(": ")[2])

    @property
    def results(self) -> list[str]:
        """What the calls of the current attempt returned, or in a chat, all the calls."""
        messages = self.attempt if self.occasion == "step_done" else self.messages
        return [message["content"] for message in messages if message["role"] == "tool"]


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict[str, Any] | str
    """A string is sent as it is, JSON or not."""


@dataclass(frozen=True)
class Raw:
    """An HTTP answer given in full."""

    status: int
    body: dict[str, Any]
    headers: dict[str, str] = field(default_factory=dict)


Answer = str | Call | Sequence[Call] | Raw


def call(tool: str, /, **arguments: Any) -> Call:
    return Call(tool, arguments)


def error(status: int, message: str, code: str | None = None, **headers: str) -> Raw:
    body = {"error": {"message": message, "type": code or "error", "code": code}}
    return Raw(status, body, {name.replace("_", "-"): value for name, value in headers.items()})


def completion(answer: str | Call | Sequence[Call], finish: str | None = None) -> Raw:
    """It reports 100 tokens in and 10 out."""
    calls = [] if isinstance(answer, str) else [answer] if isinstance(answer, Call) else answer
    message: dict[str, Any] = {"role": "assistant", "content": None if calls else answer}
    if calls:
        message["tool_calls"] = [
            {
                "id": f"call_{uuid.uuid4().hex[:12]}",
                "type": "function",
                "function": {
                    "name": made.tool,
                    "arguments": made.arguments
                    if isinstance(made.arguments, str)
                    else json.dumps(made.arguments),
                },
            }
            for made in calls
        ]
    reason = finish or ("tool_calls" if calls else "stop")
    return Raw(
        200,
        {
            "id": f"chatcmpl-{uuid.uuid4().hex}",
            "object": "chat.completion",
            "created": 0,
            "model": "scripted",
            "choices": [{"index": 0, "message": message, "finish_reason": reason}],
            "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
        },
    )


def _chunks(whole: dict[str, Any]) -> Iterator[dict[str, Any]]:
    choice = whole["choices"][0]
    text, calls = choice["message"]["content"] or "", choice["message"].get("tool_calls", ())
    size = max(4, len(text) // 12)
    deltas: list[dict[str, Any]] = [
        {"content": text[at : at + size]} for at in range(0, len(text), size)
    ]
    deltas += [{"tool_calls": [made | {"index": at}]} for at, made in enumerate(calls)]
    frame = {key: whole[key] for key in ("id", "created", "model")}
    frame["object"] = "chat.completion.chunk"
    for delta in deltas:
        yield frame | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    yield frame | {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
    yield frame | {"choices": [], "usage": whole.get("usage")}


class ScriptedModel:
    """`script` runs in a thread for each request, so it may block."""

    def __init__(self, script: Callable[[Request], Answer], keep_requests: bool = True) -> None:
        self.script = script
        self.requests: list[Request] = []
        self.after_chunk: Callable[[], object] = lambda: None
        model = self

        class Handler(ModelHandler):
            def do_POST(self) -> None:
                body = self.read_json()
                request = Request(body, self.headers.get("Authorization", "").split(" ")[-1])
                if keep_requests:
                    model.requests.append(request)
                answer = model.script(request)
                raw = answer if isinstance(answer, Raw) else completion(answer)
                if body.get("stream") and raw.status == 200:
                    self.stream(raw.body)
                else:
                    self.send_json(raw.status, raw.body, raw.headers)

            def stream(self, whole: dict[str, Any]) -> None:
                self.open_stream()
                for chunk in _chunks(whole):
                    self.send_event(json.dumps(chunk))
                    model.after_chunk()
                self.send_event("[DONE]")

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    @property
    def turns(self) -> list[Request]:
        """Without the drawing of facts and contemplation, which may come between any two."""
        return [request for request in self.requests if request.occasion not in _REFLECTIONS]

    def asked(self, occasion: str) -> list[Request]:
        return [request for request in self.requests if request.occasion == occasion]

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()
