"""`vagus body`, which loads nothing of the brain.

A kind is a package in `bodies/` with a `FORM`, or with `main(name, url, token, **options)` and any
click `OPTIONS`.
"""

import re
from functools import partial
from importlib import import_module

import click

from vagus import plugins
from vagus.errors import VagusError

COMMON = (
    click.Option(["--name"], help="The name that it was paired under."),
    click.Option(["--url"], help="The brain, as http://HOST:PORT. Or set VAGUS_URL."),
    click.Option(["--token"], help="The token from `vagus pair`. Or set VAGUS_TOKEN."),
)


class Kinds(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(plugins.files("__init__.py"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        kind, kinds = cmd_name.lower().replace("-", "_"), self.list_commands(ctx)
        if kind not in kinds:
            raise VagusError(
                f"There is no body of the kind {cmd_name}. The kinds: {', '.join(kinds)}."
            )
        module = import_module(f"bodies.{kind}")
        about = module.__doc__ or ""
        # click would not end a sentence before "docs/".
        summary = re.split(r"(?<=\.)\s", about)[0]
        command = click.Command(kind, params=list(COMMON), help=about, short_help=summary)
        if hasattr(module, "main"):
            command.params += getattr(module, "OPTIONS", ())
            command.callback = module.main
        else:
            # The light wheel has no body with a form, and so none of this.
            from vagus.cli.forms import options_of, secrets_help

            command.params += options_of(module.FORM)
            command.epilog = secrets_help(module.FORM)
            command.callback = partial(_run_form, kind)
        return command


def _run_form(
    kind: str, /, name: str | None, url: str | None, token: str | None, **options: str | bool | None
) -> None:
    from vagus.cli.by_hand import run_form

    run_form(kind, name, url, token, options)


@click.group(cls=Kinds, subcommand_metavar="KIND [OPTIONS]")
def body() -> None:
    """Run a body on this device.

    `vagus pair` prints the address and the token, and the device remembers them.
    """
