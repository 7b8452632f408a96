"""/undo, /redo and /diff, and "undo that", which needs no model when it can mean only one thing."""

from dataclasses import dataclass

from vagus.core.base import parse
from vagus.core.chat import ChatMessage, ConversationInfo
from vagus.core.receipts import UndoRequest
from vagus.errors import VagusError
from vagus.store.store import Store
from vagus.undo.service import Undos, undo_id
from vagus.undo.talk import Talk

DIFF_CHARACTERS = 8_000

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
        talk = await Talk.before(self.undos.targets, words)
        last = talk.messages[-1].kind if talk.messages else None
        if said in _REDO or last == "words":
            return "/redo" if last == "undone" else None
        here, elsewhere = await talk.latest_change(), await talk.fresh_change_elsewhere()
        # A "thanks" may come between a turn and its undo.
        if here and here.replies_since > (1 if here.target.subject.kind == "turn" else 0):
            here = None
        if here and here.time and elsewhere and elsewhere.last_acted < here.time:
            elsewhere = None
        if meant := [each for each in (here.target if here else None, elsewhere) if each]:
            return "/undo " + " or ".join(each.subject.id for each in meant)
        return "/undo" if last == "undone" else None

    async def undo(
        self, conversation: ConversationInfo, words: ChatMessage, argument: str, redo: bool = False
    ) -> str | None:
        """None once it has begun: the undo gives the answer when it ends."""
        _require_owner(conversation)
        if await self.store.effects.has_undo(undo_id(words.id)):
            return None
        if " or " in argument:
            choices = [
                (await self.undos.targets.require(id)).subject for id in argument.split(" or ")
            ]
            return "\n".join(["Which one?", *(f"/undo {each.id} for {each}" for each in choices)])
        id, _, last = f" {argument}".partition(" --last ")
        given = {"id": id.strip() or None, "last": last.strip() or None, "redo": redo}
        request = parse(UndoRequest, given, "The undo")
        if (target := await self.undos.find(request, words)) is None:
            return f"There is nothing to {'redo' if redo else 'undo'} here."
        job = await self.undos.job(target, request, seed=words.id)
        await self.undos.start(job.but(answers=words.id))
        return None

    async def diff(self, conversation: ConversationInfo, words: ChatMessage, argument: str) -> str:
        _require_owner(conversation)
        target = await self.undos.find(UndoRequest(id=argument or None), words)
        if target is None or not (text := (await self.undos.receipts.diffs(target)).text):
            return "No text was changed."
        if len(text) <= DIFF_CHARACTERS:
            return text
        return f"{text[:DIFF_CHARACTERS]}\n… For the rest: vagus diff {target.subject.id}"


def _require_owner(conversation: ConversationInfo) -> None:
    if conversation.place.player:
        raise VagusError("Only my owner can do that.")
