"""The account, its connection and its ledger, and the way from an id to its message."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated

from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientError
from imapclient.imapclient import _literal
from pydantic import Field

from bodies.mail.account import Account
from bodies.mail.imap import BROKEN, Link
from bodies.mail.ledger import Known, Ledger
from bodies.mail.summaries import Selected, Summary, select
from vagus import VagusError

MAX_READ_BYTES = 100_000_000
MAX_IDS = 1_000

Ids = Annotated[list[str], Field(min_length=1, max_length=MAX_IDS)]


@dataclass(frozen=True)
class Mailbox:
    account: Account
    link: Link
    ledger: Ledger

    def locate(self, client: IMAPClient, folder: str, ids: Iterable[str]) -> dict[str, Summary]:
        """Those that are in this folder, which is left open. A UID counts only with the
        UIDVALIDITY and the fingerprint that it had, so an id never reaches another message."""
        known = [self.ledger.known(id) for id in ids]
        try:
            opened = select(client, folder)
        except BROKEN:
            raise
        except IMAPClientError:
            if client.folder_exists(folder):
                raise
            return {}
        uids = [each.place.uid for each in known if each.place.folder == folder and each.place.uid]
        there = {each.place: each for each in opened.summaries(uids)}
        found: dict[str, Summary] = {}
        for each in known:
            summary = there.get(each.place)
            if summary and summary.fingerprint == each.fingerprint:
                found[each.id] = summary
            elif summary := _find_again(opened, each):
                found[each.id] = summary
                self.ledger.relocate([(each, summary.place)])
        return found

    def by_folder(self, ids: Iterable[str]) -> dict[str, list[str]]:
        folders: dict[str, list[str]] = {}
        for known in dict.fromkeys(map(self.ledger.known, ids)):
            folders.setdefault(known.place.folder, []).append(known.id)
        return folders

    def require(self, client: IMAPClient, ids: Iterable[str]) -> Iterator[tuple[str, Summary]]:
        for folder, theirs in self.by_folder(ids).items():
            found = self.locate(client, folder, theirs)
            if lost := [id for id in theirs if id not in found]:
                raise VagusError(f"{self.why_lost(client, folder, lost)} Search again.")
            yield from found.items()

    def one(self, client: IMAPClient, id: str) -> Summary:
        return next(self.require(client, [id]))[1]

    def download(self, client: IMAPClient, id: str) -> tuple[Summary, bytes]:
        summary = self.one(client, id)
        if summary.size > MAX_READ_BYTES:
            limit = MAX_READ_BYTES // 10**6
            raise VagusError(f"That message is over {limit} MB. Open it in a mail program.")
        uid = summary.place.uid
        if not (raw := client.fetch([uid], ["BODY.PEEK[]"]).get(uid, {}).get(b"BODY[]")):
            raise VagusError("That message is empty, or has just been removed. Search again.")
        return summary, raw

    def why_lost(self, client: IMAPClient, folder: str, ids: Sequence[str]) -> str:
        which = ", ".join(ids[:10]) + (f" and {len(ids) - 10} more" if len(ids) > 10 else "")
        if not client.folder_exists(folder):
            return f"The folder {folder}, which held {which}, was renamed or deleted."
        was = self.ledger.known(ids[0]).place
        if was.folder == folder and was.validity != select(client, folder).validity:
            return (
                f"The server has renumbered {folder} (its UIDVALIDITY changed), "
                f"and {which} cannot be found there for certain."
            )
        return f"No longer in {folder}, so moved or deleted elsewhere: {which}."


def search_text(text: str) -> bytes:
    """imapclient quotes only what has a space or a quote, and lets a line break through."""
    plain = "".join(each if each >= " " else " " for each in text).encode(errors="replace")
    is_atom = not any(special in plain for special in b"(){%*]\x7f")
    return plain if is_atom else bytes.__new__(_literal, plain)


def messages(count: int) -> str:
    return "1 message" if count == 1 else f"{count:,} messages"


def _find_again(opened: Selected, known: Known) -> Summary | None:
    by_id = ["HEADER", "Message-ID", search_text(known.message_id)]
    by_size = ["LARGER", max(known.size - 1, 0), "SMALLER", known.size + 1]
    uids = opened.client.search(by_id if known.message_id else by_size)
    if (known.place.folder, known.place.validity) == (opened.name, opened.validity):
        # One that was moved away and back has a new UID, unlike a twin that was always there.
        uids = [uid for uid in uids if uid >= known.place.horizon]
    same = [each for each in opened.summaries(uids) if each.fingerprint == known.fingerprint]
    return same[0] if len(same) == 1 else None
