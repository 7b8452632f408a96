"""A provider's errors by their cause, and what is done about each. docs/providers.md mirrors it."""

import json
import math
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from enum import Enum
from typing import Literal

import httpx

from vagus.core.base import one_line
from vagus.core.faults import data_in, message_in, plain_words
from vagus.models.subscriptions import SUBSCRIPTIONS

Remedy = Literal["wait", "shrink", "ask again", "give way", "stop"]

DAILY_LOOK_SECONDS = 900
# It is shortened further only once its secrets are out: half a key would not be found.
LONGEST_MESSAGE = 4_000

_SETUP = "Choose another with `vagus setup`"


class Cause(Enum):
    """The remedy, and what a person is told of the model if that, and the fallbacks, fail."""

    RATE_LIMIT = "wait", "is rate limited"
    DAILY_LIMIT = "wait", "has used its quota for the day"
    OUTAGE = "wait", "is not answering"
    UNREACHABLE = "wait", "cannot be reached"
    TIMEOUT = "wait", "did not answer in time (VAGUS_MODEL_TIMEOUT)"
    OVERFLOW = "shrink", "cannot take a request this long"
    MAYBE_OVERFLOW = "shrink", "refused a request, perhaps for its length"
    BAD_CALL = "ask again", "keeps writing tool calls that its provider cannot read"
    GARBLED = "ask again", "sends answers that cannot be read"
    REASONING = "ask again", f"refused its own earlier reasoning. {_SETUP}"
    NO_IMAGES = "ask again", "takes no images. Set VAGUS_MODEL_VISION to false"
    UNKNOWN_MODEL = "give way", f"was not found. {_SETUP}, or check VAGUS_MODEL"
    WRONG_ADDRESS = "stop", f"was not found. {_SETUP}, or check VAGUS_MODEL_URL"
    KEY = "stop", "refused the key. Give another with `vagus setup`, or in VAGUS_MODEL_KEY"
    SIGNED_OUT = "stop", "is no longer signed in. Run `vagus setup` to sign in again"
    NO_CREDIT = "stop", "has no credit left. Add some with the provider, or run `vagus setup`"
    FORBIDDEN = "stop", f"is closed to this key. {_SETUP}"
    NO_MEMORY = "stop", "needs more memory than is free. Choose a smaller one with `vagus setup`"
    BROKEN = "stop", f"cannot be loaded by its server. {_SETUP}"
    NO_TOOLS = "stop", f"cannot call tools. {_SETUP}"
    FILTERED = "stop", "refused, by its provider's content filter. Put it another way"
    REFUSED = "stop", f"refused the request. {_SETUP}, or check VAGUS_MODEL and its settings"

    def __init__(self, remedy: Remedy, trouble: str) -> None:
        self.remedy = remedy
        self.trouble = trouble


class ProviderError(Exception):
    """Its text is the provider's own message, fit for a person. `body` is all that was sent."""

    def __init__(
        self,
        text: str,
        status: int | None,
        retry_after: float | None = None,
        cause: Cause | None = None,
        body: str = "",
    ) -> None:
        super().__init__(text)
        self.status = status
        self.retry_after = retry_after
        self.body = body or text
        self.cause = cause or _BY_STATUS.get(status or 0) or _by_class(status)

    @property
    def final(self) -> bool:
        """Waiting will not help."""
        return self.cause.remedy != "wait" and self.cause is not Cause.GARBLED

    def redacted(self, redact: Callable[[str], str]) -> "ProviderError":
        text = one_line(redact(str(self)), 300)
        return ProviderError(text, self.status, self.retry_after, self.cause, self.body)

    def explained(self, model: str) -> str:
        said = f" It said: {self}" if str(self) else ""
        return f"The model {model} {self.cause.trouble}.{said}"


@dataclass(frozen=True)
class _Sign:
    cause: Cause
    statuses: tuple[int, ...]
    """Empty for any."""
    words: str
    """Sought in the whole body, so in its codes too."""


