"""Which brain a body joins and with what token, remembered in VAGUS_HOME/bodies/NAME/."""

import re
from pathlib import Path

from pydantic import Field
from websockets.exceptions import InvalidURI
from websockets.uri import parse_uri

from vagus.core.base import Value, digest
from vagus.disk import disk_full
from vagus.errors import VagusError
from vagus.sdk.private import write_privately
from vagus.settings import Settings


class NotPairedError(VagusError):
    pass


class Pairing(Value):
    kind: str
    """The name that the program gave itself. The brain's name for it may differ."""
    url: str
    token: str = Field(repr=False)

    @property
    def socket_url(self) -> str:
        scheme, _, rest = self.url.rpartition("://")
        scheme = {"": "ws", "http": "ws", "https": "wss"}.get(scheme.lower(), scheme)
        return f"{scheme}://{rest.rstrip('/').removesuffix('/ws')}/ws"

    @property
    def http_url(self) -> str:
        return "http" + self.socket_url.removeprefix("ws").removesuffix("/ws")


def find_pairing(kind: str, url: str | None, token: str | None, settings: Settings) -> Pairing:
    """From the arguments, then the settings, then what an earlier start remembered."""
    url = url or settings.url
    token = token or (settings.token.get_secret_value() if settings.token else None)
    if not token:
        remembered = _recall(kind, settings.home)
        url, token = url or remembered.url, remembered.token
    pairing = Pairing(kind=kind, url=(url or settings.local_url).strip(), token=token.strip())
    if not re.fullmatch(r"[!-~]+", pairing.token):
        raise VagusError("The token has spaces or odd characters. Copy it from `vagus pair` again.")
    try:
        parse_uri(pairing.socket_url)
    except (InvalidURI, ValueError):
        raise VagusError(
            f"{pairing.url!r} is not a brain's address. Write it as http://HOST:PORT."
        ) from None
    return pairing


def body_folder(home: Path, name: str) -> Path:
    return home / "bodies" / re.sub(r"[^\w-]", "_", name)


def known_folder(home: Path, pairing: Pairing) -> Path | None:
    """The folder of the body that this token was last welcomed as."""
    for mark in home.glob("bodies/*/token.digest"):
        if mark.read_bytes() == digest(pairing.token).encode():
            return mark.parent
    return None


def remember(folder: Path, pairing: Pairing, with_token: bool) -> None:
    _keep(folder / "token.digest", digest(pairing.token))
    if with_token:
        _keep(folder / "pairing.json", pairing.model_dump_json())


def own_pairing(folder: Path) -> Pairing | None:
    file = folder / "pairing.json"
    return _read(file) if file.exists() else None


def forget_pairing(folder: Path) -> None:
    for name in ("pairing.json", "token.digest"):
        (folder / name).unlink(missing_ok=True)


def _recall(kind: str, home: Path) -> Pairing:
    if own := own_pairing(body_folder(home, kind)):
        return own
    pairings = {path.parent.name: _read(path) for path in home.glob("bodies/*/pairing.json")}
    names = sorted(name for name, pairing in pairings.items() if pairing.kind == kind)
    if len(names) > 1:
        raise VagusError(
            f"{' and '.join(names)} have each joined as {kind} from here. "
            "Say which this is, with --name or as Body(NAME)."
        )
    if not names:
        raise NotPairedError(
            f"The body {kind} has no token. Run `vagus pair {kind}` beside the brain, "
            "then set VAGUS_URL and VAGUS_TOKEN here."
        )
    return pairings[names[0]]


def _read(path: Path) -> Pairing:
    try:
        return Pairing.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError):
        raise VagusError(f"{path} cannot be read. Delete it, and give the token again.") from None


def _keep(path: Path, text: str) -> None:
    try:
        if not path.exists() or path.read_bytes() != text.encode():
            write_privately(path, text)
    except OSError as error:
        if disk_full(path.parent):
            # Not final: the body joins again, until there is room.
            raise
        raise VagusError(f"{path} cannot be written ({error.strerror}). Fix that.") from None
