"""Which of the inbox's messages are new."""

import logging
import time
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from bodies.mail.folders import INBOX
from bodies.mail.mailbox import Mailbox
from bodies.mail.summaries import BATCH, Selected, Summary, select
from vagus.sdk import Value

KEY = "the inbox"
# So many of the last messages are recognised after the server has renumbered them.
TAIL = 50
# The server's clock may be wrong.
SLACK_SECONDS = 86_400

log = logging.getLogger(__name__)


class Position(Value):
    validity: int
    next_uid: int
    since: float
    """The first connection. Mail from before it is no news, even if it is moved here later."""
    looked: float


class News:
    def __init__(self, mailbox: Mailbox) -> None:
        self._mailbox, self._ledger = mailbox, mailbox.ledger

    def look(self) -> tuple[list[Summary], Position, bool]:
        """New mail, the position to `keep` once it is reported, and whether there is more."""
        with self._mailbox.link.client() as client:
            now, inbox = time.time(), select(client, INBOX)
            position = self._position(inbox).but(looked=now)
            uids = inbox.uids_from(position.next_uid)
            found = inbox.summaries(uids[:BATCH], with_files=True)
        new = [
            each
            for each in found
            if each.arrived.timestamp() > position.since - SLACK_SECONDS
            if not self._ledger.is_old(each)
        ]
        after = position.but(next_uid=uids[:BATCH][-1] + 1) if uids else position
        return new, after, len(uids) > BATCH

    def keep(self, reported: list[Summary], position: Position) -> None:
        self._ledger.mark_old(each.fingerprint for each in reported)
        self._ledger.note(KEY, position.model_dump_json())

    def _position(self, inbox: Selected) -> Position:
        noted = self._ledger.noted(KEY)
        earlier = Position.model_validate_json(noted) if noted else None
        if earlier and earlier.validity == inbox.validity:
            return earlier
        uids = inbox.uids_from(1)
        tail, next_uid = inbox.summaries(uids[-TAIL:]), max(uids, default=0) + 1
        if earlier:
            log.warning(
                "The server has renumbered the inbox (its UIDVALIDITY changed). Old mail is not "
                "reported again, and old ids are looked up afresh."
            )
            # What follows the last message that we know has come meanwhile.
            known = [each.place.uid for each in tail if self._ledger.is_old(each)]
            later = [max(known) + 1] if known else _written_since(inbox, earlier.looked)
            next_uid = min(later, default=next_uid)
        since = earlier.since if earlier else time.time()
        position = Position(
            validity=inbox.validity, next_uid=next_uid, since=since, looked=time.time()
        )
        self.keep([each for each in tail if each.place.uid < next_uid], position)
        return position


def _written_since(inbox: Selected, moment: float) -> list[int]:
    """By the Date header too, since a restored mailbox may give all its mail a new arrival."""
    day = datetime.fromtimestamp(moment - SLACK_SECONDS, UTC).date()
    found = []
    for each in inbox.summaries(inbox.client.search(["SINCE", day, "SENTSINCE", day])):
        with suppress(ValueError, OverflowError):
            written = parsedate_to_datetime(each.headers.get("date", ""))
            if min(each.arrived.timestamp(), written.timestamp()) >= int(moment):
                found.append(each.place.uid)
    return found
