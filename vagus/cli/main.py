"""The `vagus` command. Each sub-command's module is loaded only when it is used."""

import io
import sys
from importlib import import_module
from keyword import iskeyword
from typing import NoReturn

import click

from vagus.cli.text import INTERRUPTED, note, safe_line
from vagus.errors import VagusError

# For each heading of the help: its commands, and the module that holds each.
SECTIONS = {
    "Give orders": {"do": "do", "follow": "do", "tasks": "tasks"},
    "Talk": {"open": "open", "desktop": "desktop"}
    | {"chat": "chat", "chats": "chat", "mind": "mind", "agents": "mind"},
    "Steer a task": dict.fromkeys(
        ["pause", "resume", "cancel", "retry", "decide", "reply", "correct"], "steer"
    )
    | {"rewind": "rewind"},
    "Approve calls": dict.fromkeys(["approvals", "approve", "deny", "rules"], "approvals"),
    "Devices": dict.fromkeys(["pair", "bodies", "revoke"], "devices") | {"body": "body"},
    "Teach it": {"skills": "skills", "import": "imports", "memory": "memory"}
    | {"routines": "routines"},
    "Run the brain": dict.fromkeys(["up", "down", "gateway", "worker"], "serve")
    | dict.fromkeys(["backup", "restore"], "backup"),
    "Look inside": {name: name for name in ["doctor", "prompts", "usage", "temporal"]},
}
MODULES = {name: module for section in SECTIONS.values() for name, module in section.items()}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in MODULES:
            raise click.NoSuchCommand(cmd_name, possibilities=MODULES, ctx=ctx)
        module = import_module(f"vagus.cli.commands.{MODULES[cmd_name]}")
        command: click.Command = getattr(module, cmd_name + "_" * iskeyword(cmd_name))
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, names in SECTIONS.items():
            with formatter.section(heading):
                formatter.write_dl(
                    [(f"{n:<9}", self.get_command(ctx, n).get_short_help_str(66)) for n in names]
                )


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="vagus", message="vagus %(version)s")
def vagus() -> None:
    """One durable brain, many bodies.

    Start with: vagus do "Sort the files in this folder by type"
    """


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
