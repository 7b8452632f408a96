"""The brain's process: the gateway, the worker, or both."""

import argparse
import asyncio
import logging
import signal
import sys
from contextlib import suppress

from prompts.renderer import Prompts
from vagus.configuration.secrets import Redactor
from vagus.core.orders import DEFAULT_AGENT
from vagus.errors import VagusError
from vagus.settings import Settings, load_settings
from vagus.supervised import LASTING_ERROR, exit_with_supervisor
from workers.gateway import claim_port, run_gateway
from workers.logs import set_up_logs
from workers.metrics import keep_counting, set_up_runtime
from workers.temporal_worker import run_worker
from workers.wiring import open_brain, patiently

if sys.platform == "win32":
    from asyncio import run
else:
    from uvloop import run

log = logging.getLogger("workers.brain")


async def serve(settings: Settings, redact: Redactor, only: str | None = None) -> None:
    if only and settings.redis_url is None:
        raise VagusError(
            f"A {only} on its own meets the others through Redis. "
            "Set VAGUS_REDIS_URL, or use `vagus up`, which runs both in one process."
        )
    listener = claim_port(settings) if only != "worker" else None
    stop = asyncio.Event()
    async with open_brain(settings, redact) as brain:
        loop = asyncio.get_running_loop()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
        prompts = Prompts(settings.home)
        # Some of Temporal's services learn of a new namespace later than others.
        await patiently("Temporal", lambda: brain.agents.wake(DEFAULT_AGENT))
        async with asyncio.TaskGroup() as parts:
            if only != "gateway":
                parts.create_task(run_worker(brain, prompts, stop))
            if listener:
                parts.create_task(run_gateway(brain, prompts, listener, stop, alone=bool(only)))
            if listener and settings.metrics_port:
                parts.create_task(keep_counting(brain, stop))
            if only:
                where = f"at {settings.local_url}" if listener else f"on {brain.live.models['mid']}"
                log.info("The %s is running %s", only, where)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["gateway", "worker"])
    only = parser.parse_args().only
    exit_with_supervisor()
    try:
        settings = load_settings()
        redact = Redactor(settings)
        set_up_logs(settings, redact)
        set_up_runtime(settings)
        with suppress(KeyboardInterrupt):
            run(serve(settings, redact, only))
    except VagusError as error:
        print(error, file=sys.stderr)
        sys.exit(LASTING_ERROR)


if __name__ == "__main__":
    main()
