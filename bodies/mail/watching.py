"""New mail as events. The body is online for as long as this reaches the server."""

import asyncio
from typing import NoReturn

from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientError

from bodies.mail.account import SettingsError
from bodies.mail.folders import INBOX
from bodies.mail.imap import BROKEN, connect, hang_up
from bodies.mail.listing import listed
from bodies.mail.mailbox import Mailbox
from bodies.mail.news import News
from vagus import Body, VagusError
from vagus.sdk import StatusFile, invoke

EVENT = "new_mail"
DESCRIPTION = (
    "A mail came into the inbox. Fields: id (for read, reply, move), from (an address, which "
    "anyone can forge), from_name, to, cc, subject, attachments (names), date, automatic (true "
    "for lists and auto-replies)."
)
POLL_SECONDS = 30.0
FIRST_RETRY_SECONDS = 1.0
LAST_RETRY_SECONDS = 60.0


class Watcher:
    def __init__(self, body: Body, mailbox: Mailbox, status: StatusFile) -> None:
        self._body, self._mailbox, self._status = body, mailbox, status
        self._news = News(mailbox)
        self._delay, self._is_working = 0.0, False
        self.connected = asyncio.Event()
        body.event(EVENT, DESCRIPTION)

    async def watch(self) -> NoReturn:
        """Raises only what other settings must mend."""
        while True:
            try:
                await self._stay()
            except SettingsError:
                raise
            except (VagusError, OSError, IMAPClientError) as error:
                # Servers drop connections as a habit. An outage is when a new one fails too.
                if not self._is_working:
                    server = self._mailbox.account.imap
                    told = error if isinstance(error, VagusError) else server.unreachable(error)
                    self._body.away()
                    self._status.failing(str(told))
            await asyncio.sleep(self._delay)
            self._delay = min(max(2 * self._delay, FIRST_RETRY_SECONDS), LAST_RETRY_SECONDS)

    async def _stay(self) -> NoReturn:
        """This connection only waits. The look is on the other, and after IDLE has begun, so that
        no mail can come unnoticed between the two."""
        self._is_working = False
        bell: IMAPClient = await invoke(connect, self._mailbox.account)
        try:
            await invoke(bell.select_folder, INBOX, readonly=True)
            while True:
                can_idle = await invoke(_begin_idle, bell)
                await self._report()
                if can_idle:
                    await invoke(bell.idle_check, POLL_SECONDS)
                    await invoke(bell.idle_done)
                else:
                    await asyncio.sleep(POLL_SECONDS)
                self._delay = 0
        finally:
            hang_up(bell)

    async def _report(self) -> None:
        has_more = True
        while has_more:
            new, position, has_more = await invoke(self._news.look)
            if not self._is_working:
                self._is_working = True
                self._status.working(self._mailbox.account.owner.address)
                self._body.back()
                self.connected.set()
            for id, summary in zip(await invoke(self._mailbox.ledger.ids, new), new, strict=True):
                # After a kill here it is emitted again, and the brain drops the repeat by its id.
                await self._body.emit(EVENT, listed(id, summary), id=f"mail-{summary.fingerprint}")
            await invoke(self._news.keep, new, position)


def _begin_idle(client: IMAPClient) -> bool:
    try:
        client.idle()
    except BROKEN:
        raise
    except IMAPClientError:
        return False
    return True
