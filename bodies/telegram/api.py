"""The Bot API's client, with each failure as a channel's error, and the token out of sight."""

import json
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import httpx
from telegram import Bot, Update, User
from telegram.error import TelegramError
from telegram.request import HTTPXRequest

from vagus import VagusError
from vagus.sdk import (
    ClosedError,
    LaterError,
    RejectedError,
    UnconfirmedError,
    is_loopback,
    one_line,
)

READ_SECONDS = 30
UPLOAD_SECONDS = 180
CONFLICT_SECONDS = 5
MAX_DOWNLOAD_BYTES = 20 * 1024 * 1024

BAD_TOKEN = (
    "Telegram refuses the bot's token: it is wrong, or was revoked. Send /token to @BotFather, "
    "and give the new one to `vagus connect telegram`, or in TELEGRAM_BOT_TOKEN."
)
WEBHOOK = (
    "This bot has a webhook, so Telegram gives its messages to another program. Make a new bot for "
    "Vagus, or remove the webhook: open https://api.telegram.org/botTOKEN/deleteWebhook, with the "
    "bot's token for TOKEN."
)
SECOND_POLLER = (
    "Another program is reading this bot's messages, and Telegram allows only one. "
    "Stop it, or make a new bot for Vagus."
)
TOO_BIG = (
    "Telegram lets a bot download files of up to 20 MB. Send a smaller one, or use the web app."
)

_NEVER_LEFT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)
_CLOSED = re.compile(
    r"chat not found|peer_id_invalid|rights|topic_closed|chat_write_forbidden|chat_restricted", re.I
)
_LOGGERS = ("httpx", "telegram.Bot", "telegram.request.BaseRequest")

log = logging.getLogger(__name__)


class TokenError(LaterError):
    """What is being sent can wait for a new token. For listening it is the end."""


class ConflictError(LaterError):
    """Another program gets the bot's messages."""


class MovedError(RejectedError):
    def __init__(self, chat: int) -> None:
        super().__init__("The group has become a supergroup, with another id.")
        self.chat = chat


class Api:
    def __init__(self, token: str, root: str) -> None:
        token, self._root = _checked_token(token), _checked_root(root)
        self._requests = _requests_to(self._root)
        self._has_signed_in = False
        # The part before the colon is the bot's public id.
        self._hiding = _Hiding(token.rpartition(":")[2])
        for name in _LOGGERS:
            logging.getLogger(name).addFilter(self._hiding)
        self.bot = Bot(
            token,
            base_url=f"{self._root}/bot",
            base_file_url=f"{self._root}/file/bot",
            request=self._requests,
            get_updates_request=self._requests,
        )

    async def aclose(self) -> None:
        await self._requests.shutdown()
        for name in _LOGGERS:
            logging.getLogger(name).removeFilter(self._hiding)

    @contextmanager
    def errors(self) -> Iterator[None]:
        """Around each use of `bot`. The causes are dropped, since they may hold the token."""
        try:
            yield
        except _StatusError as error:
            raise self._for_status(error) from None
        except TelegramError as error:
            cause = error.__cause__ or error
            why = one_line(self._hiding.hide(str(cause)) or type(cause).__name__, 200)
            if isinstance(cause, _NEVER_LEFT):
                raise LaterError(
                    f"Telegram cannot be reached ({why}). Check the connection, or HTTPS_PROXY."
                ) from None
            raise UnconfirmedError(f"Telegram's answer did not come ({why}).") from None

    async def sign_in(self) -> User:
        """A wrong address or token may be answered with 404. After this, only a method can."""
        self._has_signed_in = False
        with self.errors():
            me = await self.bot.get_me()
        self._has_signed_in = True
        return me

    async def refuse_webhook(self) -> None:
        with suppress(RejectedError), self.errors():
            if (await self.bot.get_webhook_info()).url:
                raise ConflictError(WEBHOOK)

    async def download(self, file_id: str, size: int | None) -> bytes:
        if (size or 0) > MAX_DOWNLOAD_BYTES:
            raise RejectedError(TOO_BIG)
        with self.errors():
            address = (await self.bot.get_file(file_id)).file_path or ""
            if not address.startswith(self.bot.base_file_url):
                raise RejectedError("The Bot API server gave no address for the file.")
            try:
                return await self._requests.retrieve(address)
            except _StatusError as error:
                raise LaterError(
                    f"Telegram did not give it (HTTP {error.status}). Send it again."
                ) from None

    def _for_status(self, error: "_StatusError") -> VagusError:
        why = one_line(self._hiding.hide(error.description), 200) or f"HTTP {error.status}"
        if moved := error.parameters.get("migrate_to_chat_id"):
            return MovedError(moved)
        match error.status:
            case 429:
                seconds = error.parameters.get("retry_after") or 5
                return LaterError(f"Telegram's rate limit asks to wait {seconds} s.", seconds)
            case 413:
                return RejectedError("It is too large for Telegram, whose limit is 50 MB.")
            case 400 if "file is too big" in why:
                return RejectedError(TOO_BIG)
            case status if status >= 500:
                return UnconfirmedError(f"Telegram is failing ({why}). That usually passes.")
            case 404 if self._has_signed_in:
                return RejectedError(f"The Bot API server does not offer that ({why}).")
            case _ if not error.description:
                return LaterError(
                    f"{httpx.URL(self._root).host} does not answer as Telegram's Bot API does "
                    f"({why}). Check --api-url, and any proxy."
                )
            case 401:
                return TokenError(BAD_TOKEN)
            case 404 if why == "Not Found":
                return TokenError(BAD_TOKEN)
            case 409:
                cause = WEBHOOK if "webhook" in why.lower() else SECOND_POLLER
                return ConflictError(cause, CONFLICT_SECONDS)
            case status if status == 403 or _CLOSED.search(why):
                return ClosedError(
                    f"The bot may not write to this chat ({why}). Unblock it there and press "
                    "Start, or in a group let it send messages."
                )
        return RejectedError(f"Telegram refused it ({why}).")


