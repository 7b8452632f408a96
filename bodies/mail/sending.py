"""Sending, replying and forwarding, at most once."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated

from pydantic import Field

from bodies.mail import smtp
from bodies.mail.composing import (
    Letter,
    compose,
    copied,
    distinct,
    message_id,
    people,
    prefixed,
    refuse_too_much,
    repliers,
)
from bodies.mail.folders import Folders
from bodies.mail.mailbox import Mailbox, search_text
from bodies.mail.summaries import ANSWERED, open_to_write, select
from vagus import ArtifactFile, Body, CallContext, NeedsApproval, UnknownOutcomeError, VagusError
from vagus.sdk import one_line

Subject = Annotated[str, Field(max_length=900)]
Text = Annotated[str, Field(max_length=1_000_000)]
Files = Sequence[ArtifactFile]

# The brain cuts a question's reason after this.
MAX_REASON = 1_000
# How far a call got. A finished one has its result in their place.
PREPARING, HANDING_OVER = "preparing", "handing over"


def add_tools(body: Body, mailbox: Mailbox) -> None:
    sending = Sending(mailbox)
    for tool, check in ((sending.send, sending.check_send), (sending.reply, sending.check_reply)):
        body.tool(
            tool,
            effect="write",
            sends=True,
            recipients=("to", "cc", "bcc"),
            group="mail",
            timeout=timedelta(minutes=10),
            check=check,
            recover=sending.recover,
        )


@dataclass(frozen=True)
class Sending:
    mailbox: Mailbox

    def send(
        self,
        call: CallContext,
        to: Annotated[list[str], Field(min_length=1, description="Bare addresses")],
        subject: Subject,
        text: Text,
        cc: Sequence[str] = (),
        bcc: Sequence[str] = (),
        attachments: Files = (),
        forward: Annotated[str, Field(description="Id of a mail to enclose")] = "",
    ) -> str:
        """Send a plain-text mail as the owner."""
        self._begin(call)
        letter = Letter(people(to), people(cc), people(bcc), subject, text, attachments)
        if forward:
            with self.mailbox.link.client() as client:
                refuse_too_much(attachments, self.mailbox.one(client, forward).size)
                letter.forwarded = self.mailbox.download(client, forward)[1]
        return self._send(call, letter)

    def reply(
        self,
        call: CallContext,
        id: str,
        text: Text,
        to: Annotated[
            Sequence[str], Field(description="Bare addresses. Default: its Reply-To or sender")
        ] = (),
        all: bool = False,
        cc: Sequence[str] = (),
        bcc: Sequence[str] = (),
        attachments: Files = (),
    ) -> str:
        """Send a reply in a mail's thread. `all` copies its other recipients."""
        self._begin(call)
        letter = reply_letter(self.mailbox, id, to, all, cc, bcc)
        letter.text, letter.files = text, attachments
        # An address that was taken from the mail is outside text, and must not be the first.
        may_name = call.tainted or (bool(to) and not all)
        return self._send(call, letter, answers=id, may_name=may_name)

    def check_send(
        self, to: list[str], cc: Sequence[str], bcc: Sequence[str], attachments: Files
    ) -> None:
        """Nobody is asked about a mail that cannot go."""
        people([*to, *cc, *bcc])
        refuse_too_much(attachments)

    def check_reply(
        self,
        id: str,
        to: Sequence[str],
        all: bool,
        cc: Sequence[str],
        bcc: Sequence[str],
        attachments: Files,
    ) -> NeedsApproval | None:
        """The brain judges the recipients in the arguments. Any others, it cannot see."""
        refuse_too_much(attachments)
        letter = reply_letter(self.mailbox, id, to, all, cc, bcc)
        if not distinct([*letter.to, *letter.cc], besides=people([*to, *cc])):
            return None
        assert letter.answers
        everyone, sender = ", ".join(letter.recipients), letter.answers.sender.address
        reason = f"The reply goes to {everyone}, as that mail's headers say."
        if sender.lower() not in map(str.lower, letter.recipients):
            reason += f" That is not its sender, {sender or 'who has no address'}."
        if len(reason) > MAX_REASON:
            raise VagusError(
                "That mail names more people than a question can show. Name each in `to` and `cc`."
            )
        return NeedsApproval(reason, like=f"replies to {everyone}")

    def recover(self, call: CallContext) -> str:
        stage = self.mailbox.ledger.noted(call.id)
        if stage in ("", HANDING_OVER):
            raise UnknownOutcomeError(smtp.MAY_HAVE_GONE)
        call.untouched = stage == PREPARING
        return stage

    def _begin(self, call: CallContext) -> None:
        call.untouched = True
        self.mailbox.ledger.note(call.id, PREPARING)

    def _send(
        self, call: CallContext, letter: Letter, answers: str = "", may_name: bool = True
    ) -> str:
        account, ledger = self.mailbox.account, self.mailbox.ledger
        id = message_id(account.owner, call.id, letter)
        message, copy = compose(letter, account.owner, id)
        # Sent to the owner's own address, it could set off the rule that sent it.
        ledger.mark_old([id])
        if may_name:
            call.summary = _summary(letter, letter.recipients)
        try:
            refused = smtp.submit(
                account, letter.recipients, message, lambda: ledger.note(call.id, HANDING_OVER)
            )
        except UnknownOutcomeError:
            call.untouched = False
            raise
        except VagusError as error:
            raise VagusError(f"Nothing was sent. {error}") from None
        call.untouched = False
        taken = [each for each in letter.recipients if each not in refused]
        whom = ", ".join(taken) if may_name else f"{len(taken)} of {len(letter.recipients)} people"
        result = f"Sent to {whom}."
        if refused:
            call.summary = call.summary and _summary(letter, taken)
            result += f" NOT sent to {smtp.described(refused)}."
        # The mail has gone, so nothing from here on may make the call look failed.
        with suppress(VagusError):
            ledger.note(call.id, f"{result} Its copy in Sent may be missing.")
        try:
            self._keep(id, copy)
        except Exception as error:  # noqa: BLE001
            result += f" No copy was kept in Sent: {error}"
        if answers:
            with suppress(Exception):
                self._mark_answered(answers)
        return result

    def _keep(self, id: str, copy: bytes) -> None:
        # Gmail files what is sent through it, but not always before we could look.
        if self.mailbox.account.smtp.host in ("smtp.gmail.com", "smtp.googlemail.com"):
            return
        with self.mailbox.link.client() as client:
            sent = Folders(client).for_role("sent").name
            select(client, sent)
            if not client.search(["HEADER", "Message-ID", search_text(id)]):
                client.append(sent, copy, ["\\Seen"])

    def _mark_answered(self, id: str) -> None:
        with self.mailbox.link.client() as client:
            place = self.mailbox.one(client, id).place
            open_to_write(client, place)
            client.add_flags([place.uid], [ANSWERED], silent=True)


def _summary(letter: Letter, recipients: Sequence[str]) -> str:
    """Within the 200 characters of a receipt's line, so that it says whom it leaves out."""
    verb = "reply" if letter.answers else "forward" if letter.forwarded else "send"
    count = len(recipients)
    while count > 1 and len(", ".join(recipients[:count])) > 110:
        count -= 1
    rest = f" and {len(recipients) - count} more" if count < len(recipients) else ""
    return f'{verb} "{one_line(letter.subject, 60)}" to {", ".join(recipients[:count])}{rest}'


def reply_letter(
    mailbox: Mailbox,
    id: str,
    to: Sequence[str],
    to_all: bool,
    cc: Sequence[str],
    bcc: Sequence[str],
) -> Letter:
    """With no text yet."""
    with mailbox.link.client() as client:
        original = mailbox.one(client, id)
    owner = mailbox.account.owner
    first = people(to) or repliers(original, owner)
    others = copied(original, owner) if to_all else []
    copies = distinct([*people(cc), *others], besides=first)
    subject = prefixed("Re:", original.subject)
    return Letter(first, copies, people(bcc), subject, "", answers=original)
