"""What a home may hold when it is upgraded, and how each thing must then go on."""

import asyncio

from tests.harness.scripting import delegating, script
from vagus.launch.programs import temporal_program

NO_WORKER = "The old gateway and Temporal run, but no worker reads what is sent."
ALL_DOWN = "Only the bodies run."
UPGRADED = "The new code runs."

AGENT = "agent-vagus"
CASES = []


def case(function):
    CASES.append(function)
    return function


# Tasks at work


@case
async def being_judged(t):
    t.trouble("judge_order")
    await t.order(t.step(1, "beta__mark"), body="beta", player="Alex")
    await t.meets_trouble()
    await t.phase(UPGRADED)
    await t.ends(1)


@case
async def planning(t):
    t.trouble("plan")
    await t.post("orders", **t.wording(1, 2) | {"steps": []})
    await t.meets_trouble()
    await t.phase(UPGRADED)
    await t.ends(1, 2)


async def think_about_step_two(t):
    t.trouble(t.step(2))
    await t.order(1, 2)
    await t.meets_trouble()


@case
async def thinking(t):
    await think_about_step_two(t)
    await t.phase(UPGRADED)
    await t.ends(1, 2)


async def go_on_from_the_second_call(t, *steps):
    with t.alpha.holding(f"{t.id}.2"):
        await t.order(*steps)
        await t.reaches(2)
        await t.phase(UPGRADED)
    await t.ends(1, 2, 3)


@case
async def in_mid_call(t):
    await go_on_from_the_second_call(t, 1, 2, 3)


@case
async def in_a_literal_step(t):
    await go_on_from_the_second_call(t, *map(t.literal, (1, 2, 3)))


@case
async def in_a_turn_of_three_calls(t):
    await go_on_from_the_second_call(t, " & ".join(map(t.step, (1, 2, 3))))


@case
async def answered_while_all_is_down(t):
    with t.alpha.holding(f"{t.id}.1"):
        await t.order(1, 2)
        await t.reaches(1)
        await t.phase(ALL_DOWN)
    await t.phase(UPGRADED)
    await t.ends(1, 2)


@case
async def checking(t):
    t.trouble("verdict")
    await t.order(1)
    await t.meets_trouble()
    await t.phase(UPGRADED)
    await t.ends(1)


@case
async def asking_its_agent(t):
    t.trouble("decide")
    await t.order(1, f"stuck REVISE_STEPS {t.id}.h")
    await t.meets_trouble()
    await t.phase(UPGRADED)
    await t.ends(1, "h1", "h2")


@case
async def reporting_to_a_body(t):
    t.trouble(t.step(1))
    await t.order(1, body="beta", chat=f"{t.id}.chat")
    await t.meets_trouble()
    await t.phase(UPGRADED)
    await t.ends(1)
    await t.until(lambda: t.recorded("report"), "the report")


async def refuse_the_repeat(t):
    asked = await t.approval()
    assert "may already have happened" in asked["reason"], asked
    await t.post(f"approvals/{asked['id']}", answer="deny", reason="Leave it.")


@case
async def after_an_unknown_outcome(t):
    t.trouble(t.step(1, "alpha__falter"))
    await t.order(t.literal(1) | {"tool": "alpha__falter", "text": t.step(1, "alpha__falter")})
    await t.meets_trouble()
    await t.phase(UPGRADED)
    await refuse_the_repeat(t)
    await t.ends(1)


# Tasks that wait


async def pause_before_step_two(t):
    await think_about_step_two(t)
    await t.steer("pause")
    await t.shows(status="paused")


async def stay_paused_until_resumed(t):
    await t.shows(status="paused")
    # Had it lost its pause, it would be at least as far as this case's twin.
    await t.shows("thinking", status="done")
    await t.shows(status="paused")
    assert t.recorded() == ["1"], "it went on while paused"
    await t.steer("resume")
    await t.ends(1, 2)


@case
async def paused(t):
    await pause_before_step_two(t)
    await t.phase(UPGRADED)
    await stay_paused_until_resumed(t)


async def wait_for_an_approval(t):
    await t.order(1, t.step(2, "alpha__blast"))
    return await t.approval()


@case
async def awaiting_an_approval(t):
    asked = await wait_for_an_approval(t)
    await t.phase(UPGRADED)
    assert asked.items() <= (now := await t.approval()).items(), f"{asked} became {now}"
    assert t.recorded() == ["1"], "it did not wait for its approval"
    await t.post(f"approvals/{asked['id']}", answer="allow")
    await t.ends(1, 2)


async def wait_for_a_reply(t):
    await t.order(1, "ask")
    await t.shows(waits_for="question")


