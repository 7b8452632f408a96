"""Picker sessions: started, polled as Google asks, and remembered across restarts."""

import asyncio
import logging
import time
from typing import Literal, NoReturn
from urllib.parse import quote

from bodies.google_photos.account import Json
from bodies.google_photos.google import Google, RefusedError
from vagus import Body, VagusError
from vagus.sdk import Saved, Value, digest

EVENT = "photos_picked"
KEPT_SECONDS = 7 * 86_400
# For when Google names no interval, or cannot be asked.
POLL_SECONDS = 10.0

log = logging.getLogger(__name__)


class Pick(Value):
    id: str
    link: str
    started: float
    status: Literal["waiting", "picked", "imported", "ended"] = "waiting"
    lines: dict[str, str] = {}
    """What the model was told of each item that is settled, by the item's id."""


class AllPicks(Value):
    picks: dict[str, Pick] = {}


class Picks:
    def __init__(self, body: Body, google: Google, saved: Saved[AllPicks]) -> None:
        self._body, self._google, self._saved = body, google, saved
        self._picks = dict(saved.read().picks)
        self._to_poll: asyncio.Queue[tuple[str, float]] = asyncio.Queue()
        self._changed = asyncio.Event()
        body.event(EVENT, "The owner has finished picking in Google Photos. Field: session.")

    def get(self, id: str) -> Pick:
        """With no id, the latest."""
        if pick := self._picks.get(id or next(reversed(self._picks), "")):
            return pick
        raise VagusError("There is no such picking session. Start one with pick_photos.")

    def keep(self, pick: Pick) -> Pick:
        self._picks[pick.id] = pick
        oldest = time.time() - KEPT_SECONDS
        self._picks = {id: p for id, p in self._picks.items() if p.started > oldest or p is pick}
        self._saved.write(AllPicks(picks=self._picks))
        self._changed.set()
        self._changed = asyncio.Event()
        return pick

    async def start(self, most: int) -> Pick:
        wanted = {"pickingConfig": {"maxItemCount": str(most)}}
        session = await self._google.json("POST", f"{self._google.picker}/v1/sessions", json=wanted)
        pick = self.keep(Pick(id=session["id"], link=session["pickerUri"], started=time.time()))
        self._to_poll.put_nowait((pick.id, _seconds(session, "pollInterval")))
        return pick

    async def settled(self, id: str) -> None:
        while self.get(id).status == "waiting":
            await self._changed.wait()

    async def look(self, id: str) -> Json:
        """Ask Google whether the owner has picked."""
        try:
            session = await self._google.json("GET", self._url(id))
        except RefusedError as error:
            if error.code != 404:
                raise
            session = {}
        if self.get(id).status == "waiting":
            if session.get("mediaItemsSet"):
                # First, and under one id, so that a crash neither loses nor repeats it.
                await self._body.emit(EVENT, {"session": id}, id=f"picked-{digest(id)}")
                if (pick := self.get(id)).status == "waiting":
                    self.keep(pick.but(status="picked"))
            elif not session or _seconds(session, "timeoutIn") <= 0:
                await self.close(id, "ended")
        return session

    async def items(self, id: str) -> list[Json]:
        """With links that last an hour."""
        url = f"{self._google.picker}/v1/mediaItems"
        return [i async for i in self._google.pages(url, "mediaItems", sessionId=id, pageSize=100)]

    async def close(self, id: str, status: Literal["imported", "ended"]) -> None:
        self.keep(self.get(id).but(status=status))
        try:
            await self._google.send("DELETE", self._url(id))
        except VagusError as error:
            log.debug("A picking session is left to expire: %s", error)

    async def keep_polling(self) -> NoReturn:
        async with asyncio.TaskGroup() as polls:
            for pick in self._picks.values():
                polls.create_task(self._poll(pick.id, 0))
            while True:
                polls.create_task(self._poll(*await self._to_poll.get()))

    async def _poll(self, id: str, interval: float) -> None:
        told = ""
        while True:
            await asyncio.sleep(interval)
            pick = self._picks.get(id)
            if not pick or pick.status != "waiting" or pick.started < time.time() - KEPT_SECONDS:
                return
            try:
                interval = _seconds(await self.look(id), "pollInterval")
            except VagusError as error:
                interval = min(max(interval * 2, POLL_SECONDS), 600)
                if told != (told := str(error)):
                    log.warning("%s", error)

    def _url(self, id: str) -> str:
        return f"{self._google.picker}/v1/sessions/{quote(id, safe='')}"


def _seconds(session: Json, field: str) -> float:
    return float(str(session.get("pollingConfig", {}).get(field, POLL_SECONDS)).removesuffix("s"))
