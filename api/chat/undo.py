"""/undo, /redo and /diff, and "undo that", which needs no model when it can mean only one thing."""

from dataclasses import dataclass

from vagus.core.base import parse
from vagus.core.chat import ChatMessage, ConversationInfo
from vagus.core.receipts import UndoRequest
from vagus.errors import VagusError
from vagus.store.store import Store
from vagus.temporal import start_run
from vagus.undo.service import Undos

DIFF_CHARACTERS = 8_000
MESSAGES_READ = 50
# That of the turn itself, and one more, as to a "thanks".
MOST_REPLIES_SINCE = 2

_UNDO = ("undo", "undo that", "undo it", "undo this", "撤销", "撤销一下", "撤销刚才的操作")
_REDO = ("redo", "redo that", "redo it", "undo the undo", "重做", "取消撤销")


@dataclass(frozen=True)
class UndoCommands:
    store: Store
    undos: Undos

    async def meant_by(self, conversation: ConversationInfo, words: ChatMessage) -> str | None:
        """The command that plain words stand for. If they may be about the talk instead, as
        after a paragraph was reworded, the model decides."""
        said = " ".join(words.text.casefold().strip(" .!。！").split())
        said = said.removeprefix("please ").removesuffix(" please").removesuffix(",")
        if said not in _UNDO + _REDO or conversation.place.player:
            return None
        earlier = await self.store.conversations.before(
            conversation.id, words.serial, MESSAGES_READ
        )
        answered = {message.answers for message in earlier}
        if any(each.kind == "words" and each.id not in answered for each in earlier[-1:]):
            return None
        last = earlier[-1].kind if earlier else None
        if said in _REDO:
            return "/redo" if last == "undone" else None
        target = await self.undos.find(UndoRequest(), conversation.id)
        if target is None:
            return "/undo" if last == "undone" else None
        since = target.standing[-1].created
        replies = sum(e.kind == "reply" and e.time is not None and e.time > since for e in earlier)
        if target.conversation != conversation.id:
            return "/undo" if not replies and last != "undone" else None
        return "/undo" if last in ("receipt", "undone") or replies <= MOST_REPLIES_SINCE else None

    async def undo(
        self, conversation: ConversationInfo, words: ChatMessage, argument: str, redo: bool = False
    ) -> str | None:
        """None once it has begun: the undo gives the answer when it ends."""
        _require_owner(conversation)
        id, _, last = f" {argument}".partition(" --last ")
        given = {"id": id.strip() or None, "last": last.strip() or None, "redo": redo}
        request = parse(UndoRequest, given, "The undo")
        if (target := await self.undos.find(request, conversation.id)) is None:
            return f"There is nothing to {'redo' if redo else 'undo'}."
        job = await self.undos.job(target, request, seed=words.id)
        await start_run(self.undos.temporal, job.but(answers=words.id))
        return None

    async def diff(self, conversation: ConversationInfo, argument: str) -> str:
        _require_owner(conversation)
        target = await self.undos.find(UndoRequest(id=argument or None), conversation.id)
        if target is None or not (text := (await self.undos.receipts.diffs(target)).text):
            return "No text was changed."
        if len(text) <= DIFF_CHARACTERS:
            return text
        return f"{text[:DIFF_CHARACTERS]}\n… For the rest: vagus diff {target.subject.id}"


def _require_owner(conversation: ConversationInfo) -> None:
    if conversation.place.player:
        raise VagusError("Only my owner can do that.")
