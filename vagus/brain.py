"""The composition root: a process's connections, and the services built on them.

Only wiring imports it. Everything else is handed the parts that it uses.
"""

from dataclasses import dataclass
from functools import cached_property

from temporalio.client import Client

from vagus.artifacts.service import Artifacts
from vagus.chat.service import ChatService
from vagus.chat.undelivered import Redelivery
from vagus.configuration.live import LiveSettings
from vagus.devices.avatars import Avatars
from vagus.devices.bus import Bus
from vagus.devices.router import Router
from vagus.forgetting.service import Forgetting
from vagus.memory.service import LongTermMemory
from vagus.mind.agents import Agents
from vagus.mind.moving_in import MovingIn
from vagus.recovery.service import Recovery
from vagus.settings import Settings
from vagus.store.retention import Retention
from vagus.store.store import Store
from vagus.tasks.approvals import Approvals
from vagus.tasks.halting import Halting
from vagus.tasks.service import TaskService
from vagus.triggers.events import EventService
from vagus.triggers.service import TriggerService
from vagus.undo.receipts import Receipts
from vagus.undo.rewinds import Rewinds
from vagus.undo.service import Undos
from vagus.undo.targets import Targets
from vagus.voice.service import Voice


@dataclass(frozen=True)
class Brain:
    live: LiveSettings
    temporal: Client
    store: Store
    bus: Bus
    router: Router
    artifacts: Artifacts
    memory: LongTermMemory
    voice: Voice

    @property
    def settings(self) -> Settings:
        """They follow what is saved, so read them at each use."""
        return self.live.settings

    @cached_property
    def recovery(self) -> Recovery:
        return Recovery(self.store, self.temporal)

    @cached_property
    def agents(self) -> Agents:
        return Agents(self.store, self.recovery)

    @cached_property
    def tasks(self) -> TaskService:
        return TaskService(self.store, self.recovery, self.agents)

    @cached_property
    def chats(self) -> ChatService:
        return ChatService(
            self.store, self.live, self.recovery, self.bus, self.router, self.artifacts
        )

    @cached_property
    def triggers(self) -> TriggerService:
        return TriggerService(self.store, self.live, self.temporal, self.agents, self.tasks)

    @cached_property
    def events(self) -> EventService:
        return EventService(self.store, self.tasks, self.triggers)

    @cached_property
    def approvals(self) -> Approvals:
        return Approvals(self.store, self.tasks)

    @cached_property
    def rewinds(self) -> Rewinds:
        return Rewinds(self.store, self.tasks)

    @cached_property
    def undos(self) -> Undos:
        receipts = Receipts(self.store, self.live, self.router)
        return Undos(self.store, self.temporal, self.bus, Targets(self.store, self.tasks), receipts)

    @cached_property
    def forgetting(self) -> Forgetting:
        return Forgetting(self.store, self.live, self.memory, self.artifacts, self.tasks)

    @cached_property
    def halting(self) -> Halting:
        return Halting(self.store, self.tasks)

    @cached_property
    def redelivery(self) -> Redelivery:
        return Redelivery(self.store, self.bus, self.chats)

    @cached_property
    def moving_in(self) -> MovingIn:
        return MovingIn(self.store, self.agents, self.tasks)

    @cached_property
    def avatars(self) -> Avatars:
        return Avatars(self.store, self.agents)

    @cached_property
    def retention(self) -> Retention:
        return Retention(self.store, self.live, self.artifacts)
