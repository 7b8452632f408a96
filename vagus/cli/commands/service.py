"""`vagus service`, which loads nothing of the brain, so that a device can use it too."""

import os
import re
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import click
from filelock import FileLock, Timeout

from vagus.cli.commands.body import body
from vagus.cli.main import IS_LIGHT
from vagus.core.base import digest
from vagus.env_file import own_environment
from vagus.errors import ConflictError, NotFoundError, VagusError
from vagus.launch.login.entry import LoginItem, Start
from vagus.running.run_folder import RunFolder
from vagus.settings import load_settings
from vagus.supervised import exit_with_supervisor
from vagus.terminal import json_option, show, show_json, show_table

if sys.platform == "win32":
    from vagus.launch.login import windows as system
elif sys.platform == "darwin":
    from vagus.launch.login import launchd as system
else:
    from vagus.launch.login import systemd as system

BRAIN = "brain"
FOR_A_BODY = "vagus service install body KIND"
# At login no shell has set these.
KEPT = re.compile(r"VAGUS_.*|OLLAMA_HOST|PATH|SSL_CERT_FILE|.*_(API_KEY|API_BASE|PROXY)", re.I)


@click.group()
def service() -> None:
    """Start the brain or a body at login."""


@service.command(context_settings={"allow_interspersed_args": False})
@click.option("--no-desktop", is_flag=True, help="Do not lend this computer's files and shell.")
@click.argument("words", nargs=-1, metavar="[body KIND [OPTIONS]]")
def install(no_desktop: bool, words: tuple[str, ...]) -> None:
    """Start the brain, or a body, now and at each login.

    It keeps this shell's VAGUS_ variables, providers' keys, proxies and PATH, in a file that only
    you can read. Run it again to change those, or the options.
    """
    settings = load_settings()
    if IS_LIGHT and not words:
        raise VagusError(f"This is vagus-body, which has no brain. Name a body: `{FOR_A_BODY}`.")
    if words and no_desktop:
        raise VagusError("--no-desktop is for the brain. Leave it out for a body.")
    entry = LoginItem.named(settings.home, _body_name(words) if words else BRAIN)
    if not words and RunFolder(settings.home).supervised and not entry.is_running:
        raise ConflictError(f"Vagus is running on {settings.home}. Stop it first: `vagus down`.")
    arguments = words or ("up", "--no-browser", *["--no-desktop"] * no_desktop)
    start = Start(arguments=arguments, folder=str(Path.cwd()), variables=_variables(words))
    is_new = not entry.file.exists()
    RunFolder(settings.home).create()
    entry.start.write(start)
    try:
        system.install(entry)
    except (VagusError, OSError):
        if is_new:
            _remove(entry)
        raise
    show(f"Installed {entry.name}. It is starting, and will at each login.")
    show(f"It keeps these as they are now: {', '.join(sorted(start.variables))}.")
    show(f"Its output: {system.output(entry)}")


@service.command()
@json_option
def status(as_json: bool) -> None:
    """List what starts at login, and whether it is running."""
    found = [
        {
            "name": entry.name,
            "state": "running" if entry.is_running else "stopped",
            "output": system.output(entry),
        }
        for entry in LoginItem.all_in(load_settings().home)
    ]
    if as_json:
        show_json(found)
    elif found:
        show_table(["Name", "State", "Output"], (list(each.values()) for each in found))
    elif IS_LIGHT:
        show(f"Nothing starts at login. `{FOR_A_BODY}` makes a body do so.")
    else:
        show("Nothing starts at login. `vagus service install` makes the brain do so.")


@service.command()
@click.argument("words", nargs=-1, metavar="[NAME]")
def uninstall(words: tuple[str, ...]) -> None:
    """Stop the brain, or the body NAME, and start it no more. Its data stays."""
    name = "-".join(words).lower() or BRAIN
    entries = {entry.name: entry for entry in LoginItem.all_in(load_settings().home)}
    if not (entry := entries.get(name) or entries.get(f"body-{name}")):
        raise NotFoundError(f"{name} does not start at login. `vagus service status` lists those.")
    _remove(entry)
    if entry.is_running:
        raise VagusError(
            f"{entry.name} starts at login no more, but the system did not stop it. "
            "Log out, or for the brain run `vagus down`."
        )
    show(f"Uninstalled {entry.name}.")


@service.command(hidden=True)
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.pass_context
def run(context: click.Context, file: Path) -> None:
    """What the system starts."""
    exit_with_supervisor()
    entry = LoginItem(file.absolute())
    start = entry.start.read()
    os.environ.update(start.variables | {"VAGUS_HOME": str(entry.home)})
    # Paths among a body's options start from there.
    with suppress(OSError):
        os.chdir(start.folder)
    try:
        with FileLock(entry.lock, timeout=1):
            context.find_root().command.main(start.arguments, "vagus", standalone_mode=False)
    except Timeout:
        raise ConflictError(f"{entry.name} is running already.") from None


def _body_name(words: tuple[str, ...]) -> str:
    """Its options are checked now, since nobody is there to read a refusal at login."""
    if words[0] != "body" or len(words) < 2:
        raise VagusError(f"Name nothing, for the brain, or a body: `{FOR_A_BODY}`.")
    kind = body.get_command(click.get_current_context(), words[1])
    assert kind
    options = kind.make_context(f"vagus body {kind.name}", list(words[2:])).params
    name = str(options["name"] or kind.name).lower()
    return f"body-{name if re.fullmatch(r'[a-z0-9_-]{1,24}', name) else digest(name)}"


def _variables(words: tuple[str, ...]) -> dict[str, str]:
    """Not those that came from `.env`, or a later change to it would have no effect."""
    module = import_module(f"bodies.{words[1].lower().replace('-', '_')}") if words else None
    form = getattr(module, "FORM", None)
    own = {setting.variable for setting in form.settings} if form else set()
    return {n: v for n, v in own_environment().items() if v and (n in own or KEPT.fullmatch(n))}


def _remove(entry: LoginItem) -> None:
    system.uninstall(entry)
    entry.file.unlink()
