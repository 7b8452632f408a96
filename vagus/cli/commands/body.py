"""`vagus body`, which loads nothing of the brain."""

import pkgutil
from importlib import import_module

import click

from vagus.errors import VagusError


def _kinds() -> list[str]:
    modules = pkgutil.iter_modules(import_module("bodies").__path__)
    return sorted(module.name for module in modules if module.ispkg)


@click.command(epilog=f"Kinds: {', '.join(_kinds())}.")
@click.argument("kind")
@click.option("--name", help="The name that it was paired under.")
@click.option("--url", help="The brain, as http://HOST:PORT. Or set VAGUS_URL.")
@click.option("--token", help="The token from `vagus pair`. Or set VAGUS_TOKEN.")
def body(kind: str, name: str | None, url: str | None, token: str | None) -> None:
    """Run a body on this device.

    `vagus pair` prints the whole command. The device remembers the address and the token.
    """
    module = kind.lower().replace("-", "_")
    if module not in _kinds():
        raise VagusError(f"There is no body of the kind {kind}. The kinds: {', '.join(_kinds())}.")
    import_module(f"bodies.{module}").main(name, url, token)