_REFUSALS = (400, 403, 404, 422)
# The first that fits holds. If none does, the status alone decides.
_SIGNS = (
    _Sign(
        Cause.BAD_CALL,
        (),
        r"tool_use_failed|output_parse_failed|tool call validation failed|malformed_function_call"
        r"|failed to call a function|(error parsing|failed to parse) tool call",
    ),
    _Sign(
        Cause.NO_CREDIT,
        (400, 401, 403, 429),
        r"credit balance|insufficient.(balance|credit|funds)|arrearage|in good standing"
        r"|credits are depleted|(no|any|available) credits|spending limit|api usage limits"
        r"|billing_hard_limit|billing_not_active|exceeded_current_quota|freetieronly|余额不足|欠费"
        r"|blocked_api_access|spend (alert|limit)",
    ),
    # Gemini's free tier has no quota at all for some models.
    _Sign(Cause.FORBIDDEN, (429,), r"limit: 0\b"),
    _Sign(Cause.DAILY_LIMIT, (429,), r"per.?day"),
    _Sign(
        Cause.OVERFLOW,
        (400, 403, 413, 422, 500),
        r"context.(length|size|window|limit)|exceed\w*.context|n_ctx|n_keep|range of input length"
        r"|(prompt|input|request|messages?|conversation)( is| was| are)? too (long|large)"
        r"|(prompt|input|model) (length|token limit|token count)|too many (input )?tokens"
        r"|request_too_large|reduce the length|max_model_len|max(imum)? (message|input) tokens"
        r"|上下文|超长|长度超",
    ),
    _Sign(
        Cause.REASONING,
        (400, 404, 422),
        r"reasoning_(content|details)|(redacted_)?thinking`? block|thought.?signature|'rs_\w+'"
        r"|encrypted.content|'reasoning' item|type 'reasoning'|invalid `?signature",
    ),
    _Sign(
        Cause.KEY,
        (400, 403, 500),
        r"api_key_invalid|(incorrect|invalid|missing|no)( \w+)? api.key|api.key (not valid|expired)"
        r"|api_key client option|missing credentials",
    ),
    _Sign(
        Cause.NO_MEMORY,
        (400, 500),
        r"more (system )?memory|(insufficient|not enough) (system )?(memory|resources)"
        r"|out of memory|(unable|failed) to allocate|cudamalloc",
    ),
    _Sign(
        Cause.BROKEN,
        (400, 500),
        r"(unable|failed) to load model|error loading model|unknown model architecture",
    ),
    _Sign(
        Cause.NO_TOOLS,
        (*_REFUSALS, 500),
        r"not support (tools|tool use|tool call|function call)|that support tool use"
        r"|tool.call(ing|s)`? (is|are) not supported|enable-auto-tool-choice|requires --jinja",
    ),
    _Sign(
        Cause.NO_IMAGES,
        (*_REFUSALS, 500),
        r"support (image|vision|multimodal)|image(_url| input)s? (is|are) (not|only) supported"
        r"|unknown variant `image_url|not a multimodal model",
    ),
    _Sign(
        Cause.UNKNOWN_MODEL,
        (*_REFUSALS, 410),
        r"model.(not.(found|exist)|decommissioned|deprecated)|(invalid|unknown|no such).model\b"
        r"|not a valid model|no endpoints found for|supported api model names"
        r"|\bmodels?\b.{0,80}(not found|not exist|no longer|decommissioned|deprecated|retired)",
    ),
    _Sign(Cause.UNKNOWN_MODEL, (404, 410), r'"model: '),
    _Sign(
        Cause.FILTERED,
        (400, 403, 422, 451),
        r"content.(filter|policy|management|exists risk)|data_?inspection_?failed|was flagged"
        r"|inappropriate content|considered high risk",
    ),
)
_BY_STATUS = {
    401: Cause.KEY,
    402: Cause.NO_CREDIT,
    403: Cause.FORBIDDEN,
    404: Cause.WRONG_ADDRESS,
    405: Cause.WRONG_ADDRESS,
    408: Cause.TIMEOUT,
    409: Cause.OUTAGE,
    410: Cause.UNKNOWN_MODEL,
    413: Cause.OVERFLOW,
    424: Cause.OUTAGE,
    425: Cause.OUTAGE,
    429: Cause.RATE_LIMIT,
    498: Cause.OUTAGE,
    499: Cause.OUTAGE,
}
_NUMBER = r"(\d{1,3}(?:,\d{3})+|\d{3,8})(?![\w-])"
_LIMITS = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"n_ctx\W{{1,4}}{_NUMBER}",
        rf"\[\d, ?{_NUMBER}\]",
        rf"> {_NUMBER}",
        rf"(?:context (?:length|size|window)|maximum \w+ length|limit|allowed|max(?:imum)?)"
        rf"(?: size| is| of| only|[ :(=])*{_NUMBER}",
    )
)
_RETRY_IN = re.compile(
    r'(?:retryDelay": ?"|(?:retry|try again) (?:in|after) )((?:[\d.]+ ?(?:ms|[hms])[a-z]* ?)+)',
    re.IGNORECASE,
)
_UNITS = {"ms": 0.001, "mil": 0.001, "s": 1, "m": 60, "h": 3_600}


