"""Drafts, which the owner finishes and sends in a mail program."""

from collections.abc import Sequence
from typing import Annotated

from imapclient import IMAPClient
from pydantic import Field

from bodies.mail.changes import Change, remove
from bodies.mail.composing import Letter, compose, message_id, people, refuse_too_much
from bodies.mail.folders import Folders
from bodies.mail.mailbox import Mailbox, search_text
from bodies.mail.sending import Files, Subject, Text, reply_letter
from bodies.mail.summaries import SEEN, Summary, open_to_write, select
from vagus import Body, CallContext, VagusError
from vagus.sdk import Bulk, Value, make_private_folder

FILE = "draft.eml"
CHANGED = "The draft was edited, sent or deleted since, so it is left alone."


class Draft(Value):
    folder: str
    message_id: str
    exists: bool
    """Whether it is to."""
    fingerprint: str = ""
    """As it was saved. A mail program may keep the Message-ID of a draft that is edited."""


def add_tools(body: Body, mailbox: Mailbox) -> None:
    drafting = Drafting(mailbox, Draft)
    body.tool(
        drafting.draft,
        effect="write",
        group="mailbox",
        check=drafting.check,
        undo=drafting.undo,
        preview=drafting.preview,
        recover=drafting.recover,
    )


class Drafting(Change[Draft]):
    def draft(
        self,
        call: CallContext,
        text: Text,
        to: Sequence[str] = (),
        subject: Subject = "",
        cc: Sequence[str] = (),
        bcc: Sequence[str] = (),
        attachments: Files = (),
        answers: Annotated[str, Field(description="Id of the mail that it replies to")] = "",
    ) -> str:
        """Save a mail in Drafts, for the owner to send."""
        call.untouched, owner = True, self.mailbox.account.owner
        letter = Letter(people(to), people(cc), people(bcc), subject, text)
        if answers:
            letter = reply_letter(self.mailbox, answers, to, False, cc, bcc)
        letter.subject, letter.text, letter.files = subject or letter.subject, text, attachments
        id = message_id(owner, call.id, letter)
        assert call.undo_folder
        make_private_folder(call.undo_folder)
        (call.undo_folder / FILE).write_bytes(compose(letter, owner, id)[1])
        with self.mailbox.link.client() as client:
            folder = Folders(client).for_role("drafts").name
        return self.run(Draft(folder=folder, message_id=id, exists=True), call)

    def check(self, attachments: Files) -> None:
        refuse_too_much(attachments)

    def undo(self, plan: Draft, call: CallContext) -> str:
        return self.run(plan, call)

    def preview(self, plan: Draft) -> str:
        with self.mailbox.link.client() as client:
            return "" if plan.exists or _saved(client, plan) else CHANGED

    def reverse(self, plan: Draft) -> Draft:
        return plan.but(exists=not plan.exists, fingerprint="")

    def carry_out(self, client: IMAPClient, plan: Draft, call: CallContext) -> str:
        return self._save(client, plan, call) if plan.exists else self._remove(client, plan, call)

    def _save(self, client: IMAPClient, plan: Draft, call: CallContext) -> str:
        assert call.undo_folder
        if not _saved(client, plan):
            client.append(plan.folder, (call.undo_folder / FILE).read_bytes(), [SEEN, "\\Draft"])
        call.bulk = [Bulk(verb="made", what="draft of a mail", count=1)]
        if not (saved := _saved(client, plan)):
            return f"Saved in {plan.folder}. It was not sent."
        call.undo_data = self.reverse(plan).but(fingerprint=saved.fingerprint)
        return f"Saved in {plan.folder} as {self.mailbox.ledger.ids([saved])[0]}. It was not sent."

    def _remove(self, client: IMAPClient, plan: Draft, call: CallContext) -> str:
        ledger, begun = self.mailbox.ledger, f"{call.id} removing"
        if saved := _saved(client, plan):
            ledger.note(begun, "yes")
            open_to_write(client, saved.place)
            remove(client, [saved.place.uid])
        elif not ledger.noted(begun):
            call.undo_data = None
            raise VagusError(CHANGED)
        call.bulk = [Bulk(verb="deleted", what="draft of a mail", count=1)]
        return f"Removed the draft from {plan.folder}."


def _saved(client: IMAPClient, draft: Draft) -> Summary | None:
    opened = select(client, draft.folder)
    found = opened.summaries(client.search(["HEADER", "Message-ID", search_text(draft.message_id)]))
    return next((each for each in found if draft.fingerprint in ("", each.fingerprint)), None)
