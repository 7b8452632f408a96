"""Marking messages as read or starred."""

from imapclient import IMAPClient

from bodies.mail.changes import Change
from bodies.mail.mailbox import Ids, Mailbox, messages
from bodies.mail.summaries import SEEN, STARRED, batches, open_to_write
from vagus import Body, CallContext, VagusError
from vagus.sdk import Bulk, Value

WORDS = {SEEN: ("unread", "read"), STARRED: ("not starred", "starred")}


class Mark(Value):
    flag: str
    on: bool
    ids: tuple[str, ...]
    """Only those that it changes, so that an undo leaves the others as they were."""

    @property
    def word(self) -> str:
        return WORDS[self.flag][self.on]


class Marks(Value):
    marks: tuple[Mark, ...]


def add_tools(body: Body, mailbox: Mailbox) -> None:
    flagging = Flagging(mailbox, Marks)
    body.tool(
        flagging.flag,
        effect="write",
        group="mailbox",
        undo=flagging.undo,
        preview=flagging.preview,
        recover=flagging.recover,
    )


class Flagging(Change[Marks]):
    def flag(
        self, call: CallContext, ids: Ids, read: bool | None = None, starred: bool | None = None
    ) -> str:
        """Mark mails as read or starred, or not."""
        call.untouched = True
        if read is None and starred is None:
            raise VagusError("Pass read or starred, as true or false.")
        with self.mailbox.link.client() as client:
            found = dict(self.mailbox.require(client, ids))
        marks = [
            Mark(flag=flag, on=on, ids=changed)
            for flag, on in ((SEEN, read), (STARRED, starred))
            if on is not None
            if (changed := tuple(id for id, each in found.items() if (flag in each.flags) != on))
        ]
        return self.run(Marks(marks=tuple(marks)), call) if marks else "Already so marked."

    def undo(self, plan: Marks, call: CallContext) -> str:
        return self.run(plan, call)

    def preview(self, plan: Marks) -> str:
        said = []
        with self.mailbox.link.client() as client:
            everyone = (id for mark in plan.marks for id in mark.ids)
            for folder, ids in self.mailbox.by_folder(everyone).items():
                found = self.mailbox.locate(client, folder, ids)
                if lost := [id for id in ids if id not in found]:
                    said.append(self.mailbox.why_lost(client, folder, lost))
        return " ".join(said)

    def reverse(self, plan: Marks) -> Marks:
        return Marks(marks=tuple(each.but(on=not each.on) for each in plan.marks))

    def carry_out(self, client: IMAPClient, plan: Marks, call: CallContext) -> str:
        done: list[Mark] = []
        left: list[Mark] = []
        reasons = []
        for mark in plan.marks:
            lost: list[str] = []
            for folder, ids in self.mailbox.by_folder(mark.ids).items():
                found = self.mailbox.locate(client, folder, ids)
                if places := [each.place for each in found.values()]:
                    open_to_write(client, places[0])
                    store = client.add_flags if mark.on else client.remove_flags
                    for batch in batches([place.uid for place in places]):
                        store(batch, [mark.flag], silent=True)
                if missing := [id for id in ids if id not in found]:
                    reasons.append(self.mailbox.why_lost(client, folder, missing))
                    lost += missing
            if marked := tuple(id for id in mark.ids if id not in lost):
                done.append(mark.but(ids=marked))
            if lost:
                left.append(mark.but(ids=tuple(lost)))
        call.undo_data = self.reverse(Marks(marks=tuple(done))) if done else None
        call.bulk = [
            Bulk(verb="changed", what=f"of your mails to {each.word}", count=len(each.ids))
            for each in done
        ]
        said = [f"Marked {messages(len(each.ids))} as {each.word}." for each in done]
        if left:
            call.undo_left = Marks(marks=tuple(left))
            raise VagusError(" ".join([*said, *dict.fromkeys(reasons)]))
        return " ".join(said)
