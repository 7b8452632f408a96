"""The REST client."""

import http.client
import json
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, TypeVar
from urllib.parse import quote, urlencode, urlsplit

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from vagus.core.artifacts import UNKNOWN_TYPE
from vagus.core.views import TaskInfo
from vagus.disk import disk_full
from vagus.errors import ConflictError, NotFoundError, VagusError
from vagus.running.health import is_here, opener
from vagus.settings import Settings, load_settings

T = TypeVar("T")

PAGE = 500
TIMEOUT_SECONDS = 60
PATIENCE_SECONDS = 120
"""How long a command waits for a brain that has gone."""


class UnreachableError(VagusError):
    """The brain is not there or not ready, which may pass."""

    def __init__(self, message: str, *, may_have_heard: bool = True) -> None:
        super().__init__(message)
        self.may_have_heard = may_have_heard


class Client:
    """Each method takes the parts of a path under /api, which are quoted here."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or load_settings()
        self.url = self.settings.brain_url
        try:
            address = urlsplit(self.url)
            valid = address.scheme in ("http", "https") and address.hostname and address.port != 0
        except ValueError:
            valid = False
        if not valid:
            raise VagusError(f"{self.url} is not an address. Set VAGUS_URL to http://HOST:PORT.")

    def get(
        self,
        kind: type[T],
        /,
        *path: str,
        timeout: float | None = TIMEOUT_SECONDS,
        **query: str | int | None,
    ) -> T:
        return self._read(kind, self._request("GET", path, query=_encoded(query), timeout=timeout))

    def pages(self, kind: type[list[T]], /, *path: str) -> Iterator[T]:
        """All of a list that is given a page at a time."""
        offset = 0
        while page := self.get(kind, *path, offset=offset, limit=PAGE):
            yield from page
            offset += len(page)

    def post(
        self,
        kind: type[T],
        *path: str,
        body: object,
        timeout: float | None = TIMEOUT_SECONDS,
        **query: str,
    ) -> T:
        answer = self._request("POST", path, query=_encoded(query), body=body, timeout=timeout)
        return self._read(kind, answer)

    def send(
        self,
        *path: str,
        body: object = None,
        timeout: float | None = TIMEOUT_SECONDS,
        **query: str,
    ) -> None:
        self._request("POST", path, query=_encoded(query), body=body, timeout=timeout)

    def patch(self, kind: type[T], *path: str, body: object) -> T:
        return self._read(kind, self._request("PATCH", path, body=body))

    def put(self, kind: type[T], *path: str, body: object) -> T:
        return self._read(kind, self._request("PUT", path, body=body))

    def delete(self, *path: str, timeout: float | None = TIMEOUT_SECONDS) -> None:
        self._request("DELETE", path, timeout=timeout)

    def task(self, task_id: str) -> TaskInfo:
        return self.get(TaskInfo, "tasks", task_id)

    def upload(self, kind: type[T], file: Path) -> T:
        headers = {"Content-Length": str(file.stat().st_size), "Content-Type": UNKNOWN_TYPE}
        query = _encoded({"name": file.name})
        with (
            file.open("rb") as data,
            self._open("POST", ("artifacts",), query, data, headers) as answer,
        ):
            return self._read(kind, answer.read())

    def lines(self, *path: str, **query: str | int | None) -> Iterator[bytes]:
        """The whole lines of a stream, as they come."""
        with self._open("GET", path, _encoded(query), None, {}) as answer:
            yield from (line for line in answer if line.endswith(b"\n"))

    def web_app_file(self, path: str) -> bytes:
        url = f"{self.url}/{path}"
        with opener(direct=is_here(self.settings)).open(url, timeout=TIMEOUT_SECONDS) as answer:
            return bytes(answer.read())

    def _request(
        self,
        method: str,
        path: tuple[str, ...],
        *,
        query: str = "",
        body: object = None,
        timeout: float | None = TIMEOUT_SECONDS,
    ) -> bytes:
        data = None if body is None else to_json(body)
        headers = {"Content-Type": "application/json"}
        with self._open(method, path, query, data, headers, timeout) as answer:
            return answer.read()

    @contextmanager
    def _open(
        self,
        method: str,
        path: tuple[str, ...],
        query: str,
        data: bytes | BinaryIO | None,
        headers: dict[str, str],
        timeout: float | None = TIMEOUT_SECONDS,
    ) -> Iterator[http.client.HTTPResponse]:
        if not all(part.strip(".") and "/" not in part for part in path):
            raise NotFoundError(f"Nothing has the name {'/'.join(path[1:2])!r}.")
        route = "/".join(quote(part, safe="", errors="replace") for part in path)
        request = urllib.request.Request(
            f"{self.url}/api/{route}" + (f"?{query}" if query else ""),
            method=method,
            data=data,
            headers=headers,
        )
        if token := self._token():
            request.add_unredirected_header("Authorization", f"Bearer {token}")
        try:
            with opener(direct=is_here(self.settings)).open(request, timeout=timeout) as response:
                yield response
        except urllib.error.HTTPError as error:
            with error:
                raise self._refusal(error.code, error.read(100_000)) from None
        except (OSError, UnicodeError, http.client.HTTPException) as error:
            raise self._silence(error) from None

    def _token(self) -> str:
        if self.settings.token:
            token = self.settings.token.get_secret_value().strip()
        elif self.settings.token_file.is_file():
            token = self.settings.token_file.read_text("utf-8-sig", "replace").strip()
        else:
            return ""
        if not (token.isascii() and token.isprintable()):
            raise VagusError(f"{self._token_source} holds no token. Copy it again, on one line.")
        return token

    @property
    def _token_source(self) -> str:
        return "VAGUS_TOKEN" if self.settings.token else str(self.settings.token_file)

    def _silence(self, error: Exception) -> UnreachableError:
        # urllib wraps what goes wrong before the request has been sent.
        unsent = isinstance(error, urllib.error.URLError)
        reason = getattr(error, "reason", error)
        fix = "Check VAGUS_URL, and that it runs." if self.settings.url else "Try `vagus doctor`."
        message = f"The brain at {self.url} does not answer ({reason}). {fix}"
        if isinstance(reason, ConnectionRefusedError) and not self.settings.url:
            message = f"No brain is running at {self.url}. Start one with `vagus up`."
        if not self.settings.url:
            message = disk_full(self.settings.home) or message
        return UnreachableError(message, may_have_heard=not unsent)

    def _refusal(self, status: int, content: bytes) -> VagusError:
        if status == http.client.UNAUTHORIZED:
            return VagusError(
                f"The brain at {self.url} wants its owner's token, and {self._token_source} does "
                "not hold it. Set VAGUS_HOME to that brain's home, or VAGUS_TOKEN to its token."
            )
        try:
            detail = str(json.loads(content)["detail"])
        except (ValueError, KeyError, TypeError):
            detail = f"{self.url} answered with status {status}. Try `vagus doctor`."
        if status in (502, 503, 504):
            return UnreachableError(detail)
        return {404: NotFoundError, 409: ConflictError}.get(status, VagusError)(detail)

    def _read(self, kind: type[T], content: bytes) -> T:
        try:
            answer: T = _adapter(kind).validate_json(content)  # type: ignore[arg-type]
        except ValidationError:
            raise VagusError(
                f"{self.url} does not answer as this version of Vagus does. "
                "Check VAGUS_URL and VAGUS_PORT."
            ) from None
        return answer


def insist(request: Callable[[], T], on_silence: Callable[[], None] = lambda: None) -> T:
    """For a request that is safe to repeat. One that may have been heard outlasts a restart."""
    try:
        return request()
    except UnreachableError as error:
        if not error.may_have_heard:
            raise
    on_silence()
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        time.sleep(0.5)
        try:
            return request()
        except UnreachableError as error:
            if time.monotonic() > deadline:
                raise UnreachableError(str(error), may_have_heard=True) from None


def _encoded(query: Mapping[str, str | int | None]) -> str:
    given = {name: value for name, value in query.items() if value is not None}
    return urlencode(given, errors="replace")


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
