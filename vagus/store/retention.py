"""Removes what has outlived its retention, so that the disk does not fill."""

import logging
from dataclasses import dataclass
from datetime import datetime, timedelta

from vagus.artifacts.service import Artifacts
from vagus.configuration.live import LiveSettings
from vagus.errors import VagusError
from vagus.store.expiry import prune_logs, prune_tasks
from vagus.store.store import Store

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Retention:
    store: Store
    live: LiveSettings
    artifacts: Artifacts

    async def prune(self, now: datetime) -> None:
        cutoff = now - timedelta(days=self.live.settings.retention_days)
        log_cutoff = now - timedelta(days=self.live.settings.prompt_log_days)
        await prune_tasks(self.store.database, cutoff)
        await self.artifacts.prune(cutoff)
        await self.store.minds.prune(cutoff)
        await self.store.reflexes.prune(log_cutoff)
        await self.store.events.prune(max(cutoff, log_cutoff))
        await self.store.triggers.prune(log_cutoff)
        await self.store.routines.prune(cutoff)
        await prune_logs(self.store.database, cutoff, log_cutoff)
        try:
            await self.store.erasures.compact()
        except VagusError as error:
            log.warning("%s", error)
