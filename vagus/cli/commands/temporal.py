"""`vagus temporal`."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from vagus.cli.proving import with_proof
from vagus.launch.programs import temporal_program
from vagus.settings import load_settings


@click.command(context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@click.argument("args", nargs=-1, type=click.UNPROCESSED)
def temporal(args: tuple[str, ...]) -> None:
    """Run Temporal's own CLI against this brain. A signal gets your proof.

    \b
    vagus temporal workflow list
    vagus temporal workflow signal -w agent-vagus --name order --input '"Tidy up"'
    """
    settings = load_settings()
    program = str(temporal_program(settings))
    # Variables meant for another cluster must not apply. The key stays off the command line.
    env = {name: value for name, value in os.environ.items() if name != "TEMPORAL_API_KEY"} | {
        "TEMPORAL_ADDRESS": settings.temporal_target,
        "TEMPORAL_NAMESPACE": settings.temporal_namespace,
    }
    if settings.temporal_api_key:
        env["TEMPORAL_API_KEY"] = settings.temporal_api_key.get_secret_value()

    def output_of(other: Sequence[str]) -> bytes:
        return subprocess.run([program, *other], env=env, capture_output=True, check=False).stdout

    with TemporaryDirectory() as folder:
        proven = with_proof(settings, args, Path(folder), output_of)
        if proven is not args or sys.platform == "win32":
            sys.exit(subprocess.call([program, *proven], env=env))
    os.execve(program, [program, *args], env)
