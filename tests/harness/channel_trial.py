"""A chat on Synapse while the Matrix body and the brain are killed, judged by the room's events."""

import asyncio
import random
import re
import sys
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, closing
from pathlib import Path

from tests.harness.cluster import Cluster, Embedded, running
from tests.harness.matrix_app import ENCRYPTION, App, app_of
from tests.harness.processes import Process
from tests.harness.scripted_model import Request, ScriptedModel
from tests.harness.synapse import PASSWORD, Event, Person, shown, synapse
from vagus.core.base import Value

PATIENCE_SECONDS = 240
AHEAD = 3
"""How many messages the person writes before the first of them is answered."""
CHUNK_SECONDS = 0.04
# The command, but with its drafts edited every 0.1 s, so that a reply need not take seconds.
BODY = """
from bodies.matrix.transport import Matrix
from vagus.cli.main import main
Matrix.edit_seconds = 0.1
main()
"""


class Outcome(Value):
    messages: int
    kills: dict[str, int]
    lost: list[int]
    doubled: list[int]
    """Answered twice, or given to the model twice."""
    strays: list[str]
    """Anything else of the bot's: a draft that was left, a complaint, what cannot be decrypted."""
    streamed: int
    """Replies that began as a draft and were edited."""
    edits: int
    seconds: float

    @property
    def is_clean(self) -> bool:
        return not (self.lost or self.doubled or self.strays)


def reply_to(number: int) -> str:
    return f"Reply {number}, which comes a few letters at a time, and ends here."


def judge(events: list[Event], messages: int) -> tuple[list[int], list[int], list[str]]:
    """The lost, the doubled and the strays, among the bot's decrypted events."""
    texts = Counter(shown(events).values())
    counts = {number: texts.pop(reply_to(number), 0) for number in range(messages)}
    sealed = [event["event_id"] for event in events if event["type"] == "m.room.encrypted"]
    return (
        [number for number, count in counts.items() if count == 0],
        [number for number, count in counts.items() if count > 1],
        [*texts.elements(), *sealed],
    )


class Script:
    def __init__(self) -> None:
        self.heard_twice: set[int] = set()

    def __call__(self, request: Request) -> str:
        if request.occasion != "start_task":
            return "I have nothing to add."
        said = " ".join(str(m["content"]) for m in request.messages if m["role"] == "user")
        numbers = [int(number) for number in re.findall(r"Message (\d+)\.", said)]
        self.heard_twice |= {number for number, count in Counter(numbers).items() if count > 1}
        return reply_to(numbers[-1])


class Trial:
    def __init__(self, cluster: Cluster, body: Process, bot: Person, owner: Person, app: App):
        self.cluster, self.body, self.bot, self.owner, self.app = cluster, body, bot, owner, app
        self.room, self.sent, self.answered = "", 0, 0
        self.events: list[Event] = []
        self.kills: Counter[str] = Counter()

    async def look(self) -> None:
        held = await asyncio.to_thread(self.owner.events, self.room, self.bot.id, self._after)
        self.events += await self.app.read(self.room, held)
        self.answered = self.sent - len(judge(self.events, self.sent)[0])

    @property
    def _after(self) -> str | None:
        return self.events[-1]["event_id"] if self.events else None

    async def until(self, condition: Callable[[], object]) -> bool:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            if time.monotonic() > deadline or self.body.has_quit:
                return False
            await asyncio.sleep(0.1)
            await self.look()
        return True

    async def run(self, messages: int, kills: int, chance: random.Random) -> None:
        victims = (["body", "brain", "both"] * kills)[:kills]
        chance.shuffle(victims)
        # Each kill follows a reply, so it meets processes that have come back and are at work.
        marks = [1 + at * (messages - AHEAD) // kills for at in range(kills)]
        while self.answered < messages:
            while self.sent < min(messages, self.answered + AHEAD):
                await self.app.say(self.room, f"Message {self.sent}.")
                self.sent += 1
            if marks and self.answered >= marks[0]:
                del marks[0]
                await asyncio.sleep(chance.uniform(0, 0.7))
                await self._kill(victims.pop())
                await self.look()
            if self.answered < self.sent and not await self._next_reply():
                return

    def _next_reply(self) -> Awaitable[bool]:
        before = self.answered
        return self.until(lambda: self.answered > before)

    async def _kill(self, victim: str) -> None:
        if victim != "brain":
            self.body.kill()
        if victim != "body":
            await self.until(lambda: self.cluster.crash("brain"))
        if victim != "brain":
            self.body.start()
        self.kills[victim] += 1

    async def settle(self, number: int) -> None:
        """One more message, after a last restart: whatever would come twice comes before it."""
        self.body.kill()
        self.body.start()
        await self.app.say(self.room, f"Message {number}.")
        await self.until(lambda: reply_to(number) in shown(self.events).values())


async def run_trial(
    folder: Path, messages: int, kills: int, encrypted: bool, seed: int = 1
) -> Outcome:
    script = Script()
    async with AsyncExitStack() as stack:
        model = stack.enter_context(closing(ScriptedModel(script, keep_requests=False)))
        model.after_chunk = lambda: time.sleep(CHUNK_SECONDS)
        server = stack.enter_context(synapse(folder))
        bot, owner = server.register("bot"), server.register("owner")
        cluster = await stack.enter_async_context(running(lambda: Embedded(folder, model.url)))
        options = ["--api-url", server.url, "--user", bot.id, "--owner", owner.id]
        command = [sys.executable, "-P", "-c", BODY, "body", "matrix", *options]
        body = Process(command, cluster.env | {"MATRIX_PASSWORD": PASSWORD}, folder / "body.log")
        body.start()
        stack.callback(body.kill)
        app = await stack.enter_async_context(app_of(owner, server.url, folder))
        trial = Trial(cluster, body, bot, owner, app)
        trial.room = owner.room_with(bot.id, initial_state=[ENCRYPTION] if encrypted else [])
        assert await trial.until(lambda: bot.id in owner.members(trial.room)), body.log.read_text()
        began = time.monotonic()
        await trial.run(messages, kills, random.Random(seed))
        await trial.settle(messages)
        events = await app.events(trial.room, bot.id)
    lost, doubled, strays = judge(events, messages + 1)
    edits = [e["content"]["m.relates_to"] for e in events if "m.new_content" in e["content"]]
    edited = {edit["event_id"] for edit in edits}
    return Outcome(
        messages=messages,
        kills=dict(trial.kills),
        lost=lost,
        doubled=sorted({*doubled, *script.heard_twice}),
        strays=strays,
        streamed=sum(id in edited and t != reply_to(messages) for id, t in shown(events).items()),
        edits=len(edits),
        seconds=round(time.monotonic() - began),
    )
