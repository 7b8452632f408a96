"""The embedded Temporal server: its dev server, on a database file in the home."""

import json
from pathlib import Path

import yaml

from vagus.launch.programs import temporal_program
from vagus.running.shipped import TEMPORAL_CONFIG
from vagus.settings import Settings


def database_file(settings: Settings) -> Path:
    return settings.home / "temporal.db"


def server_command(settings: Settings) -> list[str]:
    """The command that runs it. Temporal is fetched first, if it has to be."""
    settings.home.mkdir(parents=True, exist_ok=True, mode=0o700)
    dynamic = yaml.safe_load((TEMPORAL_CONFIG / "dynamic.yaml").read_bytes())
    return [
        str(temporal_program(settings)),
        "server",
        "start-dev",
        # Its other ports, for metrics, HTTP and its own services, are bound to this address too.
        "--ip=127.0.0.1",
        f"--port={settings.temporal_port}",
        f"--ui-port={settings.temporal_ui_port}",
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
