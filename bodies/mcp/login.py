"""Signing in to a hosted server, with the owner at the terminal."""

import asyncio
import logging
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from urllib.parse import parse_qs, urlsplit

import httpx2
from mcp.client.oauth import (
    Challenge,
    Discovery,
    OAuthError,
    OAuthSteps,
    OAuthUnavailableError,
    PendingAuthorization,
    PreRegistrationRequiredError,
    RegisteredClient,
    StepContext,
    authorize_in_browser,
)

from bodies.mcp.launching import Launch, prepare
from bodies.mcp.server import Server
from bodies.mcp.shelf import Shelf
from bodies.mcp.sign_in import REDIRECT_URI, Tokens, auth_for
from vagus import VagusError
from vagus.sdk import browse, make_private_folder, note, one_line, safe_line

PATIENCE_SECONDS = 600


def sign_in(shelf: Shelf, server: Server, *, browser: bool) -> str:
    """Stores the tokens. Returns the issuer to hold the owner's own app to, if there is one."""
    name, launch = server.name, prepare(server.definition, shelf.home)
    if launch.transport == "stdio":
        raise VagusError(f'{name} is a program here, with no sign-in. Give it its key in "env".')
    if launch.has_credentials:
        raise VagusError(
            f'{name} is given credentials in its "headers" or "url". To sign in instead, '
            "take them out of the file and add it again."
        )
    logging.getLogger("mcp").setLevel(logging.CRITICAL)
    folder = shelf.sign_in_folder(name)
    make_private_folder(folder)
    status = shelf.status(name)
    asked = (
        Challenge(server_url=launch.url, params=status.challenge)
        if status and status.challenge
        else None
    )
    try:
        return asyncio.run(_authorize(server, launch, Tokens(folder), asked, browser))
    except OAuthError as error:
        why = launch.hide(_why(error, name))
        raise VagusError(f"{name} is not signed in. {why}") from None


async def _authorize(
    server: Server, launch: Launch, tokens: Tokens, challenge: Challenge | None, browser: bool
) -> str:
    issuer, steps = server.issuer, _Watched()
    if launch.oauth.client_id and not issuer:
        issuer = (await auth_for(launch, "", tokens).discover()).authorization_server.issuer

    async def show(start_url: str) -> None:
        note(
            f"Sign in to {server.name} at this address:\n\n{safe_line(steps.pending.url, 20_000)}\n"
        )
        note("On another device, it ends at a page that does not load. Paste its address here.")
        if browser:
            # Some browsers return only when they are closed.
            threading.Thread(target=browse, args=(start_url,), daemon=True).start()
        with _typed_lines() as lines:
            while True:
                await _hand_over(await lines.get(), steps.pending)

    auth = auth_for(launch, issuer, tokens, steps)
    await authorize_in_browser(auth, challenge, open_url=show, timeout=PATIENCE_SECONDS)
    return issuer


class _Watched(OAuthSteps):
    """The SDK tells only a loopback address to start at, which another device cannot open."""

    pending: PendingAuthorization

    async def start_authorization(
        self,
        ctx: StepContext,
        discovery: Discovery,
        client: RegisteredClient,
        scopes: Sequence[str],
        /,
        **params: str | None,
    ) -> PendingAuthorization:
        self.pending = await super().start_authorization(ctx, discovery, client, scopes, **params)
        return self.pending


async def _hand_over(pasted: str, pending: PendingAuthorization) -> None:
    """Make the request to our own listener that the other device's browser could not."""
    query = pasted.strip("'\"<>").partition("?")[2].partition("#")[0]
    if parse_qs(query).get("state") != [pending.state] or not query.isprintable():
        return note("That is not this sign-in's last page. Paste its whole address.")
    ours = urlsplit(pending.redirect_uri)
    # The path is kept as it came: the SDK tells by it which service has answered.
    path = "/" + pasted.partition("?")[0].split("://")[-1].partition("/")[2]
    async with httpx2.AsyncClient(trust_env=False) as client:
        await client.get(ours._replace(path=path, query=query).geturl())
    return None


@contextmanager
def _typed_lines() -> Iterator[asyncio.Queue[str]]:
    """With no thread, which would go on to take the answer to the next question."""
    loop, lines, begun = asyncio.get_running_loop(), asyncio.Queue[str](), b""

    def read() -> None:
        nonlocal begun
        if not (typed := os.read(0, 65_536)):
            loop.remove_reader(0)
        *whole, begun = (begun + (typed or b"\n")).split(b"\n")
        for line in filter(bytes.strip, whole):
            lines.put_nowait(line.decode(errors="replace").strip())

    # Neither a file nor Windows' console can be watched.
    with suppress(OSError, NotImplementedError):
        loop.add_reader(0, read)
    try:
        yield lines
    finally:
        with suppress(NotImplementedError):
            loop.remove_reader(0)


def _why(error: OAuthError, name: str) -> str:
    again = f"Run `vagus mcp login {name}` again"
    if isinstance(error, PreRegistrationRequiredError):
        return (
            f"{one_line(error.issuer)} lets no app register itself. Register one there, with the "
            f"redirect address {REDIRECT_URI}, and run `vagus mcp login {name} --client-id ID`. "
            'Or give it a token in "headers".'
        )
    match error.reason:
        case "access_denied":
            return f"Access was denied. {again}, and allow it."
        case "expired":
            return f"Nobody signed in for {PATIENCE_SECONDS // 60} minutes. {again}."
        case "port_unavailable":
            return f"{error}. End what uses that port, or give another --redirect-uri."
        case "insecure_server_url":
            return "A sign-in needs HTTPS. Add it again with an https:// address."
        case "issuer_not_listed":
            return (
                f"It now signs in elsewhere. If you expect that, {again.lower()} with --client-id."
            )
        case "store_failed":
            return f"Its sign-in cannot be read or saved. First run `vagus mcp logout {name}`."
    # What follows the SDK's first sentence is advice for programmers.
    cause = one_line(str(error).split(". ")[0], 300)
    said = f" ({one_line(error.description, 200)})" if error.description else ""
    if isinstance(error, OAuthUnavailableError):
        return f"{cause}{said}. {again} once the service answers."
    return f'{cause}{said}. Check its address and any client id, or give it a token in "headers".'
