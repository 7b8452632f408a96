"""/forget, which shows what would go, and erases it once that is confirmed."""

from dataclasses import dataclass

from vagus.core.base import parse
from vagus.core.chat import ConversationInfo
from vagus.errors import VagusError
from vagus.forgetting.service import Forgetting
from vagus.forgetting.types import Unwanted, confirmation
from vagus.memory.service import LongTermMemory


@dataclass(frozen=True)
class ForgetCommand:
    memory: LongTermMemory
    forgetting: Forgetting

    async def __call__(self, conversation: ConversationInfo, argument: str) -> str:
        agent, asker = conversation.place.agent, conversation.place.requester
        if not argument:
            raise VagusError("Say what, as in /forget my old address. Nothing goes unconfirmed.")
        first, *ids = argument.split()
        if first.lower() == "yes" and ids:
            unwanted = parse(Unwanted, {"ids": ids}, "The id")
            return (await self.forgetting.forget(agent, unwanted, asker=asker)).outcome()
        if not await self.memory.get(agent, id := argument):
            found = await self.memory.search(agent, asker, argument, 1, asked_in=None)
            if not found:
                return "Nothing in memory matches. Try other words."
            id = found[0].id
        erasure = await self.forgetting.forget(agent, Unwanted(id=id), dry_run=True, asker=asker)
        return f"{erasure.preview()}\n\n{confirmation([id])}"
