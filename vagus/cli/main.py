"""The `vagus` command. Each sub-command's module is loaded only when it is used."""

import io
import sys
from importlib import import_module
from importlib.util import find_spec
from keyword import iskeyword
from typing import NoReturn

import click

from vagus import plugins
from vagus.errors import VagusError
from vagus.terminal import INTERRUPTED, note, safe_line

FROM_BODIES = {kind: f"bodies.{kind}.commands" for kind in plugins.files("commands.py")}
# For each heading of the help: its commands, and the module that holds each.
SECTIONS = {
    "Begin": {"setup": "setup"}
    | dict.fromkeys(["connect", "connections", "disconnect"], "connect"),
    "Give orders": {"do": "do", "follow": "do", "tasks": "tasks"},
    "Talk": {"open": "open", "desktop": "desktop"}
    | {"chat": "chat", "chats": "chat", "mind": "mind", "agents": "mind"},
    "Steer a task": dict.fromkeys(
        ["pause", "resume", "cancel", "retry", "decide", "reply", "correct"], "steer"
    ),
    "Take it back": dict.fromkeys(["undo", "receipt", "diff"], "undo") | {"rewind": "rewind"},
    "Approve calls": dict.fromkeys(["approvals", "approve", "deny", "rules"], "approvals"),
    "Later, or when something happens": {"schedule": "schedule"}
    | dict.fromkeys(["when", "events", "webhook"], "events"),
    "Devices": dict.fromkeys(["pair", "bodies", "revoke"], "devices")
    | {"body": "body"}
    | FROM_BODIES,
    "Teach it": {"instructions": "instructions", "skills": "skills", "import": "imports"}
    | {"memory": "memory", "routines": "routines"},
    "Run the brain": dict.fromkeys(["up", "down", "gateway", "worker"], "serve")
    | dict.fromkeys(["backup", "restore"], "backup")
    | {"service": "service"},
    "Look inside": {name: name for name in ["doctor", "prompts", "usage", "temporal"]},
}
MODULES = {name: module for section in SECTIONS.values() for name, module in section.items()}

# The light wheel, for devices, has no brain.
IS_LIGHT = find_spec("vagus.cli.commands.do") is None
OFFERED = ["body", "service"] if IS_LIGHT else list(MODULES)
START = "vagus body --help" if IS_LIGHT else 'vagus do "Sort the files in this folder by type"'


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return OFFERED

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in MODULES:
            raise click.NoSuchCommand(cmd_name, possibilities=OFFERED, ctx=ctx)
        if cmd_name not in OFFERED:
            raise VagusError(
                f"This is vagus-body, which only runs bodies. Run `vagus {cmd_name}` beside the "
                "brain, where the whole of Vagus is installed."
            )
        module = import_module(FROM_BODIES.get(cmd_name, f"vagus.cli.commands.{MODULES[cmd_name]}"))
        command: click.Command = getattr(module, cmd_name + "_" * iskeyword(cmd_name))
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, section in SECTIONS.items():
            names = [name for name in section if name in OFFERED]
            rows = [(f"{n:<12}", self.get_command(ctx, n).get_short_help_str(66)) for n in names]
            if rows:
                with formatter.section(heading):
                    formatter.write_dl(rows)


@click.group(
    cls=LazyGroup,
    help=f"One durable brain, many bodies.\n\nStart with: {START}",
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(
    package_name="vagus-body" if IS_LIGHT else "vagus", message="%(package)s %(version)s"
)
def vagus() -> None:
    pass


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        sys.exit(vagus.main(prog_name="vagus", standalone_mode=False, windows_expand_args=False))
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        sys.exit(0)
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "vagus"
        _fail(f"{error.format_message()} See `{command} --help`.", error.exit_code)
    except click.Abort:
        sys.exit(INTERRUPTED)
    except VagusError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))


def _fail(message: str, code: int = 1) -> NoReturn:
    note(f"Error: {safe_line(message, 2_000)}")
    sys.exit(code)
