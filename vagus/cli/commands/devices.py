"""Pairing, listing and revoking bodies."""

import shlex
from typing import get_args

import click
from pydantic import ValidationError

from vagus.cli.job import brain
from vagus.client import Client
from vagus.connections.types import ConnectionInfo
from vagus.core.base import explain
from vagus.core.tools import Role
from vagus.core.views import BodyInfo, Paired, Pairing
from vagus.devices.types import RevokedBody
from vagus.errors import VagusError
from vagus.running.health import is_loopback
from vagus.terminal import json_option, local_time, note, safe_line, show, show_json, show_table


@click.command()
@click.argument("name")
@click.option(
    "--role",
    type=click.Choice(get_args(Role), case_sensitive=False),
    default="tools",
    show_default=True,
    help="Whom it may speak for: nobody, guests, or you.",
)
@click.option("--display-name", help="What approvals and the model call it.")
@json_option
def pair(name: str, role: Role, display_name: str | None, as_json: bool) -> None:
    """Make a token for a device, and print how it joins.

    NAME is up to 24 letters and digits, with single - or _ between them. Pairing a name again
    replaces its token.
    """
    try:
        pairing = Pairing(name=name, role=role, display_name=display_name)
    except ValidationError as error:
        if error.errors()[0]["loc"] != ("name",):
            raise VagusError(f"The pairing is not valid: {explain(error)}") from None
        raise VagusError(
            f"A device cannot be named {name!r}. Use up to 24 of A-Z, a-z and 0-9, with single "
            "- or _ between them; --display-name takes any words."
        ) from None
    paired = Client().post(Paired, "bodies", body=pairing)
    if as_json:
        show_json(paired)
        return
    url, token = shlex.quote(paired.url), paired.token
    show(f"Paired {paired.name}, with the role {paired.role}. On the device, run:\n")
    show(f"  vagus body desktop --name {paired.name} --url {url} --token {token}\n")
    show("In place of `desktop`, `vagus body --help` lists the other kinds.")
    show(f"Or, for a body of your own on the SDK:\n\n  VAGUS_URL={url}\n  VAGUS_TOKEN={token}\n")
    show("The token is shown only this once.")
    if is_loopback(paired.url):
        show(
            "Only this computer can reach that address. For another device, start the brain with "
            "VAGUS_HOST=0.0.0.0 (and VAGUS_PUBLIC_URL, behind a proxy) and pair again."
        )


@click.command()
@json_option
def bodies(as_json: bool) -> None:
    """List the paired devices and their tools."""
    client = Client()
    known = client.get(list[BodyInfo], "bodies")
    if as_json:
        show_json(known)
        return
    if known:
        show_table(["Name", "Called", "State", "Role", "Last used", "Tools"], map(_row, known))
    else:
        show("No device is paired. Add one with `vagus pair NAME`.")
    for body in client.get(list[RevokedBody], "revoked"):
        note(body.notice)
    for each in client.get(list[ConnectionInfo], "connections"):
        if each.problem:
            note(f"{each.name}: {safe_line(each.problem, 1_000)}", "red")
        elif each.code:
            note(f"{each.name} has no owner yet. `vagus connections` shows how to claim it.")


@click.command()
@click.argument("name")
@click.option("--undo", is_flag=True, help="Let it back in, with the token that it had.")
@click.option("--forget", is_flag=True, help="End its token for good, and free its name.")
def revoke(name: str, undo: bool, forget: bool) -> None:
    """Disconnect a device and refuse its token.

    That holds across restarts, for this computer's `desktop` too. If a token may have been stolen,
    do not undo this: `vagus pair NAME` makes a new one.
    """
    if undo and forget:
        raise click.UsageError("Give --undo or --forget, not both.")
    with brain() as client:
        if undo:
            client.send("revoked", name, "undo")
            show(f"{name} is let back in. If its program has ended, start it again.")
            note("Its standing rules, its schedules and its place in an agent are not restored.")
            return
        if name not in {body.name for body in client.get(list[RevokedBody], "revoked")}:
            client.delete("bodies", name)
        if forget:
            client.delete("revoked", name)
            show(f"Revoked {name}, for good.")
        else:
            show(f"Revoked {name}. It stays out until: vagus revoke {name} --undo")


def _row(body: BodyInfo) -> list[str]:
    return [
        body.name,
        body.display_name,
        ("online" if body.online else "offline")
        + (f", {body.undelivered} undelivered" if body.undelivered else ""),
        body.role,
        local_time(body.last_used) if body.last_used else "never",
        ", ".join(body.tools),
    ]