def diagnosed(error: Exception, provider: str, tokens: int) -> ProviderError:
    """Of what litellm raised for a request of about so many tokens."""
    status, body, headers = _answer(error)
    is_refused = 401 in (status, getattr(error, "status_code", None))
    if "device-code login" in str(error) or (provider in SUBSCRIPTIONS and is_refused):
        # litellm's own words advise a sign-in by hand, whose tokens Vagus would not find.
        return ProviderError("", 401, cause=Cause.SIGNED_OUT)
    text, retry_after = plain_words(body, LONGEST_MESSAGE), _retry_after(headers, body)
    if status is None:
        cause = _without_answer(error)
        if cause in (Cause.UNREACHABLE, Cause.TIMEOUT):
            return ProviderError("", None, cause=cause)
        status = getattr(error, "status_code", None)
        cause = _by_signs(status, body) or cause
        return ProviderError(
            "" if cause is Cause.GARBLED else text, status, retry_after, cause, body
        )
    cause = _by_signs(status, body)
    if cause is None and _is_over_limit(status, text, tokens):
        cause = Cause.OVERFLOW
    if cause is Cause.DAILY_LIMIT and "retryDelay" in body:
        # Gemini names the end of the minute, though its quota lasts until midnight.
        retry_after = max(retry_after or 0, DAILY_LOOK_SECONDS)
    # OpenAI says this of an empty account. Gemini and DashScope say it of a limit per minute.
    if cause is None and re.search("insufficient_quota|exceeded your current quota", body):
        by_minute = provider in ("gemini", "vertex_ai", "dashscope") or re.search(
            "RESOURCE_EXHAUSTED|aliyun|alibabacloud|Throttling", body
        )
        cause = Cause.RATE_LIMIT if retry_after or by_minute else Cause.NO_CREDIT
    return ProviderError(text, status, retry_after, cause, body)


def cause_of(error: Exception) -> str:
    """What went wrong, in the provider's own words or in plain ones."""
    status, body, _ = _answer(error)
    if status is None and (cause := _without_answer(error)) in (Cause.UNREACHABLE, Cause.TIMEOUT):
        return "it cannot be reached" if cause is Cause.UNREACHABLE else "it did not answer in time"
    if is_garbled(error):
        return "its answer cannot be read"
    return plain_words(body, LONGEST_MESSAGE) or (
        f"status {status}" if status else "it gave no usable answer"
    )


def is_garbled(error: Exception) -> bool:
    """The provider named no error: what it sent broke off, or cannot be read."""
    return _answer(error)[0] is None and _without_answer(error) is Cause.GARBLED


def stated_sizes(error: ProviderError) -> tuple[int | None, int | None]:
    """The limit that an overflow names, and the provider's count of the request."""
    numbers = _numbers(str(error))
    found = (match[1] for pattern in _LIMITS if (match := pattern.search(error.body)))
    limit = next((int(each.replace(",", "")) for each in found), None)
    if limit is None and len(numbers) > 1:
        limit = min(numbers)
    if limit is None or limit < 512:
        return None, None
    return limit, max((number for number in numbers if number > limit), default=None)


def names_another_cause(error: ProviderError) -> bool:
    words = r"schema|param|unsupported|unknown|not (support|allow)|tool|function|temperature|role"
    return bool(re.search(words, str(error), re.IGNORECASE))


def _by_class(status: int | None) -> Cause:
    return Cause.REFUSED if status and 300 <= status < 500 else Cause.OUTAGE


def _by_signs(status: int | None, body: str) -> Cause | None:
    for sign in _SIGNS:
        if (not sign.statuses or status in sign.statuses) and re.search(
            sign.words, body, re.IGNORECASE
        ):
            return sign.cause
    return None


