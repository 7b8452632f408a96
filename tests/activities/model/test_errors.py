"""Providers' errors, through litellm, by their cause and in plain words."""

import re
import socket
import threading

import pytest
from pydantic import SecretStr

from activities.model.errors import Cause, ProviderError, stated_sizes
from activities.model.messages import message
from activities.model.provider import complete
from tests.harness import scripted_model
from tests.harness.scripted_model import Raw, error
from tests.stand_ins import STAND_INS
from vagus.core.faults import plain_words
from vagus.models.choice import ModelChoice

NOT_FOR_A_PERSON = re.compile(r"""[{}]|\bb['"]|[a-z](Error|Exception)|litellm|Traceback|<\w+>""")
QUOTA = "You exceeded your current quota, please check your plan and billing details."


async def failure_of(name, url, key="sk-test", streamed=False, timeout=30):
    async def on_text(_):
        pass

    choice = ModelChoice(name=name, why="", url=url, key=SecretStr(key), window=32_000)
    with pytest.raises(ProviderError) as raised:
        asked = [message("user", "word " * 6_000)]
        await complete(choice, asked, [], timeout, on_text if streamed else None)
    assert not NOT_FOR_A_PERSON.search(raised.value.explained("m"))
    return raised.value


@pytest.mark.parametrize("streamed", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("kind", STAND_INS.values(), ids=list(STAND_INS))
async def test_each_providers_own_errors_are_told_apart(kind, streamed):
    with kind() as server:

        async def after(failure):
            server.failing = failure
            return await failure_of(server.model, server.url, server.key, streamed)

        limited, overflow = (
            await after(server.rate_limit(7)),
            await after(server.overflow(9_500, 8_192)),
        )
        assert limited.cause is Cause.RATE_LIMIT and 7 <= limited.retry_after < 8
        assert overflow.cause is Cause.OVERFLOW and stated_sizes(overflow)[0] in (8_192, None)
        assert (await after(server.outage())).cause is Cause.OUTAGE
        assert (await after(server.no_credit())).cause in (Cause.NO_CREDIT, Cause.DAILY_LIMIT)
        assert (await after(server.wrong_key())).cause is Cause.KEY
        assert (await after(server.unknown_model("old-1"))).cause is Cause.UNKNOWN_MODEL


@pytest.mark.parametrize(
    ("prefix", "answer", "cause"),
    [
        ("dashscope", error(429, QUOTA, "insufficient_quota"), Cause.RATE_LIMIT),
        (
            "openai",
            error(429, f"{QUOTA} See help.aliyun.com", "insufficient_quota"),
            Cause.RATE_LIMIT,
        ),
        ("openai", error(429, QUOTA, "insufficient_quota"), Cause.NO_CREDIT),
        ("openai", error(429, f"{QUOTA} Quota exceeded, limit: 0, model: m"), Cause.FORBIDDEN),
        ("dashscope", error(400, "Access denied.", "Arrearage"), Cause.NO_CREDIT),
        ("xai", error(403, "Your team has used all available credits."), Cause.NO_CREDIT),
        ("xai", Raw(400, {"code": "x", "error": "Incorrect API key provided"}), Cause.KEY),
        ("groq", error(400, "Adjust your prompt.", "tool_use_failed"), Cause.BAD_CALL),
        (
            "groq",
            error(400, "It has been decommissioned.", "model_decommissioned"),
            Cause.UNKNOWN_MODEL,
        ),
        ("groq", error(429, "TPM: Limit 8000, Used 6000, Requested 4000."), Cause.RATE_LIMIT),
        ("groq", error(498, "Flex tier capacity exceeded"), Cause.OUTAGE),
        ("openai", error(429, "Too many tokens per minute"), Cause.RATE_LIMIT),
        ("openai", error(400, "Context size has been exceeded."), Cause.OVERFLOW),
        ("openai", error(500, "Context size has been exceeded."), Cause.OVERFLOW),
        ("openai", error(400, "No.", "context_length_exceeded"), Cause.OVERFLOW),
        ("openai", Raw(413, {}), Cause.OVERFLOW),
        ("openai", error(400, "max_tokens is 12000, above the 8192 allowed"), Cause.REFUSED),
        ("openai", error(400, "Bad temperature"), Cause.REFUSED),
        ("openai", error(400, "Parameter 'x' is deprecated for this model"), Cause.REFUSED),
        ("openai", error(400, "Content Exists Risk"), Cause.FILTERED),
        ("openai", error(404, "Invalid URL (POST /chat/completions)"), Cause.WRONG_ADDRESS),
        ("openai", Raw(200, {"choices": []}), Cause.GARBLED),
        ("openai", Raw(200, {"hello": 1}), Cause.GARBLED),
        ("openai", Raw(200, {"error": {"message": "Slow down", "code": 429}}), Cause.RATE_LIMIT),
        ("openrouter", error(404, "No endpoints found that support tool use"), Cause.NO_TOOLS),
        ("openrouter", error(404, "No endpoints found that support image input"), Cause.NO_IMAGES),
        ("ollama_chat", Raw(500, {"error": "model requires more system memory"}), Cause.NO_MEMORY),
        ("ollama_chat", Raw(500, {"error": "error parsing tool call: raw='x'"}), Cause.BAD_CALL),
        ("ollama_chat", Raw(400, {"error": "m does not support tools"}), Cause.NO_TOOLS),
    ],
)
async def test_an_error_has_its_cause(model, prefix, answer, cause):
    model.script = lambda _: answer

    assert (await failure_of(f"{prefix}/m", model.url)).cause is cause


@pytest.mark.parametrize(
    ("status", "words"),
    [
        (413, "Request too large on tokens per minute (TPM): Limit 8192, Requested 9500"),
        (429, "Request too large on tokens per min (TPM): Limit 8192, Requested 9500."),
        (400, "request (9500 tokens) exceeds the available context size (8192 tokens)"),
        (400, "Trying to keep the first 9500 tokens. It has a context length of only 8192 tokens"),
        (400, "Invalid request: Your request exceeded model token limit: 8192"),
        (
            400,
            "<400> InternalError.Algo.InvalidParameter: Range of input length should be [1, 8192]",
        ),
        (400, "This model's maximum prompt length is 8192 but the request contains 9500 tokens."),
        (400, "prompt is too long: 9,500 tokens > 8,192 maximum"),
        (400, "Die Anfrage hat 9500 Token, erlaubt sind 8192."),
        (400, "Got 9500, but there is room for 8192 only"),
    ],
)
async def test_an_overflow_and_its_limit_are_known_in_any_words(model, status, words):
    model.script = lambda _: error(status, words)

    failure = await failure_of("openai/m", model.url)

    assert (failure.cause, stated_sizes(failure)[0]) == (Cause.OVERFLOW, 8_192)


@pytest.mark.parametrize(
    ("answer", "seconds"),
    [
        (error(429, f"{QUOTA} Please retry in 12.5s."), 12.5),
        (error(429, "Please try again in 1m30s."), 90),
        (error(429, "Try again in 750ms"), 0.75),
        (error(429, "Retry after 2 minutes"), 120),
        (error(503, "Busy", retry_after_ms="1500"), 1.5),
        (error(429, "Busy", Retry_After="soon"), None),
    ],
)
async def test_a_retry_time_is_read_wherever_it_is(model, answer, seconds):
    model.script = lambda _: answer

    failure = await failure_of("openai/m", model.url)

    assert (failure.final, failure.retry_after) == (False, seconds)


@pytest.mark.parametrize("prefix", ["openai", "groq", "openrouter"])
@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        ({"message": "Upstream is overloaded", "code": 502}, Cause.OUTAGE),
        ({"message": "Context size has been exceeded.", "code": 400}, Cause.OVERFLOW),
        ({"message": "Adjust it", "code": "tool_use_failed", "status_code": 400}, Cause.BAD_CALL),
    ],
)
async def test_an_error_within_a_stream_is_not_a_reply(model, monkeypatch, prefix, sent, cause):
    chunks = scripted_model._chunks
    monkeypatch.setattr(
        scripted_model, "_chunks", lambda whole: [next(chunks(whole)), {"error": sent}]
    )
    model.script = lambda _: "Half of it"

    failure = await failure_of(f"{prefix}/m", model.url, streamed=True)

    assert (failure.cause, str(failure)) == (cause, sent["message"])


