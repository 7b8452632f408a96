"""What a gateway or a worker is handed to do its work with."""

from dataclasses import dataclass

from temporalio.client import Client

from vagus.artifacts.service import Artifacts
from vagus.configuration.live import LiveSettings
from vagus.configuration.secrets import Redactor
from vagus.devices.bus import Bus
from vagus.devices.router import Router
from vagus.memory.service import LongTermMemory
from vagus.models.choice import Layer, ModelChoice
from vagus.settings import Settings
from vagus.store.store import Store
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

    # These three follow what is saved, so read them at each use.

    @property
    def settings(self) -> Settings:
        return self.live.settings

    @property
    def models(self) -> dict[Layer, ModelChoice]:
        return self.live.models

    @property
    def redact(self) -> Redactor:
        return self.live.redact
