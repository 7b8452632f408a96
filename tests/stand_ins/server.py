"""What all stand-ins share: the server, the order of the checks, failures to order, and a log."""

import json
import re
import secrets
import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from http.server import ThreadingHTTPServer
from typing import Any, ClassVar, Self
from urllib.parse import parse_qs, urlsplit

from tests.harness.model_handler import ModelHandler
from tests.harness.scripted_model import Answer, Call, Raw, Request
from tests.stand_ins.api import Api, RefusedError, Sent, Turn, arguments_text, new_signature
from tests.stand_ins.models import Model, current_models
from tests.stand_ins.prompt import CHARACTERS_PER_TOKEN, Json, Piece, objects, pieces, tokens

Script = Callable[[Request], Answer]


@dataclass
class Exchange:
    """One request to generate, and what became of it."""

    sent: Sent
    request: Request
    prompt: list[Piece]
    refusal: Raw | None = None
    """For a broken rule. A failure that a test ordered is not one."""
    answered: bool = False
    reasoning: str | None = None


class StandIn(ABC):
    """`script` runs in a thread for each request, so it may block. It may return a failure."""

    provider: ClassVar[str]
    """litellm's name for it."""
    model: ClassVar[str]
    """A current model, as VAGUS_MODEL names it."""
    base_path: ClassVar[str]
    list_path: ClassVar[str]
    """A regular expression."""

    def __init__(self, script: Script = lambda _: "Hello.") -> None:
        self.script = script
        self.key = f"sk-{self.provider}-{secrets.token_hex(12)}"
        self.models = self.served_models()
        """Change it to retire a model, to add one, or to narrow a window."""
        self.failing: Raw | None = None
        """The answer to every request, until it is None again."""
        self.exchanges: list[Exchange] = []
        self.keys_seen: set[str] = set()
        self._apis = self.apis()
        self._failures: deque[Raw] = deque()
        self._cached: set[str] = set()
        self._server = _Server(self)
        self.url = f"http://127.0.0.1:{self._server.server_port}{self.base_path}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def settings(self) -> dict[str, Any]:
        return {"model": self.model, "model_url": self.url, "model_key": self.key}

    @property
    def environment(self) -> dict[str, str]:
        prefix = self.provider.upper()
        return {f"{prefix}_API_BASE": self.url, f"{prefix}_API_KEY": self.key}

    @property
    def requests(self) -> list[Request]:
        return [exchange.request for exchange in self.exchanges]

    @property
    def refusals(self) -> list[str]:
        return [
            f"Request {number}: {refusal.status} {json.dumps(refusal.body)}"
            for number, exchange in enumerate(self.exchanges, 1)
            if (refusal := exchange.refusal)
        ]

    def asked(self, occasion: str) -> list[Request]:
        return [request for request in self.requests if request.occasion == occasion]

    def fail(self, failure: Raw, times: int = 1) -> None:
        """The answer to the next requests that break no rule."""
        self._failures.extend([failure] * times)

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def served_models(self) -> dict[str, Model]:
        return current_models(self.provider)

    def key_of(self, headers: Mapping[str, str], query: Mapping[str, list[str]]) -> str:
        return headers.get("authorization", "").removeprefix("Bearer ")

    def check_size(self, model: str, size: int, sent: Sent) -> None:
        if size > (window := self.models[model].window):
            raise RefusedError(self.overflow(size, window))

    def blind(self, model: str) -> Raw | None:
        """The answer to an image for a model that sees none."""
        return None

    def list_models(self, key: str) -> Raw:
        return Raw(200, self.listing()) if key == self.key else self.wrong_key()

    @abstractmethod
    def apis(self) -> list[Api]: ...

    @abstractmethod
    def listing(self) -> Json: ...

    @abstractmethod
    def wrong_key(self) -> Raw: ...

    @abstractmethod
    def unknown_model(self, model: str) -> Raw: ...

    @abstractmethod
    def overflow(self, size: int, window: int) -> Raw: ...

    @abstractmethod
    def outage(self) -> Raw: ...

    @abstractmethod
    def rate_limit(self, seconds: int = 1) -> Raw: ...

    @abstractmethod
    def no_credit(self) -> Raw: ...

    def api_at(self, path: str) -> Api | None:
        return next((api for api in self._apis if re.fullmatch(api.path, path)), None)

    def generate(self, api: Api, sent: Sent, key: str) -> Raw:
        request = Request(api.as_chat(sent) | {"model": api.model(sent)}, key)
        exchange = Exchange(sent, request, pieces(api.prompt(sent)))
        self.exchanges.append(exchange)
        try:
            self._check(api, exchange)
        except RefusedError as refused:
            exchange.refusal = refused.raw
            return refused.raw
        answer = self._failures.popleft() if self._failures else self.failing
        said = answer or self.script(request)
        if isinstance(said, Raw):
            return said
        turn = self._turn(said, exchange.prompt, api.caches(sent))
        exchange.answered, exchange.reasoning = True, api.reasoning(sent, turn)
        return Raw(200, api.reply(sent, turn))

    def _check(self, api: Api, exchange: Exchange) -> None:
        model = api.model(exchange.sent)
        if exchange.request.key != self.key:
            raise RefusedError(self.wrong_key())
        if model not in self.models:
            raise RefusedError(self.unknown_model(model))
        has_image = any(part.get("type") == "image_url" for part in objects(exchange.request.body))
        if has_image and not self.models[model].vision and (refusal := self.blind(model)):
            raise RefusedError(refusal)
        api.check(exchange.sent)
        self.check_size(model, tokens(exchange.prompt), exchange.sent)

    def _turn(self, said: Any, prompt: list[Piece], caches: bool) -> Turn:
        text = said if isinstance(said, str) else ""
        calls = () if isinstance(said, str) else (said,) if isinstance(said, Call) else tuple(said)
        thought = f"Let me weigh this up ({secrets.token_hex(6)})."
        written = thought + text + "".join(map(arguments_text, calls))
        cached = tokens(piece for piece in prompt if caches and piece.digest in self._cached)
        if caches:
            self._cached.update(piece.digest for piece in prompt)
        output = len(written) // CHARACTERS_PER_TOKEN
        return Turn(text, calls, thought, new_signature(), tokens(prompt), cached, output)