def _is_over_limit(status: int, text: str, tokens: int) -> bool:
    """By its numbers, in any language: a count that is about the request's, and a smaller one."""
    if status == 429:
        # No wait makes room for one request that is larger than a whole minute's allowance.
        sizes = re.search(rf"Limit:? {_NUMBER}.{{0,30}}Requested:? ~?{_NUMBER}", text)
        return bool(sizes and int(sizes[2].replace(",", "")) > int(sizes[1].replace(",", "")))
    if status not in (400, 422) or re.search("max_\\w*tokens|output tokens|budget", text):
        return False
    numbers = _numbers(text)
    return len(numbers) > 1 and tokens / 3 < max(numbers) < tokens * 2


def _numbers(text: str) -> set[int]:
    found = (int(each.replace(",", "")) for each in re.findall(rf"(?<![\w.-]){_NUMBER}", text))
    return {number for number in found if number >= 1_000}


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(12):
        if error is None:
            return
        yield error
        wrapped = getattr(error, "original_exception", None)
        error = wrapped or error.__cause__ or error.__context__


def _answer(error: Exception) -> tuple[int | None, str, Mapping[str, str]]:
    """The status, body and headers as they came: litellm rewrites them, a 413 into a 429."""
    chain = list(_chain(error))
    for each in reversed(chain):
        if isinstance(each, httpx.HTTPStatusError):
            with suppress(httpx.StreamError):
                return (
                    each.response.status_code,
                    _readable(each.response.text),
                    each.response.headers,
                )
            return each.response.status_code, str(error), each.response.headers
    headers = getattr(error, "litellm_response_headers", None) or {}
    # An error within a stream, or within an answer of status 200.
    for each in chain:
        if isinstance(body := getattr(each, "body", None), dict) and message_in(body):
            inner = body["error"] if isinstance(body.get("error"), dict) else body
            codes = (inner.get("status_code"), inner.get("code"), getattr(error, "status_code", 0))
            status = next((code for code in codes if code in range(400, 600)), 500)
            return status, json.dumps(body, ensure_ascii=False, default=str), headers
    data = data_in(str(error))
    return None, json.dumps(data, ensure_ascii=False, default=str) if data else str(error), headers


def _readable(body: str) -> str:
    try:
        return json.dumps(json.loads(body), ensure_ascii=False)
    except (ValueError, RecursionError):
        return body[:10_000]


def _without_answer(error: Exception) -> Cause | None:
    chain = list(_chain(error))
    if any(isinstance(each, httpx.ConnectError | httpx.ConnectTimeout) for each in chain):
        return Cause.UNREACHABLE
    if any(isinstance(each, TimeoutError | httpx.TimeoutException) for each in chain):
        return Cause.TIMEOUT
    if re.search("Stream ended before|response with no 'choices'", str(error)):
        return Cause.GARBLED
    if any(isinstance(each, httpx.RemoteProtocolError | httpx.ReadError) for each in chain):
        return Cause.OUTAGE
    if any(isinstance(each, OSError | httpx.TransportError) for each in chain):
        return Cause.UNREACHABLE
    unread = ValueError | TypeError | LookupError | AttributeError
    is_final = getattr(error, "status_code", None) in range(400, 500)
    if not is_final and any(isinstance(each, unread) for each in chain):
        return Cause.GARBLED
    return None


def _retry_after(headers: Mapping[str, str], body: str) -> float | None:
    seconds = None
    with suppress(ValueError, TypeError):
        if milliseconds := headers.get("retry-after-ms"):
            seconds = float(milliseconds) / 1_000
        elif (given := headers.get("retry-after", "")) and given[0].isdigit():
            seconds = float(given)
        elif given:
            seconds = (parsedate_to_datetime(given) - datetime.now(UTC)).total_seconds()
    if seconds is None:
        with suppress(ValueError):
            seconds = max(map(_duration, _RETRY_IN.findall(body)), default=None)
    return None if seconds is None or math.isnan(seconds) else min(max(seconds, 0.2), 86_400)


def _duration(written: str) -> float:
    parts = re.findall(r"([\d.]+) ?(ms|mil|[hms])", written.lower())
    return sum(float(number) * _UNITS[unit] for number, unit in parts)
