import math

import pytest

from tests.vagus.sdk.brain import until
from tests.vagus.sdk.channel.service import GUEST, HANGS, LOST, OWNER
from vagus.sdk import ClosedError, IncomingFile, LaterError
from vagus.sdk.channel import sending

LONG = "a" * 1_000 + "b" * 1_000
APPROVAL = dict.fromkeys(["id", "task", "tool", "device", "reason", "like"], "x") | {
    "arguments": {"command": "rm *"}
}


async def interrupted(bot, service, text, **fields):
    """The body is stopped while a send is under way, and the brain then sends it again."""
    await bot.link.send("message", id="m", text=text, **fields)
    await until(lambda: service.shown and not service.failures)
    await bot.start()
    return await bot.tell(text, id="m", **fields)


async def test_a_service_that_drops_repeats_is_sent_the_same_key_again(bot, service):
    service.drops_repeats_for, service.failures = math.inf, [None, HANGS]

    assert (await interrupted(bot, service, LONG)).type == "ack"
    assert "".join(service.texts()) == LONG and service.tries == 3


@pytest.mark.parametrize(("window", "failure"), [(0, LOST), (0, HANGS), (1e-6, HANGS)])
async def test_elsewhere_an_unconfirmed_part_is_sent_again_only_on_request(
    bot, service, window, failure
):
    service.drops_repeats_for, service.failures = window, [failure]

    answer = await (bot.tell(LONG) if failure is LOST else interrupted(bot, service, LONG))

    *parts, notice = service.texts()
    assert answer.type == "ack" and "".join(parts) == LONG and notice.endswith("write /again")
    service.write("/again")
    service.write("/again")
    await service.settled()
    assert service.texts()[3:] == [*parts, "All my messages here were confirmed."]


@pytest.mark.parametrize(
    ("failures", "seen_there"), [([None], 1), ([LaterError("Slow down.", 0.01)], 0)]
)
async def test_once_a_private_chat_is_a_group_no_further_part_goes_there(
    bot, service, failures, seen_there
):
    async def private_chat(person, known):
        return OWNER if service.failures else "new room"

    service.private_chat, service.failures = private_chat, list(failures)

    assert (await bot.tell(LONG, receipt="Changed a.txt")).type == "ack"
    parts = ["a" * 1_000, "b" * 1_000, "Changed a.txt"]
    assert (service.texts(), service.texts("new room")) == (parts[:seen_there], parts[seen_there:])


async def test_a_send_that_surely_failed_is_tried_again(bot, service):
    service.failures = [LaterError("Pigeon cannot be reached.")]

    assert (await bot.tell("Hi", id="m")).reason == "Pigeon cannot be reached."
    assert "cannot be reached" in bot.status.problem
    assert (await bot.tell("Hi", id="m")).type == "ack"
    assert service.texts() == ["Hi"] and bot.status.problem == ""


async def test_a_short_rate_limit_is_sat_out_and_a_long_one_holds_only_its_chat(bot, service):
    await bot.admit()
    service.failures = [LaterError("Slow down.", 0.01), None, LaterError("Wait an hour.", 3_600)]
    tries = service.tries

    answers = [await bot.tell(text) for text in ("one", "two", "three")]
    service.write("/help")
    await bot.tell("Others go on", player=GUEST)

    assert [getattr(each, "reason", "") for each in answers] == ["", *["Wait an hour."] * 2]
    assert (service.texts(), service.texts(GUEST)) == (["one"], ["Others go on"])
    service.write("Am I heard?")
    assert (await bot.heard()).text == "Am I heard?" and service.tries == tries + 4


async def test_a_file_is_fetched_again_after_the_wait_that_the_service_names(bot, service):
    waits = [0.01, 3_600]

    async def fetch():
        raise LaterError(f"Wait {waits[0]} s.", waits.pop(0))

    service.write(files=(IncomingFile(fetch),))
    await service.settled()

    assert service.texts() == ["That file did not arrive. Wait 3600 s."]


async def test_a_blocked_bot_waits_for_a_word_from_that_chat(bot, service):
    service.failures = [ClosedError("You have blocked the bot.")]

    assert {(await bot.tell("Hi", id="m")).type for _ in range(3)} == {"undelivered"}
    service.write("Unblocked")
    await bot.heard()

    await bot.link.send("draft", text="Welcome", answers="q")
    assert (await bot.tell("Welcome back")).type == (await bot.tell("Hi", id="m")).type == "ack"
    assert service.texts() == ["Hi", "Welcome back"] and service.tries == 3


async def test_a_notice_of_doubt_waits_like_the_message_itself(bot, service):
    service.failures = [LOST, ClosedError("You have blocked the bot.")]

    assert (await bot.tell("Hi", id="m")).type == "undelivered"
    service.write("Unblocked")
    await bot.heard()

    assert (await bot.tell("Hi", id="m")).type == "ack"
    assert len(service.texts()) == 2 and service.texts()[1].endswith("/again")


async def test_a_command_runs_once_though_its_answer_has_to_wait(bot, service):
    await bot.admit()
    service.failures = [LaterError("Pigeon cannot be reached.")] * 2

    service.write(f"/dismiss {GUEST}")
    await service.settled()

    assert service.texts() == [f"{GUEST} is no longer a guest."]