class _Server(ThreadingHTTPServer):
    def __init__(self, stand_in: StandIn) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.stand_in = stand_in


class _Handler(ModelHandler):
    server: _Server

    def do_GET(self) -> None:
        stand_in = self.server.stand_in
        sent, key = self._read()
        is_list = re.fullmatch(stand_in.list_path, sent.path)
        self._send(stand_in.failing or stand_in.list_models(key) if is_list else self._no_path())

    def do_POST(self) -> None:
        stand_in = self.server.stand_in
        sent, key = self._read()
        if (api := stand_in.api_at(sent.path)) is None:
            self._send(self._no_path())
        elif (raw := stand_in.generate(api, sent, key)).status == 200 and api.streams(sent):
            self._stream(api, api.events(sent, raw.body))
        elif api.streams(sent) and (event := api.late_failure(raw)):
            self._stream(api, [event])
        else:
            self._send(raw)

    def _read(self) -> tuple[Sent, str]:
        address = urlsplit(self.path)
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.read_json()
        key = self.server.stand_in.key_of(headers, parse_qs(address.query))
        self.server.stand_in.keys_seen.add(key)
        return Sent(address.path, headers, body), key

    def _no_path(self) -> Raw:
        return Raw(404, {"error": {"message": f"Invalid URL ({self.command} {self.path})"}})

    def _send(self, raw: Raw) -> None:
        self.send_json(raw.status, raw.body, raw.headers)

    def _stream(self, api: Api, events: Iterable[Json]) -> None:
        self.open_stream()
        for event in events:
            self.send_event(json.dumps(event), event["type"] if api.names_events else None)
        if api.ends_with_done:
            self.send_event("[DONE]")
