"""Finding messages. The server does the search."""

from dataclasses import dataclass
from datetime import date
from typing import Annotated

from imapclient import IMAPClient
from pydantic import Field

from bodies.mail.folders import INBOX, Folder, Folders
from bodies.mail.listing import Listed, line, listed
from bodies.mail.mailbox import Mailbox, messages
from bodies.mail.query import Criteria, matching
from bodies.mail.summaries import Selected, Summary, batches, select
from vagus import Body, CallContext, VagusError
from vagus.sdk import weight

PAGE = 20
MAX_FOUND = 5_000
FOOTER_ROOM = 200

Words = Annotated[str, Field(max_length=500)]


def add_tools(body: Body, mailbox: Mailbox) -> None:
    body.tool(Searching(mailbox).search, effect="read", outside=True, returns=list[Listed])


@dataclass(frozen=True)
class Searching:
    mailbox: Mailbox

    def search(
        self,
        call: CallContext,
        words: Words = "",
        sender: Words = "",
        to: Words = "",
        subject: Words = "",
        since: date | None = None,
        before: date | None = None,
        unread: bool | None = None,
        starred: bool | None = None,
        folder: str = INBOX,
        limit: Annotated[int, Field(ge=1, le=MAX_FOUND)] | None = None,
        offset: Annotated[int, Field(ge=0)] = 0,
    ) -> str | list[Listed]:
        """List mail, newest first, and the folders. All words and "phrases" must occur.
        folder="all" is everywhere but trash and junk."""
        criteria: Criteria = ["UNDELETED"]
        for key, text in (("TEXT", words), ("FROM", sender), ("TO", to), ("SUBJECT", subject)):
            criteria += matching(text, key)
        for key, day in (("SINCE", since), ("BEFORE", before)):
            if day:
                criteria += [key, day]
        if unread is not None:
            criteria.append("UNSEEN" if unread else "SEEN")
        if starred is not None:
            criteria.append("FLAGGED" if starred else "UNFLAGGED")
        count = limit or (MAX_FOUND if call.scripted else PAGE)
        with self.mailbox.link.client() as client:
            folders = Folders(client)
            where = _searched(folders, folder or INBOX)
            matches = {
                each.name: _newest_first(select(client, each.name), criteria) for each in where
            }
            total = sum(map(len, matches.values()))
            if call.scripted and not limit and total - offset > MAX_FOUND:
                raise VagusError(f"{messages(total)} match. Narrow it, or pass limit and offset.")
            page = _page(client, matches, offset, count)
        found = list(zip(self.mailbox.ledger.ids(page), page, strict=True))
        if call.scripted:
            return [listed(*each) for each in found]
        owner, place = self.mailbox.account.owner.address, where[0] if len(where) == 1 else "all"
        lines = [f"{owner}, {place}: {messages(total)} found."]
        footer = [] if offset else [f"Folders: {folders}"]
        left = (call.room or 10**9) - weight("".join(lines + footer)) - FOOTER_ROOM
        for id, summary in found:
            text = line(id, summary, owner, with_folder=len(where) > 1)
            if (left := left - weight(text) - 1) < 0 and len(lines) > 1:
                break
            lines.append(text)
        if (shown := offset + len(lines) - 1) < total:
            lines.append(f"{total - shown:,} more: pass offset={shown}.")
        return "\n".join(lines + footer)


def _searched(folders: Folders, name: str) -> list[Folder]:
    if name.lower() not in ("all", "*"):
        return [folders.named(name)]
    # Where a folder holds everything, as on Gmail, the others would only repeat it.
    whole = [each for each in folders.all if each.role == "all"]
    return whole[:1] or [each for each in folders.all if each.role not in ("trash", "junk")]


def _newest_first(opened: Selected, criteria: Criteria) -> list[int]:
    """By arrival. UIDs tell only when a message came into this folder."""
    client = opened.client
    if client.has_capability("SORT"):
        try:
            return list(client.sort("ARRIVAL", criteria))[::-1]
        except AttributeError:
            # iCloud leaves out the list where it would be empty, which imapclient does not expect.
            return []
    is_ascii = all(each.isascii() for each in criteria if isinstance(each, bytes))
    uids = sorted(client.search(criteria, None if is_ascii else "UTF-8"), reverse=True)
    # Asking for every date in a huge folder would take minutes.
    last, rest = uids[:MAX_FOUND], uids[MAX_FOUND:]
    arrivals = {
        uid: data[b"INTERNALDATE"].timestamp()
        for batch in batches(last, 1_000)
        for uid, data in client.fetch(batch, ["INTERNALDATE"]).items()
        if data.get(b"INTERNALDATE")
    }
    return sorted(last, key=lambda uid: -arrivals.get(uid, 0)) + rest


def _page(
    client: IMAPClient, matches: dict[str, list[int]], offset: int, count: int
) -> list[Summary]:
    if len(matches) == 1:
        [(folder, uids)] = matches.items()
        return select(client, folder).summaries(uids[offset : offset + count], with_files=True)
    merged = [
        summary
        for folder, uids in matches.items()
        if uids
        for summary in select(client, folder).summaries(uids[: offset + count], with_files=True)
    ]
    return sorted(merged, key=lambda each: each.arrived, reverse=True)[offset : offset + count]
