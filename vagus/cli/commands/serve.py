"""The commands that run a brain, or a part of one."""

import runpy
import sys
import threading
from contextlib import suppress

import click

from vagus.connections.files import ConnectionFiles
from vagus.core.orders import LOCAL_DESKTOP
from vagus.errors import VagusError
from vagus.launch.down import kill_brain, stop_brain
from vagus.running.run_folder import RunFolder
from vagus.settings import Settings, load_settings
from vagus.terminal import show


@click.command()
@click.option("--no-browser", is_flag=True, help="Do not open the web app.")
@click.option("--no-desktop", is_flag=True, help="Do not lend this computer's files and shell.")
def up(no_browser: bool, no_desktop: bool) -> None:
    """Start everything, in the foreground.

    That is Temporal with its Web UI, the gateway and worker, the desktop body and, if no other
    model is found, the local one. A part that dies is started again. Ctrl-C stops them all, and
    tasks go on at the next start.
    """
    from vagus.launch.up import bring_up

    settings = load_settings()
    opening = threading.Thread(target=_open_the_app, args=(settings,), daemon=True)

    def on_ready() -> None:
        _say('Ready. In another terminal: vagus do "...". Ctrl-C stops Vagus.')
        _say(f"The web app is at {settings.local_url}. `vagus open` signs a browser in.")
        if not no_desktop:
            _say_if_revoked(settings)
        _say_of_connections(settings)
        # After a restart, the page is open already.
        if not no_browser and opening.ident is None:
            opening.start()

    bring_up(settings, say=_say, on_ready=on_ready, desktop=not no_desktop)
    _say("Stopped. Open tasks go on at the next start.")


@click.command()
@click.option("--kill", is_flag=True, help="Kill every part with no warning, as a crash would.")
def down(kill: bool) -> None:
    """Stop this home's brain. Tasks go on at the next start."""
    run = RunFolder(load_settings().home)
    if kill and (killed := kill_brain(run)):
        show("Killed " + ", ".join(f"{name} (pid {pid})" for name, pid in killed.items()) + ".")
    elif stop_brain(run):
        show("Stopped.")
    else:
        show(f"No brain is running on {run.home}.")


@click.command()
def gateway() -> None:
    """Run one gateway (REST and the bodies' sockets), for servers.

    It needs VAGUS_TEMPORAL_ADDRESS, VAGUS_DATABASE_URL and VAGUS_REDIS_URL. Run any number; on
    several hosts they also need VAGUS_OWNER_TOKEN and VAGUS_S3_URL.
    """
    _become("gateway")


@click.command()
def worker() -> None:
    """Run one Temporal worker, for servers.

    It needs VAGUS_TEMPORAL_ADDRESS, VAGUS_DATABASE_URL and VAGUS_REDIS_URL. Run any number.
    """
    _become("worker")


def _become(role: str) -> None:
    # In this very process, so that whatever ends the command ends the part, on any system.
    sys.argv[1:] = ["--only", role]
    runpy.run_module("workers.brain", run_name="__main__", alter_sys=True)


def _say_if_revoked(settings: Settings) -> None:
    from vagus.client import Client
    from vagus.devices.types import RevokedBody

    with suppress(VagusError):
        for body in Client(settings).get(list[RevokedBody], "revoked"):
            if body.name == LOCAL_DESKTOP:
                _say(body.notice)


def _say_of_connections(settings: Settings) -> None:
    """What they printed while the brain was starting was not shown."""
    if not ConnectionFiles(settings.home).revisions():
        return
    from vagus.cli.setup.connecting import claim_words
    from vagus.connections.service import Connections

    for each in Connections(settings).describe_all():
        if each.problem or each.code:
            _say(f"{each.name}: {each.problem}" if each.problem else claim_words(each))


def _say(line: str) -> None:
    # The parts are still looked after when the terminal, or whatever read this, has gone.
    with suppress(OSError):
        show(line)


def _open_the_app(settings: Settings) -> None:
    from vagus.browsing import browse, has_browser
    from vagus.cli.commands.open import sign_in_link
    from vagus.client import Client

    try:
        if has_browser():
            # This home's brain, whichever one VAGUS_URL sends other commands to.
            browse(sign_in_link(Client(settings.but(url=None, token=None))))
    except (VagusError, OSError) as error:
        _say(f"The web app was not opened: {error}")
