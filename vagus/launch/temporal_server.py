"""The embedded Temporal server: its dev server, on a database file in the home."""

import json
import secrets
from pathlib import Path
from urllib.parse import urlsplit

import yaml

from vagus.launch.ports import free_port
from vagus.launch.programs import temporal_program
from vagus.running.shipped import TEMPORAL_CONFIG
from vagus.settings import Settings


def database_file(settings: Settings) -> Path:
    return settings.home / "temporal.db"


def hidden_address() -> str:
    """For its Web UI, which answers any page whose name points there. Only the gateway knows it."""
    host = "127." + ".".join(str(1 + secrets.randbelow(254)) for _ in range(3))
    try:
        return f"http://{host}:{free_port(host)}"
    except OSError:
        # macOS has only the one loopback address.
        return f"http://127.0.0.1:{free_port()}"


def server_command(settings: Settings) -> list[str]:
    """The command that runs it. Temporal is fetched first, if it has to be."""
    ui = urlsplit(settings.temporal_ui_server or hidden_address())
    settings.home.mkdir(parents=True, exist_ok=True, mode=0o700)
    dynamic = yaml.safe_load((TEMPORAL_CONFIG / "dynamic.yaml").read_bytes())
    return [
        str(temporal_program(settings)),
        "server",
        "start-dev",
        # Its other ports, for metrics, HTTP and its own services, are bound to this address too.
        "--ip=127.0.0.1",
        f"--port={settings.temporal_port}",
        f"--ui-ip={ui.hostname}",
        f"--ui-port={ui.port}",
        f"--namespace={settings.temporal_namespace}",
        f"--db-filename={database_file(settings)}",
        "--sqlite-pragma=journal_mode=WAL",
        "--disable-config-env",
        "--disable-config-file",
        *(
            f"--dynamic-config-value={name}={json.dumps(values[0]['value'])}"
            for name, values in dynamic.items()
        ),
    ]
