"""Files to and from the homeserver, which holds those of an encrypted room encrypted."""

import asyncio
import mimetypes
import re
from contextlib import suppress
from urllib.parse import quote

from nio import Api, EncryptionError
from nio.crypto.attachments import decrypt_attachment, encrypt_attachment
from PIL import Image

from bodies.matrix.events import at, text_at
from bodies.matrix.homeserver import NO_TOKEN, Homeserver, Json
from bodies.matrix.markup import quiet
from vagus import ArtifactFile, VagusError
from vagus.sdk import ClosedError, LaterError, RejectedError, UnconfirmedError

MAX_BYTES = 100 * 2**20
"""A file is held in memory, whatever the homeserver allows."""
BYTES = "application/octet-stream"
_MEDIA = "/_matrix/client/v1/media"
_ADDRESS = re.compile(r"mxc://([\w\[][\w.:\[\]-]*)/([\w-]+)", re.ASCII)
_SHOWN = ("image/png", "image/jpeg", "image/gif", "image/webp")


async def upload_limit(server: Homeserver) -> int:
    with suppress(RejectedError):
        limit = (await server.ask(("GET", f"{_MEDIA}/config"))).get("m.upload.size")
        return min(limit or MAX_BYTES, MAX_BYTES)
    return MAX_BYTES


async def upload(server: Homeserver, file: ArtifactFile, encrypted: bool) -> Json:
    """Gives the content of the message that shows it."""
    data = await asyncio.to_thread(file.path.read_bytes)
    kind, packing = mimetypes.guess_type(file.name)
    kind = kind if kind and not packing else BYTES
    info: Json = {"mimetype": kind, "size": len(data)}
    shown_as = Api.mimetype_to_msgtype(kind)
    if shown_as == "m.image":
        shown_as = "m.file"
        with suppress(OSError, Image.DecompressionBombError), Image.open(file.path) as picture:
            if kind in _SHOWN:
                shown_as, (info["w"], info["h"]) = "m.image", picture.size
    content = quiet({"msgtype": shown_as, "body": file.name, "filename": file.name, "info": info})
    if not encrypted:
        return content | {"url": await _store(server, data, kind, file.name)}
    data, keys = await asyncio.to_thread(encrypt_attachment, data)
    return content | {"file": keys | {"url": await _store(server, data, BYTES, None)}}


async def _store(server: Homeserver, data: bytes, kind: str, name: str | None) -> str:
    method, path = Api.upload(NO_TOKEN, name)
    try:
        async with server.open(method, path, data, kind) as response:
            return str((await server.json(response))["content_uri"])
    except UnconfirmedError as error:
        raise LaterError(str(error)) from None
    except ClosedError:
        raise RejectedError("The homeserver takes no more files from the bot.") from None


async def download(server: Homeserver, content: Json) -> bytes:
    sealed = content.get("file")
    address = _ADDRESS.fullmatch(text_at(sealed or content, "url"))
    if not address:
        raise VagusError("The file is not on a homeserver. Send it again as an attachment.")
    too_big = VagusError(f"The file is over {MAX_BYTES // 2**20} MiB. Send a smaller one.")
    if isinstance(size := at(content, "info", "size"), int) and size > MAX_BYTES:
        raise too_big
    data = bytearray()
    try:
        path = f"{_MEDIA}/download/{quote(address[1])}/{address[2]}"
        async with server.open("GET", path) as response:
            async for chunk in response.aiter_bytes():
                data += chunk
                if len(data) > MAX_BYTES:
                    raise too_big
    except (ClosedError, RejectedError, UnconfirmedError):
        # Its server may be gone for good, and waiting would hold up every later message.
        raise VagusError("The homeserver could not supply the file. Send it again.") from None
    if not sealed:
        return bytes(data)
    keys = text_at(sealed, "key", "k"), text_at(sealed, "hashes", "sha256"), text_at(sealed, "iv")
    try:
        return bytes(await asyncio.to_thread(decrypt_attachment, bytes(data), *keys))
    except (EncryptionError, ValueError):
        raise VagusError("The file cannot be decrypted. Send it again.") from None
