import asyncio

import pytest

from vagus import Body, VagusError


async def test_words_orders_and_answers_return_what_the_brain_acknowledged(stage, body):
    link = await stage.join(body)
    saying = asyncio.create_task(body.say("你好 \ud83d", chat="hall"))
    said = await link.receive()
    assert (said.text, said.chat) == ("你好 \ufffd", "hall")
    await link.send("ack", id=said.id)
    await saying

    ordering = body.order("Cook", steps=["Boil", {"tool": "kitchen__stir"}], player="Alex")
    from_another_loop = asyncio.create_task(asyncio.to_thread(asyncio.run, ordering))
    placed = await link.receive()
    assert (placed.order.body, placed.order.steps[1].tool) == ("kitchen", "kitchen__stir")
    await link.send("ack", id=placed.id, task="t2")
    assert await from_another_loop == "t2"

    answering = asyncio.create_task(body.answer("call-1", "deny", "Too late"))
    relayed = await link.receive()
    assert (relayed.answer.call, relayed.answer.answer) == ("call-1", "deny")
    await link.send("ack", id=relayed.id, error="Only an owner's body relays approvals.")
    with pytest.raises(VagusError, match="Only an owner"):
        await answering


async def test_a_message_is_sent_again_until_it_is_acknowledged(stage, body):
    saying = asyncio.create_task(body.say("m1"))
    link = await stage.join(body)
    said = await link.receive()
    await link.socket.close()
    assert await (await stage.brain.joined()).receive() == said
    link = await stage.restart(body)
    with pytest.raises(VagusError, match="kept for its next start"):
        await saying
    assert await link.receive() == said
    await link.send("ack", id=said.id)
    await link.assert_quiet()
    await (await stage.restart(body)).assert_quiet()


async def test_an_empty_message_or_a_refused_body_raises_at_once(stage):
    body = Body("kitchen", **stage.pairing | {"token": "wrong"})
    with pytest.raises(VagusError, match="empty"):
        await body.say("  ")
    stage.serve(body)
    with pytest.raises(VagusError, match="refused"):
        await body.say("hello")


async def test_messages_are_handled_in_order_once_and_acknowledged_after(stage, body):
    heard, go = [], asyncio.Event()

    @body.on_message
    async def hear(message):
        if message.text == "one":
            await go.wait()
        heard.append(message.text)

    link = await stage.join(body)
    for text in ("one", "two", "one"):
        await link.send("message", id=text, text=text)
    await link.assert_quiet()
    go.set()
    assert [(await link.receive()).id for _ in range(2)] == ["one", "two"]
    link = await stage.restart(body)
    await link.send("message", id="one", text="one")
    assert (await link.receive()).id == "one"
    assert heard == ["one", "two"]


async def test_a_message_whose_handler_fails_is_not_acknowledged(stage, body):
    outcomes = [None, None, OSError("the speaker is busy")]

    @body.on_message
    def hear(message):
        if error := outcomes.pop():
            raise error

    link = await stage.join(body)
    await link.send("message", id="a", text="first")
    await link.send("message", id="b", text="second")
    assert (await link.receive()).id == "b"
    await link.send("message", id="a", text="first")
    assert (await link.receive()).id == "a"
    assert not outcomes


async def test_a_handler_may_reply(stage, body):
    @body.on_message
    async def hear(message):
        await body.say("thanks")

    link = await stage.join(body)
    await link.send("message", id="a", text="done")
    await link.send("ack", id=(await link.receive()).id)
    assert (await link.receive()).id == "a"
