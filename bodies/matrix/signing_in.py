"""From the settings to a homeserver and a device on it."""

import re
from dataclasses import dataclass, replace

from nio import Api

from bodies.matrix.homeserver import NO_TOKEN, Homeserver, SignedOutError
from vagus import VagusError
from vagus.sdk import ClosedError, RejectedError, Saved, Start, UnconfirmedError, Value, digest

USER_ID = re.compile(r"@[^\s:]+:([\w.\-]+|\[[0-9a-fA-F:]+\])(:\d{1,5})?", re.ASCII)


@dataclass(frozen=True)
class Account:
    server: Homeserver
    user: str
    device: str
    """Empty for a token that has none."""
    is_temporary: bool = False
    """Its device is only for trying the settings, and goes when it is closed."""

    async def close(self) -> None:
        try:
            if self.is_temporary:
                await self.server.ask(Api.logout(NO_TOKEN))
        finally:
            await self.server.close()


class Login(Value):
    """What a password gave. It is kept, since transaction ids and keys belong to its device."""

    access_token: str = ""


def check(start: Start) -> None:
    user, owner, token = (start.values[name] for name in ("user", "owner", "access_token"))
    if not (token or (user and start.values["password"])):
        raise VagusError(
            "Give the bot's id with --user and its password in MATRIX_PASSWORD, "
            "or its token in MATRIX_ACCESS_TOKEN."
        )
    if token and not re.fullmatch(r"[!-~]+", token):
        raise VagusError("MATRIX_ACCESS_TOKEN holds more than a token. Copy it again.")
    if owner and not USER_ID.fullmatch(owner):
        raise VagusError("--owner needs a whole Matrix id, such as @me:matrix.org.")
    if url := start.values["api_url"]:
        if not _is_address(url, "https?"):
            raise VagusError("--api-url needs an address, such as https://matrix.example.org.")
    elif not (USER_ID.fullmatch(user) and _is_address(_domain_of(user), "https")):
        raise VagusError(
            "Give the bot's whole id, as in --user @my-vagus:matrix.org, "
            "or its homeserver with --api-url."
        )


async def sign_in(start: Start, keep: bool = True) -> Account:
    """Without `keep`, it leaves no new device behind."""
    server = Homeserver(start.values["api_url"] or await _discover(start.values["user"]))
    try:
        account = await _identify(server, start, keep)
    except BaseException:
        await server.close()
        raise
    if account.user == start.values["owner"]:
        await account.close()
        raise VagusError(f"{account.user} is the owner. Give the bot an account of its own.")
    return account


async def _identify(server: Homeserver, start: Start, keep: bool) -> Account:
    user, password = start.values["user"], start.values["password"]
    saved = Saved(start.folder / f"login-{digest(server.url, user)}.json", Login)
    server.token = start.values["access_token"] or saved.read().access_token
    if server.token:
        try:
            return _account(server, await server.ask(Api.whoami(NO_TOKEN)))
        except SignedOutError as error:
            if start.values["access_token"]:
                raise VagusError(str(error)) from None
            server.token = ""
    try:
        found = await server.ask(Api.login(user, password, device_name="Vagus"))
    except (ClosedError, RejectedError, SignedOutError):
        raise VagusError(
            f"{server.url} does not let {user} in with that password. Run `vagus connect "
            "matrix`, or check MATRIX_PASSWORD. "
            "If it has single sign-on only, give MATRIX_ACCESS_TOKEN."
        ) from None
    account = replace(_account(server, found), is_temporary=not keep)
    server.token = found["access_token"]
    if keep:
        saved.write(Login(access_token=server.token))
    return account


def _account(server: Homeserver, found: dict[str, str]) -> Account:
    if "user_id" not in found:
        raise VagusError(f"{server.url} does not answer as a homeserver. Check --api-url.")
    return Account(server, found["user_id"], found.get("device_id", ""))


def _domain_of(user: str) -> str:
    return f"https://{user.partition(':')[2]}"


async def _discover(user: str) -> str:
    domain = Homeserver(_domain_of(user))
    try:
        url = (await domain.ask(Api.discovery_info()))["m.homeserver"]["base_url"]
    except (RejectedError, UnconfirmedError, LookupError, TypeError):
        return domain.url
    finally:
        await domain.close()
    if not _is_address(str(url), "https"):
        raise VagusError(f"{domain.url} names no homeserver with https. Give one with --api-url.")
    return str(url)


def _is_address(url: str, scheme: str) -> bool:
    host = r"([\w.\-]+|\[[0-9a-fA-F:]+\])(:\d{1,5})?"
    found = re.fullmatch(rf"{scheme}://{host}(/[^\s?#]*)?", url)
    return found is not None and int((found[2] or ":0")[1:]) < 2**16
