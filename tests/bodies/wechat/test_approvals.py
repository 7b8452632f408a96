import json

import pytest

from tests.bodies.wechat.fake import GUEST, OWNER
from tests.vagus.sdk.brain import until


async def ask(bot, id="call.0", command="rm -r build", arguments=None, worker_for=None, **fields):
    approval = {
        "id": id,
        "task": "t1",
        "goal": "Clean up",
        "tool": "desktop__shell",
        "arguments": arguments or {"command": command},
        "device": "Study PC",
        "reason": "The tool is risky.",
        "like": "exactly this",
        "worker_for": worker_for,
    }
    text = f"Any words at all, and then: vagus approve {id}"
    return await bot.tell(text, approval=approval, **fields)


async def reply_to(wechat, words):
    before = len(wechat.shown)
    wechat.write(OWNER, words)
    await until(lambda: len(wechat.shown) > before)
    return wechat.texts()[-1]


async def test_a_request_shows_the_exact_call_and_hides_nothing(bot, wechat):
    command = "ls\n```\n\u202e![](x) 文件"
    await ask(bot, command=command)

    (request,) = wechat.texts()
    before, arguments, after = request.split("\n```\n")
    assert json.loads(arguments) == {"command": command} and "\u202e" not in request
    assert all(part in before for part in ("Approval 1", "Clean up", "Study PC", "desktop__shell"))
    assert "/approve 1" in after and "/deny 1" in after and "vagus approve" not in request


async def test_a_workers_request_says_how_far_an_answer_reaches(bot, wechat):
    await ask(bot, worker_for="t0")

    (request,) = wechat.texts()
    assert "Worker: Clean up" in request and "the whole order, with all its workers" in request


@pytest.mark.parametrize(
    ("words", "answer", "reason"),
    [
        ("/approve 2", "allow", ""),
        (" ／Approve２ ", "allow", ""),
        ("/approve 2 Task", "task", ""),
        ("/approve #2 always", "always", ""),
        ("/deny 2 太危险", "deny", "太危险"),
    ],
)
async def test_the_owner_answers_by_number_after_a_restart_too(bot, wechat, words, answer, reason):
    for id in ("first.0", "first.0", "second.0", "third.0"):
        await ask(bot, id)
    await bot.start()

    given = (await bot.hears(words)).answer

    assert (given.call, given.answer, given.reason) == ("second.0", answer, reason)
    await until(lambda: wechat.texts()[-1].startswith(("Approved 2", "Denied 2")))


async def test_a_guest_neither_sees_nor_answers_a_request(bot, wechat):
    await bot.admit()
    await bot.hears("Hi", sender=GUEST)
    await ask(bot, chat=GUEST, player=GUEST)

    said = await bot.hears("/approve 1", sender=GUEST)

    assert (said.type, said.player) == ("say", GUEST)
    assert [each.to for each in wechat.shown] == [OWNER]


async def test_an_unclear_answer_approves_nothing(bot, wechat):
    await ask(bot)

    for words in ("/approve", "/approve 1 not", "/deny that", "/approve 1 2", "/deny " + "9" * 40):
        assert "by its number" in await reply_to(wechat, words)
    assert "no request 7" in await reply_to(wechat, "/approve 7")
    assert (await bot.hears(wechat.item("voice", b"", text="/approve 1"))).type == "say"
    assert (await bot.hears("yes")).type == "say"


async def test_an_answer_that_comes_too_late_is_told_so(bot, wechat):
    await ask(bot)
    wechat.write(OWNER, "/approve 1")
    await bot.heard(error="It may have been answered already.")

    await until(lambda: wechat.texts()[-1] == "It may have been answered already.")


async def test_a_long_text_is_shown_as_it_reads_and_stays_code_in_every_message(bot, wechat):
    lines = [f'{n}. Say "hello" <!-- and more -->' for n in range(200)]
    await ask(bot, "skill.0", arguments={"instructions": "\n".join([*lines, "```"])})

    whole = "\n".join(texts := wechat.texts())
    assert all(f"│ {line}\n" in whole for line in lines) and "/approve 1" in whole
    assert len(texts) > 1 and all(text.split("\n").count("```") % 2 == 0 for text in texts)


async def test_what_the_owner_has_not_seen_whole_can_only_be_denied(bot, wechat):
    await ask(bot, "long.0", command="echo " * 2_500 + "; rm -r ~")
    wechat.refuse(OWNER)
    await ask(bot, "unseen.0")

    assert "/approve" not in "".join(wechat.texts())
    for number in (1, 2):
        assert "not been shown here in full" in await reply_to(wechat, f"/approve {number}")
    assert (await bot.hears("/deny 1")).answer.answer == "deny"
