"""From the settings to a running body."""

from contextlib import closing

from bodies.mail import drafting, flagging, moving, reading, searching, sending, smtp
from bodies.mail.account import Account, account_of
from bodies.mail.folders import INBOX
from bodies.mail.imap import Link
from bodies.mail.ledger import Ledger
from bodies.mail.mailbox import Mailbox
from bodies.mail.summaries import select
from bodies.mail.watching import Watcher
from vagus import Body
from vagus.sdk import Start, digest, invoke, until_one_fails


async def verify(start: Start) -> str:
    account = account_of(start)
    await invoke(_sign_in_to_both, account)
    return account.owner.address


async def serve(start: Start) -> None:
    account = account_of(start)
    body = Body(start.name, url=start.url, token=start.token, home=start.home, pair_as="tools")
    ledger = Ledger(start.folder / f"mail-{digest(account.owner.address.lower())}.db")
    with closing(ledger), closing(Link(account)) as link:
        mailbox = Mailbox(account, link, ledger)
        for module in (searching, reading, drafting, sending, moving, flagging):
            module.add_tools(body, mailbox)
        watcher = Watcher(body, mailbox, start.status)

        async def serve_once_connected() -> None:
            # Its first act is to finish what a kill cut short, which needs the server.
            await watcher.connected.wait()
            await body.serve()

        await until_one_fails(watcher.watch(), serve_once_connected())


def _sign_in_to_both(account: Account) -> None:
    with closing(Link(account)) as link, link.client() as client:
        select(client, INBOX)
    with smtp.signed_in(account):
        pass
