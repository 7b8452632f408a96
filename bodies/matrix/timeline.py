"""All that has happened in a room since the last sync, of which a sync holds only the end."""

from collections.abc import AsyncIterator, Callable

from nio import Api

from bodies.matrix.events import ENCRYPTED, MEMBER, MESSAGE, REACTION, STICKER, Event
from bodies.matrix.homeserver import NO_TOKEN, Json
from bodies.matrix.session import Session

PAGE = 100
_WANTED = {"types": [MESSAGE, ENCRYPTED, REACTION, STICKER, MEMBER]}


async def new_events(
    session: Session,
    room: str,
    timeline: Json,
    since: str,
    is_history: Callable[[Event, bool], bool],
) -> list[Event]:
    """Messages and others' comings and goings, oldest first. In a room that the bot has just
    joined, they go back to its invitation.

    `is_history` is also told whether the event came before that joining.
    """
    found: list[Event] = []
    before_joining = False

    async def backwards() -> AsyncIterator[Json]:
        for raw in reversed(timeline.get("events", ())):
            yield raw
        token = timeline.get("prev_batch")
        while token and (before_joining or timeline.get("limited")):
            end = None if before_joining else since
            request = Api.room_messages(NO_TOKEN, room, token, end, "b", PAGE, _WANTED)
            page = await session.server.ask(request)
            for raw in page["chunk"]:
                yield raw
            token = page.get("end") if page.get("end") != token else None

    async for raw in backwards():
        event = Event.model_validate(raw)
        if is_history(event, before_joining):
            break
        if event.state_key is None or (event.membership and event.state_key != session.user):
            found.append(event)
        elif event.membership:
            was = event.earlier_membership
            if event.membership != "join" or was not in ("invite", "join"):
                break
            before_joining = before_joining or was == "invite"
    return found[::-1]