@case
async def awaiting_a_reply(t):
    await wait_for_a_reply(t)
    await t.phase(UPGRADED)
    assert "What else?" in (await t.shows(waits_for="question"))["doing"]
    await t.steer("reply", text=f"Also mark {t.id}.2")
    await t.ends(1, 2)


async def use_up_its_help(t):
    await t.order(1, "hopeless")
    await t.shows(waits_for="decision")


@case
async def awaiting_a_decision(t):
    await use_up_its_help(t)
    await t.phase(UPGRADED)
    await t.shows(waits_for="decision")
    await t.steer("decision", decision="REVISE_STEPS", steps=[t.step(2)])
    await t.ends(1, 2)


@case
async def awaiting_a_body(t):
    """It died in mid-call, so only its journal knows that the call began."""
    with t.gamma.holding(f"{t.id}.1"):
        await t.order(t.step(1, "gamma__mark"))
        await t.reaches(1)
        t.gamma.process.kill()
    await t.shows(waits_for="body")
    await t.phase(UPGRADED)
    t.gamma.process.start()
    await refuse_the_repeat(t)
    await t.ends(1)


@case
async def awaiting_a_provider(t):
    t.trouble(t.step(2), (503, "Overloaded"))
    await t.order(1, 2)
    await t.shows(waits_for="provider")
    await t.phase(UPGRADED)
    await t.ends(1, 2)


@case
async def awaiting_a_better_key(t):
    t.trouble(t.step(2), (401, "Incorrect API key"))
    await t.order(1, 2)
    await t.shows(waits_for="mend")
    await t.phase(UPGRADED)
    # A new run reads the settings afresh, and so asks the model again.
    await t.ends(1, 2)


@case
async def awaiting_a_budget(t):
    await t.order(1, 2, budget=0.00001)
    await t.shows(waits_for="budget")
    await t.phase(UPGRADED)
    await t.shows(waits_for="budget")
    assert t.recorded() == ["1"], "it went over its budget"
    await t.steer("retry", budget=10)
    await t.ends(1, 2)


@case
async def awaiting_an_event(t):
    wait = {"tool": "wait_for_event", "arguments": {"source": "alpha", "event": "rang"}}
    await t.order(t.literal(1), wait, t.literal(2))
    await t.shows(waits_for="event")
    await t.phase(UPGRADED)
    await t.shows(waits_for="event")
    t.alpha.emit("rang")
    await t.ends(1, 2)


@case
async def awaiting_another_task(t):
    with t.alpha.holding(f"{t.id}.1"):
        await t.order(1, 2, id=f"{t.id}-first")
        await t.order(t.literal(3), after=f"{t.id}-first", stack=f"{t.id}-apart")
        await t.reaches(1)
        await t.shows(waits_for="task")
        await t.phase(UPGRADED)
    await t.ends(1, 2, 3)


@case
async def awaiting_its_sub_task(t):
    with t.alpha.holding(f"{t.id}.h1"):
        await t.order(1, f"stuck ADD_SUB_TASK {t.id}.h", 2)
        await t.reaches("h1")
        await t.phase(UPGRADED)
    await t.ends(1, "h1", "h2", 2)


@case
async def replaced(t):
    with t.alpha.holding(f"{t.id}.h1"):
        await t.order(1, f"stuck REPLACE_TASK {t.id}.h")
        await t.reaches("h1")
        successor = (await t.shows(status="cancelled"))["replaced_by"]
        await t.phase(UPGRADED)
    await t.ends(1, "h1", "h2", id=successor)
    await t.shows(status="cancelled", replaced_by=successor)


@case
async def four_on_one_stack(t):
    # Neither way of sorting these ids gives the stack's order.
    bottom, second, third, top = ids = [f"{t.id}-{letter}" for letter in "cadb"]
    with t.alpha.holding(f"{t.id}.2"):
        with t.alpha.holding(f"{t.id}.1"):
            await t.order(1, 6, id=bottom)
            await t.reaches(1)
            await t.order(5, id=second)
            await t.order(4, id=third)
            await t.order(2, 3, id=top)
            await t.shows(top, status="paused")
        await t.reaches(2)
        await t.phase(UPGRADED)

        async def is_whole():
            return (await t.get("stacks")).get(t.id) == ids

        await t.until(is_whole, f"the stack to be {ids}")
    await t.ends(1, 2, 3, 4, 5, 6, id=bottom)


# Scripts and workers, which the release does not have


async def in_mid_script(t):
    code = f"""
        for number in (1, 2, 3):
            await alpha__mark(f"{t.id}.{{number}}")
    """
    await go_on_from_the_second_call(t, script(code))


