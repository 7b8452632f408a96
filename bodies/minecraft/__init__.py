"""A bot in Minecraft Java Edition. It remembers its options; docs/minecraft.md describes it."""

from typing import Any

import click

OPTIONS = (
    click.Option(["--practice"], is_flag=True, help="Play in a local world that needs no game."),
    click.Option(["--host"], help="The server. By default, this computer."),
    click.Option(["--port"], help="Its port. By default, or as `auto`, a LAN world is found."),
    click.Option(["--version"], help="The game's version. By default, `auto`."),
    click.Option(["--auth"], metavar="offline|microsoft", help="How to log in."),
    click.Option(["--username"], help="Its name in the game, or the Microsoft account."),
    click.Option(["--on"], multiple=True, metavar="REFLEX", help="Switch a reflex on."),
    click.Option(["--off"], multiple=True, metavar="REFLEX", help="Switch a reflex off."),
    click.Option(
        ["--ignore"], multiple=True, metavar="PLAYER", help='Do not hear them; "" hears all.'
    ),
    click.Option(
        ["--commands/--no-commands"], default=None, help="Let your own orders use server commands."
    ),
)


def main(name: str | None, url: str | None, token: str | None, **options: Any) -> None:
    # The reflex worker imports this package too, and needs none of the rest.
    from bodies.minecraft.launch import launch

    launch(name, url, token, **options)