@pytest.mark.parametrize("prefix", ["openai", "anthropic", "ollama_chat"])
async def test_a_closed_port_is_waited_for(prefix):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        failure = await failure_of(f"{prefix}/m", f"http://127.0.0.1:{ours.getsockname()[1]}")

    assert failure.cause is Cause.UNREACHABLE


@pytest.mark.parametrize("streamed", [False, True], ids=["whole", "streamed"])
async def test_a_server_that_never_answers_times_out(model, streamed):
    over = threading.Event()
    model.script = lambda _: over.wait(30) and "Late"

    failure = await failure_of("openai/m", model.url, streamed=streamed, timeout=0.2)

    over.set()
    assert failure.cause is Cause.TIMEOUT


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('litellm.BadRequestError: AnthropicException - {"error": {"message": "No."}}', "No."),
        ("""GeminiException - b'{\\n "error": {"message": "It\\'s over."}}'""", "It's over."),
        ("Error code: 400 - {'error': {'message': 'No.'}}", "No."),
        ('[{"error": {"message": "x", "metadata": {"raw": "{\\"message\\": \\"No.\\"}"}}}]', "No."),
        ('APIError: Cut short {"error": {"mess', "Cut short"),
        ("<html><head><title>502 Bad Gateway</title></head></html>", "502 Bad Gateway"),
        ("(sqlite3.OperationalError) database is locked\n[SQL: UPDATE x]", "database is locked"),
        ("OSError: [Errno 28] No space left on device", "No space left on device"),
        ("KeyError: 'choices'", ""),
        ('{"status": 5}', ""),
    ],
)
def test_an_errors_text_is_made_plain(text, words):
    assert plain_words(text) == words
