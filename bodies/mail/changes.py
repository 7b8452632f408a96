"""What moves, flags and drafts share: each is written down first, and can be carried out again."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Generic, TypeVar

from imapclient import IMAPClient
from pydantic import BaseModel

from bodies.mail.account import UnreachableError
from bodies.mail.mailbox import Mailbox
from bodies.mail.summaries import DELETED
from vagus import CallContext, VagusError

Plan = TypeVar("Plan", bound=BaseModel)


@dataclass(frozen=True)
class Change(ABC, Generic[Plan]):
    """A call's `undo_data` is the plan that reverses it, so an undo is a change like any other."""

    mailbox: Mailbox
    plan_type: type[Plan]

    @abstractmethod
    def carry_out(self, client: IMAPClient, plan: Plan, call: CallContext) -> str:
        """Any part of it may have been done before."""

    @abstractmethod
    def reverse(self, plan: Plan) -> Plan:
        """It too must be harmless for a part that was never done."""

    def run(self, plan: Plan, call: CallContext) -> str:
        self.mailbox.ledger.note(call.id, plan.model_dump_json())
        call.untouched, call.undo_data, call.undo_left = False, self.reverse(plan), plan
        try:
            return self._attempt(plan, call)
        except UnreachableError:
            pass
        try:
            return self._attempt(plan, call)
        except UnreachableError as error:
            raise VagusError(f"{error} A part of the change may have been made.") from None

    def recover(self, call: CallContext) -> str:
        if not (noted := self.mailbox.ledger.noted(call.id)):
            call.untouched = True
            return "Nothing was changed."
        return self.run(self.plan_type.model_validate_json(noted), call)

    def _attempt(self, plan: Plan, call: CallContext) -> str:
        with self.mailbox.link.client() as client:
            return self.carry_out(client, plan, call)


def remove(client: IMAPClient, uids: list[int]) -> None:
    """From the open folder. Without UIDPLUS they are only marked as deleted, since EXPUNGE would
    also destroy whatever else has that mark."""
    client.add_flags(uids, [DELETED], silent=True)
    if client.has_capability("UIDPLUS"):
        client.uid_expunge(uids)
