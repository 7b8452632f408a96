"""`vagus temporal`."""

import os
import subprocess
import sys

import click

from vagus.launch.programs import temporal_program
from vagus.settings import load_settings


@click.command(context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@click.argument("args", nargs=-1, type=click.UNPROCESSED)
def temporal(args: tuple[str, ...]) -> None:
    """Run Temporal's own CLI against this brain.

    \b
    vagus temporal workflow list
    vagus temporal workflow signal -w agent-vagus --name order --input '"Tidy up"'
    """
    settings = load_settings()
    command = [str(temporal_program(settings)), *args]
    # Variables meant for another cluster must not apply. The key stays off the command line.
    env = {name: value for name, value in os.environ.items() if name != "TEMPORAL_API_KEY"} | {
        "TEMPORAL_ADDRESS": settings.temporal_target,
        "TEMPORAL_NAMESPACE": settings.temporal_namespace,
    }
    if settings.temporal_api_key:
        env["TEMPORAL_API_KEY"] = settings.temporal_api_key.get_secret_value()
    if sys.platform == "win32":
        sys.exit(subprocess.call(command, env=env))
    os.execve(command[0], command, env)
