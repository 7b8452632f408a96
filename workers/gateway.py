"""Serves the gateway."""

import asyncio
import logging
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from api.app import create_app
from api.routes.sessions import make_link
from api.temporal_ui.signpost import Signpost
from prompts.renderer import Prompts
from vagus.brain import Brain
from vagus.core.orders import LOCAL_DESKTOP
from vagus.core.views import Pairing
from vagus.errors import VagusError
from vagus.sdk.protocol import MAX_FRAME_BYTES, PING_SECONDS, PING_TIMEOUT_SECONDS
from vagus.settings import Settings, ensure_owner_token
from vagus.web_app.sessions import Sessions

log = logging.getLogger(__name__)


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The process handles signals, for the worker as well."""
        yield


def claim_port(settings: Settings) -> socket.socket:
    """Bound but not listening, so that a port in use shows before anything slow begins."""
    listener = socket.socket(socket.AF_INET6 if ":" in settings.host else socket.AF_INET)
    if os.name == "posix":
        # On Windows this option would let two servers share the port.
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    try:
        listener.bind((settings.host, settings.port))
    except OSError as error:
        raise VagusError(
            f"The gateway cannot use {settings.host}:{settings.port} ({error.strerror}). "
            "Stop what holds the port, or set VAGUS_PORT or VAGUS_HOST to another."
        ) from None
    return listener


def _claim_signpost(settings: Settings) -> socket.socket | None:
    if settings.temporal_address or not settings.temporal_ui_server:
        return None
    try:
        return socket.create_server(("127.0.0.1", settings.temporal_ui_port))
    except OSError as error:
        log.warning("%s does not lead to Temporal's Web UI: %s", settings.temporal_ui, error)
        return None


async def run_gateway(
    brain: Brain,
    prompts: Prompts,
    listener: socket.socket,
    stop: asyncio.Event,
    alone: bool = False,
) -> None:
    """`alone` means on a server, where no `vagus up` opens a browser."""
    settings = brain.settings
    is_first_start = not (settings.owner_token or settings.token_file.exists())
    app = create_app(brain, prompts, ensure_owner_token(settings))
    if alone and is_first_start:
        await _invite_the_owner(settings, app.state.sessions)
    if token := settings.desktop_token:
        desktop = Pairing(name=LOCAL_DESKTOP, display_name="This computer")
        await brain.store.bodies.pair(desktop, token.get_secret_value())
    listeners = [listener]
    if signpost := _claim_signpost(settings):
        listeners.append(signpost)
        app.add_middleware(Signpost, settings.temporal_ui_port, settings.local_url)
    server = _Server(
        uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            lifespan="off",
            ws_max_size=MAX_FRAME_BYTES,
            ws_ping_interval=PING_SECONDS,
            ws_ping_timeout=PING_TIMEOUT_SECONDS,
            ws_per_message_deflate=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=1,
        )
    )
    async with asyncio.TaskGroup() as jobs:
        jobs.create_task(server.serve(listeners))
        await stop.wait()
        server.should_exit = True


async def _invite_the_owner(settings: Settings, sessions: Sessions) -> None:
    """Only once, since output is often kept and read by others. The log would redact the link."""
    link = await make_link(sessions)
    print(
        f"Sign in within {link.minutes} minutes, once: {settings.advertised_url}{link.path}\n"
        "`vagus open --print`, run beside this gateway, makes another link.\n"
        f"The owner's token is in {settings.token_file}. "
        "A gateway with another home needs it as VAGUS_OWNER_TOKEN.",
        flush=True,
    )
