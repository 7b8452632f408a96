"""What the owner picks, brought in as artifacts."""

import asyncio
import contextlib
import shutil
from datetime import timedelta
from pathlib import Path
from typing import Annotated, TypedDict

import httpx
from pydantic import Field

from bodies.google_photos.account import Json
from bodies.google_photos.google import Google, RefusedError, unreachable
from bodies.google_photos.picks import Pick, Picks
from vagus import Body, CallContext, VagusError
from vagus.sdk import one_line, plain_name

# So that every artifact's id is in the part of the result that the model sees.
BATCH = 25
MAX_PICKED = 2_000
PIECE_BYTES = 2**20
ENDED = "That picking session has ended. Start another with pick_photos."


class Started(TypedDict):
    session: str
    url: str


class Item(TypedDict):
    name: str
    taken: str
    artifact_id: str
    problem: str


class ItemError(VagusError):
    """One that is gone, or too big for the brain, must not keep the others out."""


class Importer:
    def __init__(self, body: Body, google: Google, picks: Picks, folder: Path) -> None:
        self._body, self._google, self._picks, self._folder = body, google, picks, folder
        body.tool(self.pick_photos, effect="write", group="photos", returns=Started)
        body.tool(
            self.import_picked,
            effect="read",
            outside=True,
            resumable=True,
            group="photos",
            exclusive="picked",
            timeout=timedelta(hours=6),
            returns=list[Item],
        )

    async def pick_photos(
        self, call: CallContext, most: Annotated[int, Field(ge=1, le=MAX_PICKED)] = MAX_PICKED
    ) -> str | Started:
        """Get a link where the owner picks photos and videos from Google Photos. That is the
        only way to their library: it cannot be searched."""
        pick = await self._picks.start(most)
        if call.scripted:
            return Started(session=pick.id, url=pick.link)
        return (
            f"Give the owner this link, which works once: {pick.link}\nWhen they have picked, call "
            f"import_picked. The event photos_picked tells when. The session is {pick.id}"
        )

    async def import_picked(
        self,
        call: CallContext,
        session: Annotated[str, Field(description="By default, the latest")] = "",
        start: Annotated[int, Field(ge=1, description="The first item's number")] = 1,
        wait_seconds: Annotated[int, Field(ge=0, le=1_800)] = 0,
    ) -> str | list[Item]:
        """Bring in what the owner picked in Google Photos, as artifacts, 25 at a time."""
        id = self._picks.get(session.strip()).id
        if self._picks.get(id).status == "waiting":
            await self._picks.look(id)
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._picks.settled(id), wait_seconds)
        pick = self._picks.get(id)
        if pick.status == "waiting":
            raise VagusError(
                f"Nothing is picked yet. The owner must pick and press Done: {pick.link}"
            )
        if pick.status == "ended":
            raise VagusError(ENDED)
        wanted = slice(start - 1, None if call.scripted else start - 1 + BATCH)
        if pick.status == "imported":
            lines, total = list(pick.lines.values())[wanted], len(pick.lines)
        else:
            lines, total = await self._import(pick, wanted)
        return list(map(_as_data, lines)) if call.scripted else _page(lines, start, total)

    async def _import(self, pick: Pick, wanted: slice) -> tuple[list[str], int]:
        """With the number of all that were picked."""
        items = await self._items(id := pick.id)
        lines = [await self._settle(id, items, number) for number in range(len(items))[wanted]]
        settled = self._picks.get(id).lines
        if all(item["id"] in settled for item in items):
            self._picks.keep(pick.but(lines={item["id"]: settled[item["id"]] for item in items}))
            await self._picks.close(id, "imported")
        return lines, len(items)

    async def _items(self, id: str) -> list[Json]:
        try:
            return await self._picks.items(id)
        except RefusedError as error:
            if error.code != 404:
                raise
            saved = list(self._picks.get(id).lines.values())[-BATCH:]
            before = ["The last to be brought in:", *saved] if saved else []
            raise VagusError("\n".join([ENDED, *before])) from None

    async def _settle(self, id: str, items: list[Json], number: int) -> str:
        """What to say of an item. Only what trying again cannot change is kept."""
        item = items[number]
        if known := self._picks.get(id).lines.get(item["id"]):
            return known
        file = item["mediaFile"]
        name = plain_name(file.get("filename", ""))
        line = f"{one_line(name, 60)}, taken {item.get('createTime', 'at an unknown time')}"
        video = file.get("mediaFileMetadata", {}).get("videoMetadata", {})
        if video.get("processingStatus") == "PROCESSING":
            return f"{line}: Google is still processing it. Call again later."
        if video.get("processingStatus") == "FAILED":
            line += ": Google could not process this video."
        else:
            self._folder.mkdir(parents=True, exist_ok=True)
            try:
                await self._fetch(id, items, number, self._folder / name)
                line += f": {await self._store(self._folder / name)}"
            except ItemError as error:
                return f"{line}: {error}"
            finally:
                shutil.rmtree(self._folder, ignore_errors=True)
        pick = self._picks.get(id)
        self._picks.keep(pick.but(lines=pick.lines | {item["id"]: line}))
        return line

    async def _fetch(self, id: str, items: list[Json], number: int, path: Path) -> None:
        try:
            await self._download(items[number], path)
        except ItemError:
            # Links last an hour, and a few videos can take longer.
            fresh = {each["id"]: each for each in await self._items(id)}
            items[:] = [fresh.get(each["id"], each) for each in items]
            await self._download(items[number], path)

    async def _store(self, path: Path) -> str:
        try:
            return await self._body.upload(path)
        except VagusError as error:
            raise ItemError(str(error)) from None

    async def _download(self, item: Json, path: Path) -> None:
        # Without either ending, Google sends a small still.
        url = item["mediaFile"]["baseUrl"] + ("=dv" if item.get("type") == "VIDEO" else "=d")
        try:
            answer = await self._google.send("GET", url, stream=True)
        except RefusedError as error:
            if error.code in (401, 429):
                raise
            raise ItemError(str(error)) from None
        try:
            with path.open("wb") as file:
                async for piece in answer.aiter_bytes(PIECE_BYTES):
                    await asyncio.to_thread(file.write, piece)
        except httpx.HTTPError as error:
            raise unreachable(error) from None
        finally:
            await answer.aclose()


def _as_data(line: str) -> Item:
    """Only the lines are kept."""
    name, _, rest = line.rpartition(", taken ")
    taken, _, end = rest.partition(": ")
    id = end if end.startswith("art_") else ""
    return Item(name=name, taken=taken, artifact_id=id, problem="" if id else end)


def _page(lines: list[str], start: int, total: int) -> str:
    if not lines:
        raise VagusError(f"The owner picked {total}, so there is no item {start}.")
    last = start + len(lines) - 1
    more = [f"For the rest, call again with start={last + 1}."] if last < total else []
    return "\n".join([f"Items {start} to {last} of {total}:", *lines, *more])
