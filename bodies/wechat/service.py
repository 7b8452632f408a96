"""The one HTTP client for WeChat, and what its failures mean."""

import base64
import json
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any, TypeVar

import httpx

from bodies.wechat.account import Login
from bodies.wechat.wire import Outcome, Wire
from vagus import VagusError
from vagus.sdk import (
    ClosedError,
    LaterError,
    RejectedError,
    describe_error,
    one_line,
    whole_characters,
)

# The release of Tencent's own client whose protocol this speaks.
PROTOCOL = (2, 4, 9)
REFUSED, STALE_TOKEN = -2, -14
EXPIRED_SECONDS = 3_600

_APP = {
    "iLink-App-Id": "bot",
    "iLink-App-ClientVersion": str(int.from_bytes(bytes(PROTOCOL))),
}

Answer = TypeVar("Answer", bound=Wire)


class OutageError(LaterError):
    pass


class SilenceError(OutageError):
    """No answer came in time."""


class ExpiredError(LaterError):
    pass


class Service:
    def __init__(self, api_url: str, cdn_url: str, name: str) -> None:
        self.api_url, self.cdn_url = _address(api_url, "--api-url"), _address(cdn_url, "--cdn-url")
        self.scheme = httpx.URL(self.api_url).scheme
        self.login: Login | None = None
        self._expired_until = 0.0
        named = "" if name == "wechat" else f" --name {name}"
        self.login_command = f"vagus body wechat{named} --login"
        self._base_info = {
            "channel_version": ".".join(map(str, PROTOCOL)),
            "bot_agent": f"Vagus/{version('vagus')}",
        }
        # A plain address is on this machine or its network: it takes no proxy or certificates.
        secure = self.scheme == "https"
        self._client = httpx.AsyncClient(
            trust_env=secure, verify=secure, event_hooks={"request": [self._keep_to_scheme]}
        )

    async def aclose(self) -> None:
        await self._client.aclose()

    async def call(
        self, endpoint: str, answer: type[Answer], seconds: float = 15, /, **fields: Any
    ) -> Answer:
        """A request as the bot."""
        assert self.login
        if time.monotonic() < self._expired_until:
            raise self._expired()
        url = f"{self.login.base_url}/ilink/bot/{endpoint}"
        try:
            return await self.ask(url, answer, seconds, fields | {"base_info": self._base_info})
        except ExpiredError:
            self._expired_until = time.monotonic() + EXPIRED_SECONDS
            raise

    async def ask(
        self, url: str, answer: type[Answer], seconds: float, body: dict[str, Any] | None = None
    ) -> Answer:
        """A POST if there is a body, else a GET."""
        method, headers = ("GET", _APP) if body is None else ("POST", self._post_headers())
        async with self.open(method, url, headers=headers, json=body, timeout=seconds) as response:
            content = await response.aread()
        try:
            data = json.loads(content or b"{}")
            data = json.loads(whole_characters(json.dumps(data, ensure_ascii=False)))
            self._require_success(Outcome.model_validate(data))
            return answer.model_validate(data)
        except ValueError:
            raise OutageError("WeChat's answer could not be read. Check the network.") from None

    @asynccontextmanager
    async def open(self, method: str, url: str, **options: Any) -> AsyncIterator[httpx.Response]:
        """A successful response, not yet read. Addresses hold secrets, so no error names one."""
        try:
            async with self._client.stream(method, url, **options) as response:
                if response.status_code == 401 and "Authorization" in response.request.headers:
                    raise self._expired()
                if not response.is_success:
                    is_final = response.is_client_error and response.status_code not in (408, 429)
                    why = self._shown(response.headers.get("x-error-message", ""))
                    said = f"WeChat answered HTTP {response.status_code}{why}."
                    raise RejectedError(said) if is_final else OutageError(said)
                yield response
        except httpx.ReadTimeout:
            raise SilenceError("WeChat did not answer in time.") from None
        except httpx.HTTPError as error:
            why = self._shown(describe_error(error))
            raise OutageError(f"WeChat cannot be reached{why}. Check the network.") from None
        except httpx.InvalidURL:
            raise RejectedError("WeChat gave an address that is not valid.") from None

    async def _keep_to_scheme(self, request: httpx.Request) -> None:
        """The service names further addresses, and must not lead the bot off HTTPS."""
        if request.url.scheme != self.scheme:
            raise RejectedError(f"An address for WeChat was refused: it is not {self.scheme}.")

    def _post_headers(self) -> dict[str, str]:
        uin = base64.b64encode(str(secrets.randbits(32)).encode()).decode()
        headers = _APP | {"AuthorizationType": "ilink_bot_token", "X-WECHAT-UIN": uin}
        return headers | ({"Authorization": f"Bearer {self.login.token}"} if self.login else {})

    def _require_success(self, outcome: Outcome) -> None:
        codes = (outcome.ret, outcome.errcode)
        if STALE_TOKEN in codes:
            raise self._expired()
        if any(codes):
            said = f"WeChat answered error {codes[0] or codes[1]}{self._shown(outcome.errmsg)}."
            raise ClosedError(said) if REFUSED in codes else RejectedError(said)

    def _expired(self) -> ExpiredError:
        return ExpiredError(
            f"The WeChat login has expired. Stop its body, then run: {self.login_command}"
        )

    def _shown(self, cause: str) -> str:
        cause = cause.replace(self.login.token, "…") if self.login else cause
        printable = "".join(filter(str.isprintable, one_line(cause)))
        return f" ({printable})" if printable else ""


def _address(url: str, option: str) -> str:
    try:
        parsed = httpx.URL(url)
        if parsed.scheme in ("http", "https") and parsed.host:
            return url.rstrip("/")
    except httpx.InvalidURL:
        pass
    raise VagusError(f"{option} is not an address. Write it as https://HOST, or leave it out.")
