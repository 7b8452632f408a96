"""Discord's REST API: discord.py's client, with our own address, errors and no retries."""

import asyncio
import contextlib
import re
import time
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, Self
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import discord
from discord.http import HTTPClient, Route

from bodies.discord import failures, wire
from vagus import VagusError
from vagus.sdk import LaterError, UnconfirmedError, is_loopback, parse

REQUEST_SECONDS = 30
FILE_SECONDS = 120
PERMISSIONS = discord.Permissions(
    view_channel=True,
    send_messages=True,
    send_messages_in_threads=True,
    attach_files=True,
    read_message_history=True,
)


@dataclass(frozen=True)
class Bot:
    id: str
    name: str
    application: str
    reads_content: bool
    """The Message Content intent is on."""

    @property
    def invite(self) -> str:
        return discord.utils.oauth_url(self.application, permissions=PERMISSIONS)


class UnansweredError(Exception):
    """A server's error, or a connection that failed."""


class Api(HTTPClient):
    def __init__(self, token: str, url: str, command: str) -> None:
        """`command` gives the body another token."""
        self.wrong_token = failures.wrong_token(command)
        self._secret = token.strip().removeprefix("Bot ")
        if not self._secret:
            raise VagusError(
                f"Discord needs a bot's token. Run `{command}`, or set DISCORD_BOT_TOKEN."
            )
        if not re.fullmatch(r"[!-~]+", self._secret):
            raise self.wrong_token
        self._base = _base(url) if url else Route.BASE
        self._paused_until = 0.0
        self.bot: Bot | None = None
        # Left alone, discord.py sends again after a 5xx or a reset, and reports only the last
        # try. It may then seem that nothing was sent when something was. These hooks raise first.
        trace = aiohttp.TraceConfig()
        trace.on_request_headers_sent.append(_on_sent)
        trace.on_request_end.append(self._on_answer)
        trace.on_request_exception.append(_on_exception)
        super().__init__(
            asyncio.get_running_loop(),
            proxy=_proxy(self._base),
            http_trace=trace,
            max_ratelimit_timeout=REQUEST_SECONDS,
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def sign_in(self) -> Bot:
        user = parse(wire.User, await self.request(Route("GET", "/users/@me")), "Discord's answer")
        application = parse(wire.Application, await self.application_info(), "Discord's answer")
        if application.interactions_endpoint_url:
            raise VagusError(
                "This Discord application sends its button presses to another program. Clear its "
                "Interactions Endpoint URL under General Information at "
                "https://discord.com/developers/applications, or make a new application."
            )
        flags = discord.ApplicationFlags()
        flags.value = application.flags
        reads_content = flags.gateway_message_content or flags.gateway_message_content_limited
        self.bot = Bot(user.id, user.username, application.id, reads_content)
        return self.bot

    async def request(self, route: Route, **options: Any) -> Any:
        if self.token is None:
            # Only this opens the library's session. It stays open if the request in it fails.
            self.token = self._secret
            await self.static_login(self._secret)
        if (wait := self._paused_until - time.monotonic()) > 0:
            raise failures.rate_limit(wait)
        route.url = self._base + route.url.removeprefix(Route.BASE)
        with_file, attempt = bool(options.get("files")), SimpleNamespace(was_sent=False)
        try:
            async with asyncio.timeout(FILE_SECONDS if with_file else REQUEST_SECONDS):
                return await super().request(route, trace_request_ctx=attempt, **options)
        except discord.RateLimited as error:
            raise failures.rate_limit(error.retry_after) from None
        except discord.HTTPException as error:
            if error.status == 401:
                raise self.wrong_token from None
            raise failures.refusal(error, self.bot.invite if self.bot else "", with_file) from None
        except (UnansweredError, aiohttp.ClientError, OSError, ValueError):
            if not attempt.was_sent:
                raise LaterError(
                    f"Cannot reach Discord at {urlsplit(self._base).hostname}. Check the network."
                ) from None
            kind = LaterError if route.method == "GET" else UnconfirmedError
            raise kind(
                "Discord did not answer properly. If this lasts, see https://discordstatus.com."
            ) from None

    async def download(self, url: str) -> bytes:
        """The address is signed, and the token is not sent to it."""
        try:
            return await self.get_from_cdn(url)
        except discord.HTTPException:
            raise VagusError("Discord no longer has it. Send it again.") from None
        except (UnansweredError, discord.RateLimited, aiohttp.ClientError, OSError):
            raise LaterError("Discord did not hand it over. Send it again.") from None

    async def _on_answer(
        self, _session: object, _context: object, request: aiohttp.TraceRequestEndParams
    ) -> None:
        response = request.response
        if response.status >= 500:
            response.close()
            raise UnansweredError
        if response.status == 429:
            seconds = await _retry_time(response)
            # Only a limit on one route says so. The others, Cloudflare's among them, hold for all.
            if response.headers.get("X-RateLimit-Scope") not in ("user", "shared"):
                self._paused_until = time.monotonic() + seconds
            raise discord.RateLimited(seconds)


async def _on_sent(_session: object, context: SimpleNamespace, _request: object) -> None:
    if attempt := context.trace_request_ctx:
        attempt.was_sent = True


async def _on_exception(
    _session: object, _context: object, request: aiohttp.TraceRequestExceptionParams
) -> None:
    if isinstance(request.exception, OSError):
        raise UnansweredError from None


async def _retry_time(response: aiohttp.ClientResponse) -> float:
    with contextlib.suppress(ValueError, KeyError, TypeError):
        return float((await response.json(content_type=None))["retry_after"])
    header = response.headers.get("Retry-After", "")
    return float(header) if header.isdecimal() else 60


def _base(url: str) -> str:
    """The server alone, or with /api or /api/v10."""
    if not re.fullmatch(r"https?://([\w.-]+|\[[0-9a-fA-F:]+\])(:[0-9]{1,5})?(/[^\s?#]*)?", url):
        raise VagusError("--api-url must be an address such as http://127.0.0.1:8080.")
    return re.sub(r"(/api)?(/v10)?/*$", "", url, count=1) + "/api/v10"


def _proxy(url: str) -> str | None:
    """aiohttp does not read HTTPS_PROXY unless it is told to, and discord.py does not tell it."""
    parts = urlsplit(url)
    if is_loopback(url) or proxy_bypass(parts.netloc):
        return None
    return getproxies().get(parts.scheme)
