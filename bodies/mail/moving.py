"""Moving messages between folders. Nothing is ever destroyed: to delete is to move to the trash."""

from collections import defaultdict
from collections.abc import Sequence

from imapclient import IMAPClient

from bodies.mail.changes import Change, remove
from bodies.mail.folders import INBOX, Folders
from bodies.mail.mailbox import Ids, Mailbox, messages
from bodies.mail.summaries import Place, Selected, Summary, batches, open_to_write, select
from vagus import Body, CallContext, NeedsApproval, VagusError
from vagus.sdk import Bulk, Value, one_line

DISCARDING = "discarding"


class Move(Value):
    source: str
    target: str
    ids: tuple[str, ...]
    first_uid: int | None = None
    """The target's next UID as the move began. A copy that it has made has this or a higher one."""


class Moves(Value):
    moves: tuple[Move, ...]


def add_tools(body: Body, mailbox: Mailbox) -> None:
    moving = Moving(mailbox, Moves)
    body.tool(
        moving.move,
        effect="write",
        group="mailbox",
        check=moving.check,
        undo=moving.undo,
        preview=moving.preview,
        recover=moving.recover,
    )


class Moving(Change[Moves]):
    def move(self, call: CallContext, ids: Ids, folder: str, create: bool = False) -> str:
        """Move mails to a folder, such as Archive. To delete, move to Trash. Ids stay the same."""
        call.untouched = True
        with self.mailbox.link.client() as client:
            folders = Folders(client)
            target = folders.planned(folder, create)
            self._prefer_the_inbox(client, folders, ids)
            sources = defaultdict(list)
            for id, summary in self.mailbox.require(client, ids):
                if summary.place.folder != target.name:
                    sources[summary.place.folder].append(id)
            if not sources:
                return f"Already in {target.name}."
            folders.make(target)
        moves = [Move(source=s, target=target.name, ids=tuple(i)) for s, i in sources.items()]
        return self.run(Moves(moves=tuple(moves)), call)

    def _prefer_the_inbox(self, client: IMAPClient, folders: Folders, ids: Ids) -> None:
        """Gmail's All Mail also shows the inbox's messages. Moved from there, one would stay in
        the inbox, or after the trash would not come back to it."""
        by_folder = self.mailbox.by_folder(ids)
        for folder in folders.all:
            if folder.role == "all" and folder.name in by_folder:
                self.mailbox.locate(client, INBOX, by_folder[folder.name])

    def check(self, call: CallContext, folder: str, create: bool) -> NeedsApproval | None:
        """A move can be undone, and so asks nothing, but for these two."""
        if not call.tainted:
            return None
        with self.mailbox.link.client() as client:
            target = Folders(client).planned(folder, create)
        if target.is_shared:
            reason = f"Others can read {target.name}, and outside text may be what asks for this."
            return NeedsApproval(reason, like=f"moving mail to {target.name}")
        if target.role in ("trash", "junk") and DISCARDING not in call.granted:
            return NeedsApproval(
                f"Providers empty {target.name} by themselves, and outside text may be what asks "
                "for this. A yes lets this job move mail to the trash and to junk.",
                like="moving mail to the trash or to junk",
                grants=(DISCARDING,),
            )
        return None

    def undo(self, plan: Moves, call: CallContext) -> str:
        return self.run(plan, call)

    def preview(self, plan: Moves, call: CallContext) -> str:
        """A later move of the same messages will have been undone first."""
        said = []
        with self.mailbox.link.client() as client:
            for move in plan.moves:
                ids = [id for id in move.ids if call.foreseen.get(f"mail {id}") != move.source]
                found = self.mailbox.locate(client, move.source, ids)
                rest = [id for id in ids if id not in found]
                back = self.mailbox.locate(client, move.target, rest)
                if lost := [id for id in rest if id not in back]:
                    said.append(self.mailbox.why_lost(client, move.source, lost))
                call.foreseen |= {f"mail {id}": move.target for id in move.ids if id not in lost}
        return " ".join(said)

    def reverse(self, plan: Moves) -> Moves:
        back = (Move(source=each.target, target=each.source, ids=each.ids) for each in plan.moves)
        return Moves(moves=tuple(back))

    def carry_out(self, client: IMAPClient, plan: Moves, call: CallContext) -> str:
        done: list[Move] = []
        left: list[Move] = []
        for at in range(len(plan.moves)):
            move = self._begun(client, call, at)
            lost = self._carry(client, move) if move.first_uid else move.ids
            if moved := tuple(id for id in move.ids if id not in lost):
                done.append(move.but(ids=moved))
            if lost:
                left.append(move.but(ids=tuple(lost), first_uid=None))
        call.undo_data = self.reverse(Moves(moves=tuple(done))) if done else None
        call.bulk = [
            Bulk(verb="moved", what=one_line(f"of your mails: {_route(m)}"), count=len(m.ids))
            for m in done
        ]
        said = [f"Moved {messages(len(each.ids))}: {_route(each)}." for each in done]
        if left:
            call.undo_left = Moves(moves=tuple(left))
            said += [self._why_left(client, each) for each in left]
            raise VagusError(" ".join(said))
        return " ".join(said)

    def _begun(self, client: IMAPClient, call: CallContext, at: int) -> Move:
        """That move of the noted plan, with its `first_uid` set, unless the target is gone."""
        moves = list(Moves.model_validate_json(self.mailbox.ledger.noted(call.id)).moves)
        if (move := moves[at]).first_uid is None and client.folder_exists(move.target):
            moves[at] = move.but(first_uid=select(client, move.target).next_uid)
            self.mailbox.ledger.note(call.id, Moves(moves=tuple(moves)).model_dump_json())
        return moves[at]

    def _carry(self, client: IMAPClient, move: Move) -> Sequence[str]:
        """Gives the ids that are in neither folder."""
        ledger = self.mailbox.ledger
        waiting = self.mailbox.locate(client, move.source, move.ids)
        if move.target == INBOX:
            ledger.mark_old(each.fingerprint for each in waiting.values())
        if waiting:
            uids = {each.place.uid: each.fingerprint for each in waiting.values()}
            copied = []
            # A kill between COPY and the removal leaves a message in both folders. So does
            # Gmail's MOVE out of All Mail, and there a removal could destroy it.
            if not client.has_capability("MOVE"):
                copies = _arrivals(select(client, move.target), move)
                copied = [uid for uid, mark in uids.items() if copies[mark] and copies[mark].pop()]
            open_to_write(client, next(iter(waiting.values())).place)
            for batch in batches(copied):
                remove(client, batch)
            for batch in batches(sorted(uids.keys() - set(copied))):
                _move(client, batch, move.target)
        target = select(client, move.target)
        arrivals, places, unplaced = _arrivals(target, move), [], []
        for known in map(ledger.known, move.ids):
            if same := arrivals[known.fingerprint]:
                places.append((known, same.pop(0).place))
            elif known.id in waiting:
                # On Gmail it may have had that label already, and so have no new UID.
                places.append((known, Place(target.name, target.validity, 0)))
            else:
                unplaced.append(known.id)
        ledger.relocate(places)
        there = self.mailbox.locate(client, move.target, unplaced) if unplaced else {}
        return [id for id in unplaced if id not in there]

    def _why_left(self, client: IMAPClient, move: Move) -> str:
        if not client.folder_exists(move.target):
            return f"There is no folder {move.target} any more. Make it, and try again."
        return self.mailbox.why_lost(client, move.source, move.ids)


def _move(client: IMAPClient, uids: list[int], target: str) -> None:
    if client.has_capability("MOVE"):
        client.move(uids, target)
    else:
        client.copy(uids, target)
        remove(client, uids)


def _arrivals(target: Selected, move: Move) -> defaultdict[str, list[Summary]]:
    """What has come into the target since the move began, by fingerprint."""
    found = defaultdict(list)
    for summary in target.summaries(target.uids_from(move.first_uid or 1)):
        found[summary.fingerprint].append(summary)
    return found


def _route(move: Move) -> str:
    return f"{move.source} → {move.target}"
