"""A chat with tools, pictures, a memory from another conversation, and a task that it starts."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice
from typing import Annotated

from pydantic import WithJsonSchema

from benchmarks.cache.owner import Owner, aside, expect, if_offered, picture
from tests.harness.scripted_model import Answer, Call, Request, call
from tests.stand_ins import Exchange, StandIn
from vagus import Attachment

TURNS = 30
FACT = "The spare key lies under the blue flowerpot."
GOAL = "Switch on the porch light"
ROOMS = ("kitchen", "study", "attic", "cellar", "hall")
# In a call's arguments, it stands for the id of the picture that was last mentioned.
LATEST = "the latest picture"
_ARTIFACT = re.compile(r'"artifact_id": ?"([^"]+)"')
_LOOK = call("load_artifact", artifact_id=LATEST)


@dataclass(frozen=True)
class Turn:
    words: str
    reply: str
    rounds: Sequence[Sequence[Call]] = ()
    """The calls before the reply. Those of one round are made at once."""
    has_picture: bool = False


def turns() -> Iterator[Turn]:
    for lap in count():
        room, other = ROOMS[lap % len(ROOMS)], ROOMS[(lap + 1) % len(ROOMS)]
        warmth = [call("house__temperature", room=name) for name in (room, other)]
        yield Turn(f"How warm is the {room}?", f"The {room} is at 19 degrees.", [warmth[:1]])
        yield Turn("What is in this photo?", "A green wall.", [[_LOOK]], has_picture=True)
        yield Turn("Where did I leave the spare key?", "Under the flowerpot.")
        if lap == 0:
            yield Turn(
                "See to the porch light.", "It has started.", [[call("start_task", goal=GOAL)]]
            )
        elif lap % 2:
            yield Turn("Who is at the door?", "Nobody.", [[call("house__door_camera")], [_LOOK]])
        else:
            fact = f"The {room} was painted in {2020 + lap}."
            yield Turn(f"Remember this: {fact}", "I will.", [[call("remember", fact=fact)]])
        yield Turn(f"Is the {room} warmer than the {other}?", "They are alike.", [warmth])
        yield Turn(f"Tell me about keeping a {room} dry.", "Air it every morning. " * 25)


class Script:
    def __init__(self) -> None:
        self._rounds: deque[Sequence[Call]] = deque()
        self._reply = ""

    def begin(self, turn: Turn) -> None:
        self._rounds, self._reply = deque(turn.rounds), turn.reply

    def __call__(self, request: Request) -> Answer:
        if request.occasion == "step_done":
            if request.results:
                return call("step_done", result="The porch light is on.")
            return call("house__switch", light="porch", on=True)
        if request.occasion != "start_task":
            return aside(request)
        if not self._rounds:
            return self._reply
        first = self._rounds[0][0]
        if (instead := if_offered(request, first)) is not first:
            return instead
        calls = self._rounds.popleft()
        if first is _LOOK:
            return call(first.tool, artifact_id=_ARTIFACT.findall(request.text)[-1])
        return calls


async def run_chat(owner: Owner, provider: StandIn, length: int = TURNS) -> list[Exchange]:
    """Every request from the chat's first on."""
    lights: list[str] = []

    def temperature(room: str) -> str:
        """Read a room's thermometer."""
        return f"It is 19 degrees in the {room}, with a humidity of 48%."

    def door_camera() -> Attachment:
        """Take a picture at the front door."""
        return Attachment("door.png", picture(len(provider.exchanges)))

    def switch(light: str, on: bool) -> str:
        """Switch a light on or off."""
        lights.append(light)
        return f"The {light} light is {'on' if on else 'off'}."

    # An array with no `items`, as some MCP servers declare one. To offer it is enough.
    def dim(rooms: Annotated[list[str], WithJsonSchema({"type": "array"})]) -> None:
        """Dim the lights in some rooms."""

    provider.script = script = Script()

    async def take(conversation: str, turn: Turn, shade: int = 0) -> None:
        script.begin(turn)
        files = [await owner.upload("wall.png", picture(shade))] if turn.has_picture else []
        reply = await owner.say(conversation, turn.words, files)
        expect(reply == turn.reply.strip(), f"{turn.reply!r} for {turn.words!r}, not {reply!r}")

    async with owner.body("house", reads=[temperature, door_camera], writes=[switch, dim]):
        earlier = Turn(f"Remember this: {FACT}", "I will.", [[call("remember", fact=FACT)]])
        await take((await owner.post("conversations"))["id"], earlier)
        start, conversation = len(provider.exchanges), (await owner.post("conversations"))["id"]
        for number, turn in enumerate(islice(turns(), length)):
            await take(conversation, turn, number)
        await owner.finished(GOAL)
    exchanges = provider.exchanges[start:]
    asked = [each.request for each in exchanges if each.request.occasion == "start_task"]
    has_seen = any("data:image/" in str(request.messages) for request in asked)
    expect(has_seen == provider.models[asked[0].body["model"]].vision, "pictures if it sees")
    expect(any(FACT in request.text for request in asked), "the other chat's fact to be recalled")
    expect(lights == ["porch"], f"the task to switch on one light, not {lights}")
    return exchanges