def _checked_token(token: str) -> str:
    token = re.sub(r"\Abot(?=\d)", "", token.strip().strip("\"'"))
    if not token:
        raise VagusError("Set TELEGRAM_BOT_TOKEN to the token that @BotFather gives for /newbot.")
    if not re.fullmatch(r"\d+:[\w-]+", token, re.ASCII):
        raise VagusError(
            "That is not a Telegram bot's token, which looks like 123456789:AAE... "
            "Copy all of it from @BotFather's message, and nothing else."
        )
    return token


def _checked_root(root: str) -> str:
    with suppress(httpx.InvalidURL):
        url = httpx.URL(root := root.strip().rstrip("/"))
        if url.scheme in ("http", "https") and url.host and not url.query:
            return root
    raise VagusError("--api-url must be an address such as https://api.telegram.org.")


def _requests_to(root: str) -> "_Requests":
    try:
        return _Requests(
            connection_pool_size=32,
            connect_timeout=10,
            pool_timeout=10,
            read_timeout=READ_SECONDS,
            write_timeout=READ_SECONDS,
            media_write_timeout=UPLOAD_SECONDS,
            httpx_kwargs={"trust_env": not is_loopback(root)},
        )
    except (ValueError, httpx.InvalidURL):
        raise VagusError(
            "HTTPS_PROXY and ALL_PROXY must each be unset, or an http:// or socks5:// address."
        ) from None


class _Hiding(logging.Filter):
    """The token is in each request's URL, which httpx and the library log."""

    def __init__(self, secret: str) -> None:
        super().__init__()
        self._secret = secret

    def hide(self, text: str) -> str:
        return re.sub(rf"(:|%3A){self._secret}", r"\1TOKEN", text, flags=re.I)

    def filter(self, record: logging.LogRecord) -> bool:
        record.msg, record.args = self.hide(record.getMessage()), ()
        return True


class _StatusError(TelegramError):
    """The library's own errors lose the status, which says whether anything was sent."""

    def __init__(self, status: int, payload: bytes) -> None:
        super().__init__(f"HTTP {status}")
        answer = _as_object(payload)
        self.status, self.description = status, str(answer.get("description") or "")
        self.parameters: dict[str, int] = answer.get("parameters") or {}


class _Requests(HTTPXRequest):
    async def do_request(self, *args: Any, **kwargs: Any) -> tuple[int, bytes]:
        status, payload = await super().do_request(*args, **kwargs)
        if status != 200:
            raise _StatusError(status, payload)
        return status, payload

    @staticmethod
    def parse_json_payload(payload: bytes) -> dict[str, Any]:
        if "result" not in (answer := _as_object(payload)):
            raise TelegramError("what came is not the Bot API's; check --api-url, and any proxy")
        # Of the methods in use, only getUpdates gives a list.
        if isinstance(answer["result"], list):
            answer["result"] = [_readable(update) for update in answer["result"]]
        return answer


def _as_object(payload: bytes) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(answer := json.loads(payload.decode(errors="replace")), dict):
            return answer
    return {}


def _readable(update: dict[str, Any]) -> dict[str, Any]:
    """The library fails a whole batch for one field that is newer than it is, at every poll."""
    if _parses(update):
        return update
    bare = {"update_id": update["update_id"]}
    log.warning("Update %s has a part that cannot be read, which is left out.", bare["update_id"])
    if not isinstance(message := update.get("message"), dict):
        return bare
    core = {name: message.get(name) for name in ("message_id", "date", "chat")}
    kept = {k: v for k, v in message.items() if _parses(bare | {"message": core | {k: v}})}
    dropped = message.keys() - kept.keys()
    # Without its source, a stranger's text would pass for the sender's own.
    if not kept.keys() >= core.keys() or dropped & {"sender_chat", "via_bot"}:
        return bare
    if "forward_origin" in dropped:
        kept["forward_origin"] = {"type": "unknown", "date": 0}
    return bare | {"message": kept}


def _parses(update: dict[str, Any]) -> bool:
    try:
        message = Update.de_json(update).message
    except Exception:  # noqa: BLE001
        return False
    return not message or bool(message.chat and message.date)
