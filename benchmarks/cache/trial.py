"""The chat and then the task on one stand-in, with the brain in a process of its own."""

import asyncio
import re
from dataclasses import dataclass, replace
from pathlib import Path

import httpx

from benchmarks.cache.chat import TURNS, run_chat
from benchmarks.cache.owner import PATIENCE_SECONDS, Owner, expect
from benchmarks.cache.share import Share, share_of
from benchmarks.cache.task import run_task
from tests.harness import servers
from tests.harness.processes import ROOT, Process, python
from tests.stand_ins import STAND_INS, Exchange, StandIn
from vagus.settings import Settings, ensure_owner_token

# Narrow enough for 60 calls to cross a cut. The stand-ins refuse whatever is larger.
WINDOW = 40_000
# A ring, in which each is handed the calls and the reasoning of a provider unlike itself.
FALLBACKS = {
    "anthropic": "gemini",
    "gemini": "openai-chat",
    "openai-chat": "deepseek",
    "deepseek": "groq",
    "groq": "openrouter",
    "openrouter": "openai-responses",
    "openai-responses": "anthropic",
}


@dataclass(frozen=True)
class Outcome:
    chat: list[Exchange]
    task: list[list[Exchange]]

    @property
    def shares(self) -> dict[str, Share]:
        return {
            "chat": share_of([self.chat], "start_task"),
            "task": share_of(self.task, "step_done"),
        }


async def run_trial(name: str, folder: Path) -> Outcome:
    """Raises ScenarioError if a request is refused."""
    settings = Settings(home=folder / "home", port=servers.free_port())
    headers = {"Authorization": f"Bearer {ensure_owner_token(settings)}"}
    http = httpx.AsyncClient(
        base_url=settings.local_url, headers=headers, timeout=PATIENCE_SECONDS, trust_env=False
    )
    with (
        STAND_INS[name]() as provider,
        STAND_INS[FALLBACKS[name]]() as fallback,
        servers.temporal(folder) as temporal,
    ):
        provider.models = {id: replace(m, window=WINDOW) for id, m in provider.models.items()}
        settings = settings.but(temporal_port=temporal.port)
        brain = _brain(settings, provider, fallback, folder)
        owner = Owner(http, folder, [provider, fallback])

        async def is_up() -> bool:
            expect(not brain.has_quit, f"the brain to run:\n{brain.log.read_text()[-2_000:]}")
            return (await http.get("/health")).is_success

        async def crash() -> None:
            await asyncio.to_thread(brain.kill)
            brain.start()

        try:
            brain.start()
            await owner.until(is_up, "the brain")
            chat = await run_chat(owner, provider)
            times = {t for each in chat for t in re.findall(r"\d\d:\d\d", each.request.text)}
            expect(len(times) >= TURNS, f"a new time at each turn, not {len(times)} in all")
            return Outcome(chat, await run_task(owner, provider, fallback, crash))
        finally:
            brain.kill()
            await http.aclose()


def _brain(settings: Settings, provider: StandIn, fallback: StandIn, folder: Path) -> Process:
    env = servers.clean_environment() | provider.environment | fallback.environment
    env |= {
        "PYTHONPATH": str(ROOT),
        "VAGUS_HOME": str(settings.home),
        "VAGUS_WORKSPACE": str(folder / "workspace"),
        "VAGUS_PORT": str(settings.port),
        "VAGUS_TEMPORAL_ADDRESS": settings.temporal_target,
        "VAGUS_MODEL": provider.model,
        "VAGUS_MODEL_WINDOW": str(WINDOW),
        "VAGUS_FALLBACK_MODELS": fallback.model,
    }
    return Process(python("benchmarks.cache.fast_clock"), env, folder / "brain.log")
