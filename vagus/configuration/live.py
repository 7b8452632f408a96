"""Keeps a running process's models and limits the same as the saved ones."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress

from vagus.configuration.secrets import Redactor
from vagus.connections.files import ConnectionFiles
from vagus.core.limits import Limits
from vagus.env_file import join_environment
from vagus.errors import VagusError
from vagus.models.choice import choose_models
from vagus.settings import Settings, read_settings

FILES = (".env", "vagus.toml")
_LIVE_PREFIXES = ("model", "high_", "mid_", "listen_", "speak_", "search")
# The others are read once, as the process starts.
LIVE = {
    *Limits.model_fields,
    *(name for name in Settings.model_fields if name.startswith(_LIVE_PREFIXES)),
    "fallback_models",
    "unknown_model_price",
}

log = logging.getLogger(__name__)


class LiveSettings:
    def __init__(self, settings: Settings, redact: Redactor) -> None:
        """It may ask Ollama, so it blocks."""
        self.settings, self.redact = settings, redact
        self.models = choose_models(settings)
        self.on_change: list[Callable[[], object]] = []
        self.problem: str | None = None
        """Why the files, as they are now, are not in use."""
        self._stamp = self.stamp()
        self._at_start, variables = read_settings(settings.home)
        self._saved, self._keys = self._at_start, _provider_variables(variables)
        self._reloading = asyncio.Lock()
        self._connections: dict[str, str] = {}

    @property
    def needs_restart(self) -> bool:
        return bool(_differences(self._at_start, self._saved) - LIVE)

    def stamp(self) -> tuple[tuple[float, int, int], ...]:
        """Changes whenever a file is saved. Each part begins with the time of that."""
        stamps = []
        for name in FILES:
            with suppress(OSError):
                status = (self.settings.home / name).stat()
                stamps.append((status.st_mtime, status.st_size, status.st_ino))
        return tuple(stamps)

    async def reload(self) -> None:
        """If a file has been saved since the last time. A faulty one changes nothing."""
        async with self._reloading:
            connections = ConnectionFiles(self.settings.home).revisions()
            if connections != self._connections:
                self._connections = connections
                self.redact.learn(self._saved)
            if (stamp := self.stamp()) == self._stamp:
                return
            self._stamp = stamp
            try:
                saved, variables = read_settings(self.settings.home)
            except VagusError as error:
                self.problem = f"{error} Until then, the earlier settings stay in use."
                log.warning("%s", self.problem)
                return
            join_environment(variables)
            keys, self._keys = self._keys, _provider_variables(variables)
            self.redact.learn(saved)
            changed = _differences(self._saved, saved) & LIVE
            settings = self.settings.but(**{name: getattr(saved, name) for name in changed})
            models = self.models
            # A new limit must not move the work to another model, should Ollama be down just now.
            is_only_limits = changed and changed <= Limits.model_fields.keys()
            if not is_only_limits or keys != self._keys:
                models = await asyncio.to_thread(choose_models, settings)
            for layer, model in models.items():
                if model.name != self.models[layer].name:
                    log.info("The %s layer's model is now %s", layer, model)
            self.settings, self.models, self._saved, self.problem = settings, models, saved, None
            for tell in self.on_change:
                tell()


def _differences(old: Settings, new: Settings) -> set[str]:
    return {name for name, value in new if getattr(old, name) != value}


def _provider_variables(saved: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in saved.items() if not name.upper().startswith("VAGUS_")}
