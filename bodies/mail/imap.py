"""Signing in over IMAP, and the one connection that the tools take turns on."""

import imaplib
import logging
import re
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientAbortError, IMAPClientError, LoginError

from bodies.mail.account import TIMEOUT_SECONDS, Account, UnreachableError
from vagus import VagusError
from vagus.sdk import one_line

BROKEN = (OSError, IMAPClientAbortError)
# RFC 5530's codes, and the words of servers that have none.
_NOT_THE_PASSWORD = re.compile(
    r"\[(UNAVAILABLE|LIMIT|INUSE|SERVERBUG|OVERQUOTA)\]|too many|try again later|temporar|exceeded",
    re.IGNORECASE,
)

# Its debug log holds whole messages.
logging.getLogger("imapclient").setLevel(logging.WARNING)
# One line lists all UIDs of a folder, or all parts of a message. Over 1 MB, imaplib gives up on it.
imaplib._MAXLINE = 200_000_000  # type: ignore[attr-defined]


def connect(account: Account) -> IMAPClient:
    server, tls = account.imap, account.tls(account.imap)
    try:
        client = IMAPClient(
            server.host,
            server.port,
            ssl=not server.starttls,
            ssl_context=tls,
            timeout=TIMEOUT_SECONDS,
        )
    except (OSError, IMAPClientError) as error:
        raise server.unreachable(error) from None
    client.normalise_times = False
    try:
        if server.starttls and client.has_capability("STARTTLS"):
            client.starttls(tls)
        elif server.starttls and not server.may_be_plain:
            raise server.without_tls()
        _sign_in(client, account)
    except (OSError, IMAPClientError, VagusError) as error:
        hang_up(client)
        raise error if isinstance(error, VagusError) else server.unreachable(error) from None
    return client


def _sign_in(client: IMAPClient, account: Account) -> None:
    # LOGIN cannot carry every character.
    sign_in = client.plain_login if client.has_capability("AUTH=PLAIN") else client.login
    try:
        sign_in(account.user, account.password)
    except UnicodeError:
        raise account.refused(account.imap, "it takes only ASCII") from None
    except LoginError as error:
        if isinstance(error.__context__, IMAPClientAbortError):
            raise
        if _NOT_THE_PASSWORD.search(answer := str(error).replace(account.password, "…")):
            said = f"{account.imap} lets nobody in just now ({one_line(answer)}). Wait a while."
            raise UnreachableError(said) from None
        raise account.refused(account.imap, answer) from None
    if client.has_capability("ID"):
        # NetEase opens no folder for a client that has not given a name.
        with suppress(IMAPClientError):
            client.id_({"name": "Vagus"})


def hang_up(client: IMAPClient) -> None:
    """Safe while another thread waits on it. IMAP's CLOSE would expunge, so it is never sent."""
    with suppress(OSError):
        client.socket().shutdown(socket.SHUT_RDWR)
    with suppress(OSError, ValueError):
        client.shutdown()


class Link:
    def __init__(self, account: Account) -> None:
        self._account = account
        self._lock = threading.Lock()
        self._client: IMAPClient | None = None

    @contextmanager
    def client(self) -> Iterator[IMAPClient]:
        with self._lock:
            client = self._client = self._living() or connect(self._account)
            try:
                yield client
            except BROKEN as error:
                self.close()
                raise self._account.imap.unreachable(error) from None
            except IMAPClientError as error:
                raise VagusError(f"The mail server refused: {one_line(str(error))}") from None

    def close(self) -> None:
        client, self._client = self._client, None
        if client:
            hang_up(client)

    def _living(self) -> IMAPClient | None:
        """Servers drop a quiet connection, and that must not fail the next call."""
        try:
            if client := self._client:
                client.noop()
        except (OSError, IMAPClientError):
            self.close()
        return self._client
