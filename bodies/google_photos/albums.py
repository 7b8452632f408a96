"""Albums. Google shows an app only those that it has made."""

from typing import Annotated, TypedDict

from pydantic import Field, StringConstraints

from bodies.google_photos.account import Json
from bodies.google_photos.google import Google
from vagus import Body, CallContext
from vagus.sdk import one_line

# Google asks for one write at a time to each library.
LIBRARY = "library"
MAX_LISTED = 25

Title = Annotated[str, StringConstraints(strip_whitespace=True, max_length=500)]


class Album(TypedDict):
    title: str
    items: int
    url: str


def add_tools(body: Body, google: Google) -> None:
    @body.tool(effect="read", group="photos", returns=list[Album])
    async def list_albums(
        call: CallContext,
        title: Annotated[Title, Field(description="Part of a title")] = "",
    ) -> str | list[Album]:
        """List the Google Photos albums that Vagus has made. The owner's others cannot be seen."""
        found = [a for a in await _albums(google) if _plain(title) in _plain(a.get("title", ""))]
        if call.scripted:
            return [_as_data(album) for album in found]
        lines = [describe(album) for album in found[:MAX_LISTED]]
        if len(found) > MAX_LISTED:
            lines.append(f"… and {len(found) - MAX_LISTED:,} more. Give part of a title.")
        return "\n".join(lines) or "Vagus has made no such album. Google hides all others from it."

    @body.tool(effect="write", sends=True, group="photos", exclusive=LIBRARY, returns=Album)
    async def make_album(
        title: Annotated[Title, Field(min_length=1)], call: CallContext
    ) -> str | Album:
        """Make a private album in Google Photos, unless Vagus has made one of that title."""
        album, is_new = await find_or_make(google, title)
        if call.scripted:
            return _as_data(album)
        return f"{'Made' if is_new else 'There is already'} the album {describe(album)}"


async def find_or_make(google: Google, title: str) -> tuple[Json, bool]:
    for album in await _albums(google):
        if _plain(album.get("title", "")) == _plain(title):
            return album, False
    url, wanted = f"{google.library}/v1/albums", {"album": {"title": title}}
    return await google.json("POST", url, json=wanted, repeatable=False), True


def describe(album: Json) -> str:
    title, count = one_line(album.get("title", ""), 100), album.get("mediaItemsCount", 0)
    return f"{title} (items: {count}) {album['productUrl']}"


def _as_data(album: Json) -> Album:
    items = int(album.get("mediaItemsCount", 0))
    return Album(title=album.get("title", ""), items=items, url=album["productUrl"])


async def _albums(google: Google) -> list[Json]:
    url = f"{google.library}/v1/albums"
    return [album async for album in google.pages(url, "albums", pageSize=50)]


def _plain(title: str) -> str:
    return " ".join(title.casefold().split())