async def test_a_message_that_always_fails_holds_up_no_later_one(bot, service):
    await bot.admit()
    service.write(files=(IncomingFile(lambda: 1 / 0),))
    await service.settled()
    service.failures = [LaterError("Pigeon fails for this chat.")] * 10_000

    service.write("/again", GUEST)
    service.write("Am I heard?")

    assert (await bot.heard()).text == "Am I heard?"
    assert "could not take that" in service.texts()[0] and len(service.failures) > 9_990


async def test_a_question_whose_send_never_ends_delays_answers_only_once(bot, service, monkeypatch):
    service.failures = [HANGS]
    await bot.link.send("message", id="m", text="?", approval=APPROVAL)
    await until(lambda: service.shown)
    await bot.start()

    for seconds in (0, 3_600):
        monkeypatch.setattr(sending, "QUESTION_SECONDS", seconds)
        service.write("/deny 1")
        assert (await bot.heard()).answer.answer == "deny"


async def test_listening_goes_on_after_an_outage_which_the_status_names(idle_bot, service):
    service.listening_failures = [LaterError("Pigeon is down.")] * 10_000
    bot = await idle_bot.start()
    await until(lambda: bot.status.problem == "Pigeon is down.")
    service.listening_failures = []

    await until(lambda: (bot.status.problem, bot.status.account) == ("", "@pigeon"))


async def draft(bot, service, text):
    await bot.link.send("draft", text=text, answers="q", chat=OWNER)
    await until(lambda: f"{text} …" in service.texts())


async def test_a_draft_grows_into_its_reply_across_a_restart_and_past_other_news(bot, service):
    await draft(bot, service, "One")
    await draft(bot, service, "One two")
    await bot.tell("Other news")
    await bot.start()
    await draft(bot, service, "Once")
    await bot.tell(LONG, answers="q")
    await draft(bot, service, "After an approval")

    assert service.texts() == ["a" * 1_000, "Other news", "b" * 1_000, "After an approval …"]


async def test_a_draft_whose_id_was_lost_is_found_again(bot, service):
    service.drops_repeats_for, service.failures = math.inf, [HANGS]
    await draft(bot, service, "One")
    await bot.start()

    await bot.tell("One two.", answers="q")

    assert service.texts() == ["One two."]


async def test_a_reply_whose_draft_was_deleted_is_sent_anew(bot, service):
    await draft(bot, service, "One")
    service.shown.clear()

    await bot.tell("One two.", answers="q")

    assert service.texts() == ["One two."]


@pytest.mark.parametrize("by_reaction", [False, True])
async def test_only_the_owners_press_answers_a_request(bot, service, by_reaction):
    await bot.admit()
    await bot.tell("?", approval=APPROVAL)
    (request,) = service.shown
    always = request.content.buttons[2]
    press = (
        {"reaction": always.symbol.rstrip("\ufe0f")} if by_reaction else {"text": always.command}
    )
    await bot.start()

    service.write(sender=GUEST, chat=OWNER, pressed=request.id, **press)
    service.write(pressed=request.id, reaction="👍")
    service.write(pressed=request.id, **press)

    assert (await bot.heard()).answer.answer == "always"
    assert request.content.literal and '"rm *"' in request.content.text
    assert service.dropped == [request.id] and len(service.shown) == 2
    await bot.link.assert_quiet()


@pytest.mark.parametrize(("window", "by_reaction"), [(math.inf, True), (0, False)])
async def test_an_answer_may_come_before_its_request_is_confirmed(
    bot, service, window, by_reaction
):
    service.drops_repeats_for, service.failures = window, [HANGS]
    await bot.link.send("message", id="m", text="?", approval=APPROVAL)
    await until(lambda: service.shown)
    answer = {"pressed": service.shown[0].id, "reaction": "✅"}
    service.write(**answer if by_reaction else {"text": "/approve 1"})
    await bot.start()

    frames = [await bot.tell("?", id="m", approval=APPROVAL), await bot.link.receive()]

    assert {frame.type for frame in frames} == {"ack", "answer"}


async def test_a_request_for_a_site_offers_no_answer_for_the_task(bot, service):
    await bot.tell("?", approval=APPROVAL | {"for_site": True})

    assert [each.label for each in service.shown[0].content.buttons] == ["Allow", "Always", "Deny"]


async def test_a_receipt_has_an_undo_button_only_if_it_can_be_undone(bot, service):
    service.command_prefix = "!"
    await bot.tell("Sent a mail", receipt="Sent a mail", task="t1")
    await bot.tell("", receipt=f"/undo {'t' * 60}", task="t" * 60)
    await bot.tell("**Done**", receipt="Made *a*.txt\nTo take it back: /undo t1", task="t1")
    final, too_long, result, undoable = (each.content for each in service.shown)

    service.write(undoable.buttons[0].command, pressed=service.shown[-1].id)

    assert final.buttons == too_long.buttons == () and undoable.literal and not result.literal
    assert undoable.text.endswith(": !undo t1")
    assert ((said := await bot.heard()).text, said.player) == ("/undo t1", None)


async def test_a_file_over_the_limit_is_named_with_where_to_find_it(bot, service, shelf):
    ids = [shelf.put("film.mp4", bytes(2**20 + 1)), shelf.put("note.txt", b"x")]

    await bot.tell("Here", artifacts=ids)

    assert service.texts()[1:] == [
        "film.mp4 was not sent. A file in Pigeon holds at most 1 MiB. The web app has it.",
        "<note.txt>",
    ]
