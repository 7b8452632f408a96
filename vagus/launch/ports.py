"""The ports that a brain listens on."""

import errno
import socket
from contextlib import ExitStack

from vagus.settings import Settings


def port_problem(settings: Settings) -> str | None:
    """Why a brain could not listen where the settings say, if it could not."""
    wanted = {"VAGUS_PORT": (settings.host, settings.port)}
    if not settings.temporal_address:
        wanted["VAGUS_TEMPORAL_PORT"] = ("127.0.0.1", settings.temporal_port)
        wanted["VAGUS_TEMPORAL_UI_PORT"] = ("127.0.0.1", settings.temporal_ui_port)
    # All are held together, so that one port named twice is found too.
    with ExitStack() as held:
        for variable, (host, port) in wanted.items():
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            try:
                held.enter_context(socket.create_server((host, port), family=family))
            except OSError as error:
                if error.errno == errno.EADDRINUSE:
                    return f"Port {port} is in use. Stop what uses it, or set {variable}."
                if error.errno == errno.EACCES:
                    return f"Port {port} is not open to this user. Set {variable} to another."
                return (
                    f"Vagus cannot listen on {host}. "
                    "Set VAGUS_HOST to an address of this computer, or to 0.0.0.0 for all."
                )
    return None


def free_port(host: str = "127.0.0.1") -> int:
    with socket.create_server((host, 0)) as probe:
        return int(probe.getsockname()[1])
