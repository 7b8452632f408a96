"""Handing a message to the SMTP server, knowing at each point whether it may have gone."""

import base64
import smtplib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress

from bodies.mail.account import TIMEOUT_SECONDS, Account, UnreachableError
from vagus import UnknownOutcomeError, VagusError
from vagus.sdk import one_line

# smtplib's limit is for writing a whole message, which a slow line takes long over.
DATA_SECONDS = 480
MAY_HAVE_GONE = (
    "The server's answer was lost, so the mail may or may not have been sent. "
    "Do not send it again unless the owner says so."
)


@contextmanager
def signed_in(account: Account) -> Iterator[smtplib.SMTP]:
    server, tls = account.smtp, account.tls(account.smtp)
    # By default it would tell every recipient this computer's name.
    place = (server.host, server.port, "[127.0.0.1]")
    try:
        session = (
            smtplib.SMTP(*place, timeout=TIMEOUT_SECONDS)
            if server.starttls
            else smtplib.SMTP_SSL(*place, timeout=TIMEOUT_SECONDS, context=tls)
        )
        with closing(session):
            session.ehlo_or_helo_if_needed()
            if server.starttls and session.has_extn("starttls"):
                session.starttls(context=tls)
                session.ehlo()
            elif server.starttls and not server.may_be_plain:
                raise server.without_tls()
            if session.has_extn("auth"):
                _sign_in(session, account)
            yield session
            with suppress(OSError):
                session.quit()
    except OSError as error:
        raise server.unreachable(error) from None


def _sign_in(session: smtplib.SMTP, account: Account) -> None:
    try:
        if (account.user + account.password).isascii():
            session.login(account.user, account.password)
            return
        # smtplib's own takes only ASCII.
        plain = base64.b64encode(f"\0{account.user}\0{account.password}".encode()).decode()
        code, words = session.docmd("AUTH", f"PLAIN {plain}")
        if code != 235:
            raise smtplib.SMTPAuthenticationError(code, words)
    except smtplib.SMTPAuthenticationError as error:
        said = _said(error.smtp_code, error.smtp_error).replace(account.password, "…")
        if error.smtp_code < 500:
            raise UnreachableError(f"{account.smtp} lets nobody in just now ({said}).") from None
        raise account.refused(account.smtp, said) from None


def submit(
    account: Account, recipients: Sequence[str], message: bytes, before_data: Callable[[], None]
) -> dict[str, str]:
    """Gives the recipients that were refused, with the reasons. Any error but an
    UnknownOutcomeError means that nothing was sent."""
    with signed_in(account) as session:
        options = _options(session, [account.owner.address, *recipients], message)
        code, words = session.mail(account.owner.address, options)
        if code != 250:
            raise _refusal("the sender or the size", code, words)
        answers = {each: session.docmd("RCPT", f"TO:<{each}>") for each in recipients}
        refused = {each: _said(*said) for each, said in answers.items() if said[0] // 100 != 2}
        if len(refused) == len(recipients):
            raise VagusError(f"The server refused every recipient: {described(refused)}.")
        before_data()
        try:
            assert session.sock
            session.sock.settimeout(DATA_SECONDS)
            code, words = session.data(message)
        except smtplib.SMTPDataError as error:
            code, words = error.smtp_code, str(error.smtp_error).encode()
        except OSError:
            raise UnknownOutcomeError(MAY_HAVE_GONE) from None
        if 400 <= code < 600:
            raise _refusal("the message", code, words)
        if code // 100 != 2:
            raise UnknownOutcomeError(MAY_HAVE_GONE)
        if session.sock:
            session.sock.settimeout(5)
    return refused


def described(refused: dict[str, str]) -> str:
    return "; ".join(f"{address} ({reason})" for address, reason in refused.items())


def _options(session: smtplib.SMTP, addresses: Sequence[str], message: bytes) -> list[str]:
    options = []
    if session.has_extn("size"):
        limit = session.esmtp_features["size"]
        if limit.isdecimal() and 0 < int(limit) < len(message):
            raise VagusError(
                f"Encoded, the mail is {len(message) / 1e6:.1f} MB, and the server takes "
                f"{int(limit) / 1e6:.1f} MB. Attach fewer or smaller files."
            )
        options.append(f"SIZE={len(message)}")
    if foreign := [each for each in addresses if not each.isascii()]:
        if not session.has_extn("smtputf8"):
            raise VagusError(f"The server takes only addresses in ASCII, unlike {foreign[0]}.")
        options.append("SMTPUTF8")
    if not message.isascii() and session.has_extn("8bitmime"):
        options.append("BODY=8BITMIME")
    return options


def _refusal(what: str, code: int, words: bytes) -> VagusError:
    later = " That is temporary: try again later." if code < 500 else ""
    return VagusError(f"The server refused {what} ({_said(code, words)}).{later}")


def _said(code: int, words: bytes | str) -> str:
    return one_line(
        f"{code} {words.decode(errors='replace') if isinstance(words, bytes) else words}"
    )
