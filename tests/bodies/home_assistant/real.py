"""Installing and starting the real Home Assistant Core."""

import subprocess
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from tests.harness.servers import Server, free_port, shared_cache
from vagus.launch.programs import conda_environment, program_in

VERSION = "2026.12.2"
# Its first start compiles thousands of modules.
START_SECONDS = 600
# What the demo devices and the list of services import. Home Assistant pins them.
EXTRAS = (
    "aiohasupervisor av gazetteer-matcher ha-ffmpeg hassil home-assistant-intents mutagen numpy "
    "pymicro-vad pyspeex-noise PyTurboJPEG"
)


def python():
    prefix = conda_environment(shared_cache(), "home-assistant", ("python 3.14.*", "uv"))
    program, stamp = program_in(prefix, "python"), prefix / f".core-{VERSION}"
    if not stamp.exists():
        install = [program_in(prefix, "uv"), "pip", "install", "--quiet", "--python", program]
        subprocess.run([*install, f"homeassistant=={VERSION}"], check=True, cwd=prefix)
        pins = next(prefix.glob("lib/*/site-packages/homeassistant/package_constraints.txt"))
        subprocess.run([*install, "--constraints", pins, *EXTRAS.split()], check=True, cwd=prefix)
        stamp.touch()
    return program


@contextmanager
def running(folder):
    """Gives its port, and its owner's token."""
    port = free_port()
    command = [python(), Path(__file__).with_name("real_core.py"), folder, str(port)]
    with patch("tests.harness.servers.START_SECONDS", START_SECONDS):
        server = Server(command, port, folder / "log")
    try:
        yield port, (folder / "token").read_text()
    finally:
        server.kill()