async def script_awaiting_an_approval(t):
    await t.order(script(f"await alpha__mark('{t.id}.1')\nawait alpha__blast('{t.id}.2')"))
    asked = await t.approval()
    await t.phase(UPGRADED)
    assert await t.approval() == asked and t.recorded() == ["1"]
    await t.post(f"approvals/{asked['id']}", answer="allow")
    await t.ends(1, 2)


async def with_workers_ended_running_and_to_come(t):
    await go_on_from_the_second_call(t, delegating(*map(t.step, (1, 2, 3)), at_once=1))


async def with_paused_workers(t):
    await t.order(delegating(t.step(1, "alpha__blast"), t.step(2), at_once=1))
    worker = await t.find(parent=t.id, waits_for="approval")
    await t.steer("pause")
    await t.shows(worker, status="paused")
    await t.phase(UPGRADED)
    await t.shows("thinking", status="done")
    await t.shows(worker, status="paused")
    await t.steer("resume")
    await t.shows(worker, waits_for="approval")
    (asked,) = [each for each in await t.get("approvals") if each["task"] == worker]
    await t.post(f"approvals/{asked['id']}", answer="allow")
    await t.ends(1, 2)


# Signals that were sent but not read


@case
async def unread_order(t):
    await t.phase(NO_WORKER)
    await t.order(1, 2)
    await t.phase(UPGRADED)
    await t.ends(1, 2)


@case
async def unread_order_signal(t):
    await t.phase(NO_WORKER)
    for _ in range(2):
        await t.signal("order", t.wording(1), to=AGENT)
    await t.phase(UPGRADED)
    await t.ends(1)


@case
async def order_signals_without_an_id(t):
    """The one that was read must not run again, nor hide the other."""
    read, unread = (t.wording(number) | {"id": None} for number in (1, 2))
    await t.signal("order", read, to=AGENT)
    await t.ends(1, id=await t.find(goal=read["text"]))
    await t.phase(NO_WORKER)
    await t.signal("order", unread, to=AGENT)
    await t.phase(UPGRADED)
    await t.ends(1, 2, id=await t.find(goal=unread["text"]))


@case
async def unread_allow(t):
    asked = await wait_for_an_approval(t)
    await t.phase(NO_WORKER)
    await t.post(f"approvals/{asked['id']}", answer="allow")
    await t.phase(UPGRADED)
    await t.ends(1, 2)


@case
async def unread_deny(t):
    asked = await wait_for_an_approval(t)
    await t.phase(NO_WORKER)
    await t.post(f"approvals/{asked['id']}", answer="deny", reason="Leave it.")
    await t.phase(UPGRADED)
    await t.ends(1)


@case
async def unread_reply(t):
    await wait_for_a_reply(t)
    await t.phase(NO_WORKER)
    await t.steer("reply", text=f"Also mark {t.id}.2")
    await t.phase(UPGRADED)
    await t.ends(1, 2)


@case
async def unread_correction(t):
    await think_about_step_two(t)
    await t.phase(NO_WORKER)
    await t.steer("correct", text=f"Also mark {t.id}.first")
    await t.phase(UPGRADED)
    await t.ends(1, "first", 2)


@case
async def unread_decision(t):
    await use_up_its_help(t)
    await t.phase(NO_WORKER)
    await t.signal("decision", {"decision": "REVISE_STEPS", "steps": [t.step(2)]})
    await t.phase(UPGRADED)
    await t.ends(1, 2)


@case
async def unread_pause(t):
    await think_about_step_two(t)
    await t.phase(NO_WORKER)
    await t.steer("pause")
    await t.phase(UPGRADED)
    await stay_paused_until_resumed(t)


@case
async def unread_resume(t):
    await pause_before_step_two(t)
    await t.phase(NO_WORKER)
    await t.steer("resume")
    await t.phase(UPGRADED)
    await t.ends(1, 2)


@case
async def unread_cancel(t):
    await think_about_step_two(t)
    await t.phase(NO_WORKER)
    await t.steer("cancel")
    await t.phase(UPGRADED)
    await t.ends(1, status="cancelled")


# Chats


async def new_chat(t):
    return f"conversations/{(await t.post('conversations'))['id']}/messages"


async def say(t, chat, number):
    await t.post(chat, id=f"{t.id}.{number}", text=f"Please mark {t.id}.{number}")


async def hear(t, chat, *numbers):
    async def replies():
        found = [message["text"] for message in await t.get(chat) if message["kind"] == "reply"]
        return len(found) >= len(numbers) and found

    heard = await t.until(replies, "the replies")
    assert heard == [f"Marked {number}." for number in numbers], f"the replies are {heard}"
    t.expect(*numbers)


