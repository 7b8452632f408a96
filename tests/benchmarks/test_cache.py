from benchmarks.cache.share import share_of
from tests.harness.scripted_model import Request
from tests.stand_ins import Exchange
from tests.stand_ins.api import Sent, chat_tool
from tests.stand_ins.prompt import IMAGE_TOKENS, pieces, tokens


def asked(letters, tool="step_done", answered=True):
    """Each letter is a message of ten tokens."""
    request = Request({"messages": [], "tools": [chat_tool(tool, "", {})]}, "")
    prompt = pieces(letter * 40 for letter in letters)
    return Exchange(Sent("", {}, {}), request, prompt, answered=answered)


def test_only_an_unbroken_start_counts_as_repeated():
    share = share_of([[asked("ab"), asked("abcd"), asked("axcd")]], "step_done")

    assert (share.tokens, share.repeated, share.restarts) == (100, 30, 1)


def test_a_fallback_starts_cold_and_a_failed_request_warms_nothing():
    provider = [asked("ab"), asked("abc", answered=False), asked("abcd")]

    share = share_of([provider, [asked("abc")]], "step_done")

    assert (share.requests, share.tokens, share.repeated) == (3, 90, 20)


def test_a_side_call_breaks_no_transcript_and_counts_as_new():
    share = share_of([[asked("ab"), asked("abcd", tool="verdict"), asked("ab")]], "step_done")

    assert (share.of_transcript, share.of_all) == (0.5, 0.25)


def test_cache_marks_and_the_bytes_of_signatures_and_images_are_not_counted():
    text = {"type": "text", "text": "Hello"}
    assert pieces([text | {"cache_control": {"type": "ephemeral"}}]) == pieces([text])
    assert tokens(pieces([text | {"signature": "A" * 4_000}])) == tokens(pieces([text]))
    assert tokens(pieces([{"type": "image", "source": "A" * 90_000}])) == IMAGE_TOKENS
