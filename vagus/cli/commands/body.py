"""`vagus body`, which loads nothing of the brain.

A kind is a package in `bodies/` with `main(name, url, token, **options)`, and any click `OPTIONS`.
"""

import os
import re
from functools import partial
from importlib import import_module

import click

from vagus import plugins, sdk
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
        options = [*COMMON, *getattr(module, "OPTIONS", ())]
        if form := getattr(module, "FORM", None):
            options += [
                click.Option([f"--{s.name.replace('_', '-')}"], help=s.help or s.label)
                for s in form.settings
                if s.kind != "secret"
            ]
        about = module.__doc__ or ""
        # click would not end a sentence before "docs/".
        summary = re.split(r"(?<=\.)\s", about)[0]
        main = partial(_run, kind, form) if form else module.main
        return click.Command(kind, callback=main, params=options, help=about, short_help=summary)


def _run(
    kind: str, form: "sdk.Form", name: str | None, url: str | None, token: str | None, **given: str
) -> None:
    values = {
        s.name: given.get(s.name) or os.environ.get(s.variable or "", "") or s.default
        for s in form.settings
    }
    start = sdk.Start(name or kind, sdk.load_settings().home, values, url, token)
    sdk.run_until_stopped(import_module(f"bodies.{kind}.run").serve(start), f"bodies.{kind}")


@click.group(cls=Kinds, subcommand_metavar="KIND [OPTIONS]")
def body() -> None:
    """Run a body on this device.

    `vagus pair` prints the address and the token, and the device remembers them.
    """