@case
async def chat_in_mid_turn(t):
    t.trouble("1")
    await say(t, chat := await new_chat(t), 1)
    await t.meets_trouble()
    await t.phase(UPGRADED)
    await hear(t, chat, 1)
    await say(t, chat, 2)
    await hear(t, chat, 1, 2)


@case
async def chat_in_mid_call(t):
    with t.alpha.holding(f"{t.id}.1"):
        await say(t, chat := await new_chat(t), 1)
        await t.reaches(1)
        await t.phase(UPGRADED)
    await hear(t, chat, 1)


@case
async def unread_message(t):
    await say(t, chat := await new_chat(t), 1)
    await hear(t, chat, 1)
    await t.phase(NO_WORKER)
    await say(t, chat, 2)
    await t.phase(UPGRADED)
    await hear(t, chat, 1, 2)


@case
async def unread_first_message(t):
    await t.phase(NO_WORKER)
    await say(t, chat := await new_chat(t), 1)
    await t.phase(UPGRADED)
    await hear(t, chat, 1)


# What else a home holds


@case
async def schedule(t):
    made = await t.post("schedules", text=t.id, steps=[t.literal(1)], every="100d")
    await t.phase(UPGRADED)
    listed = await t.get("schedules")
    assert any(made.items() <= each.items() for each in listed), "the schedule has changed"
    assert f"schedule-{made['id']}" in await t.home.running(), "its workflow is not running"
    await t.ends(1, id=(await t.post(f"schedules/{made['id']}/run"))["id"])


@case
async def schedule_that_comes_due(t):
    await t.phase(NO_WORKER)
    await t.post("schedules", text=t.id, steps=[t.literal(1)], at="in 5s")
    await t.phase(UPGRADED)
    await t.reaches(1)
    t.expect(1)


@case
async def event_rule(t):
    await t.post("event-rules", text=t.id, steps=[t.literal(1)], source="beta", event="knocked")
    await t.phase(ALL_DOWN)
    t.beta.emit("knocked")
    await t.phase(UPGRADED)
    await t.reaches(1)
    t.expect(1)


@case
async def memory(t):
    fact = {"id": "dog", "kind": "fact", "text": "The dog is called Biscuit."}
    await t.post("memory/import", file="facts.jsonl", entries=[fact])
    await t.phase(UPGRADED)
    assert fact["text"] in [found["text"] for found in await t.get("memory/search?q=Biscuit")]
    t.expect()


@case
async def standing_rule(t):
    await t.order(t.step(1, "beta__blast"))
    await t.post(f"approvals/{(await t.approval())['id']}", answer="always")
    await t.ends(1)
    await t.phase(UPGRADED)
    await t.order(t.step(1, "beta__blast"), id=f"{t.id}-again")
    await t.ends(1, 1, id=f"{t.id}-again")


@case
async def ended_and_ordered_again(t):
    await t.order(1)
    before = await t.shows(status="done")
    await t.phase(UPGRADED)
    assert (await t.post("orders", **t.wording(1)))["repeated"]
    assert (await t.get(f"tasks/{t.id}"))["result"] == before["result"]
    await t.ends(1)


async def rewind_to_step_two(t, *steps):
    await t.order(*steps)
    await t.ends(1, 2, 3)
    await t.phase(UPGRADED)
    await t.until(lambda: is_online(t, "alpha"), "alpha to join again")
    await t.steer("rewind", step=2, undo=True)
    assert t.recorded("undo") == ["3", "2"], f"{t.recorded('undo')} were undone"
    await t.reaches(3, times=2)
    await t.ends(1, 2, 3, 2, 3)


async def is_online(t, name):
    return any(body["name"] == name and body["online"] for body in await t.get("bodies"))


@case
async def ended_and_rewound(t):
    await rewind_to_step_two(t, 1, 2, 3)


@case
async def ended_routine_rewound(t):
    await rewind_to_step_two(t, *map(t.literal, (1, 2, 3)))


@case
async def ended_and_reset(t):
    await t.order(1, 2)
    await t.ends(1, 2)
    await t.phase(UPGRADED)
    settings = t.home.cluster.settings
    reset = await asyncio.create_subprocess_exec(
        temporal_program(settings),
        *("workflow", "reset", "-w", f"task-{t.id}", "--type=FirstWorkflowTask", "--reason=again"),
        f"--address={settings.temporal_target}",
    )
    assert await reset.wait() == 0, "Temporal refused the reset"
    await t.reaches(2, times=2)
    await t.ends(1, 2, 1, 2)
