"""Offering to believe a server's hints, and showing what comes of that."""

import click

from bodies.mcp import adding
from bodies.mcp.server import RESOURCE_TOOLS, Server, Trust
from bodies.mcp.shelf import Shelf
from vagus.host import wait_until
from vagus.sdk import can_ask, note, safe_line, show

MEANINGS = {
    ("read", False): "Read unasked",
    ("read", True): "Read the open world, and may ask after outside text",
    ("write", False): "Write, and ask after outside text",
    ("write", True): "Write, and ask after outside text",
    ("risky", True): "Always ask",
}


def offer(shelf: Shelf, name: str, answer: bool | None) -> None:
    """`answer` is a flag's. With none, a terminal is asked unless it has answered before."""
    if answer is not None:
        return decide(shelf, name, answer)
    server = shelf.read(name)
    hints = _open_to_hints(shelf, server)
    if server.hinted is not None or all(each.effect != "read" for each in hints.values()):
        return None
    if any(each.effect == "read" for tool, each in hints.items() if tool not in RESOURCE_TOOLS):
        claim = f"{name} marks some tools read-only."
    else:
        claim = f"{name} offers resources as safe to read."
    if not can_ask():
        return note(f"{claim} To believe it: vagus mcp trust {name}")
    show(f"{claim} Nothing can check that. By its hints these would:")
    _show(hints)
    believed = click.confirm(f"Trust {name}'s hints?", default=False, err=True)
    # What was shown, whatever the server has said since.
    _save(shelf, name, hints if believed else {})
    return note(f"To change that: vagus mcp trust {name}{' --no' if believed else ''}")


def decide(shelf: Shelf, name: str, believed: bool) -> None:
    status = shelf.status(name)
    if not (believed and status):
        _save(shelf, name, {})
        show(f"{name}: its hints are not trusted.")
    else:
        hints = _open_to_hints(shelf, _save(shelf, name, status.hints))
        show(f"{name}: its hints are trusted.{' By them these tools:' if hints else ''}")
        _show(hints)
        if kept := len(status.hints) - len(hints):
            note(
                f"What you set with `effect` still holds for {kept} of its tools. "
                f"To drop that: vagus mcp trust {name} --reset"
            )


def _open_to_hints(shelf: Shelf, server: Server) -> dict[str, Trust]:
    hints = status.hints if (status := shelf.status(server.name)) else {}
    return {tool: trust for tool, trust in hints.items() if not server.set_by_owner(tool)}


def _save(shelf: Shelf, name: str, hinted: dict[str, Trust]) -> Server:
    with shelf.editing():
        server = shelf.read(name).but(hinted=hinted)
        shelf.save(server)
    wait_until(lambda: not adding.is_hosted(shelf) or shelf.live_status(server), 5)
    return server


def _show(hints: dict[str, Trust]) -> None:
    for meaning in dict.fromkeys(MEANINGS.values()):
        if tools := [tool for tool, t in hints.items() if MEANINGS[t.effect, t.sends] == meaning]:
            show(f"  {meaning}: {safe_line(', '.join(tools), 100_000)}")
