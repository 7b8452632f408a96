"""Files to and from WeChat's CDN, which holds them in AES-128-ECB."""

import asyncio
import base64
import hashlib
import secrets
from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import urlencode

import filetype
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.padding import PKCS7

from bodies.wechat.service import OutageError, Service
from bodies.wechat.wire import Item, ItemType, UploadPlace
from vagus.sdk import RejectedError

MAX_BYTES = 100 * 2**20
BLOCK_BYTES = 16
TRIES = 3
RETRY_SECONDS = 1.0
STALL_SECONDS = 60

# What a phone shows in the chat. All else, sound included, goes as a file.
_SHOWN = {
    **dict.fromkeys(["image/jpeg", "image/png", "image/gif", "image/webp"], ItemType.IMAGE),
    **dict.fromkeys(["video/mp4", "video/quicktime"], ItemType.VIDEO),
}
_UPLOAD_TYPES = {ItemType.IMAGE: 1, ItemType.VIDEO: 2, ItemType.FILE: 3}


def _require_size(size: int) -> None:
    if size > MAX_BYTES:
        raise RejectedError(f"A file in WeChat holds at most {MAX_BYTES // 2**20} MiB.")


async def download(service: Service, item: Item) -> bytes:
    media, key = item.payload.media, _key_of(item)
    if not (media.full_url or media.encrypt_query_param):
        raise RejectedError("WeChat gave no address for it.")
    query = urlencode({"encrypted_query_param": media.encrypt_query_param})
    url = media.full_url or f"{service.cdn_url}/download?{query}"

    data = bytearray()
    async with service.open("GET", url, timeout=STALL_SECONDS, follow_redirects=True) as answer:
        _require_size(int(answer.headers.get("content-length", 0)) - BLOCK_BYTES)
        async for piece in answer.aiter_bytes():
            data += piece
            _require_size(len(data) - BLOCK_BYTES)
    return await asyncio.to_thread(_decrypt, bytes(data), key) if key else bytes(data)


async def upload(service: Service, contact: str, name: str, data: bytes) -> dict[str, Any]:
    """Gives the item that shows the file to this contact."""
    kind = _SHOWN.get(filetype.guess_mime(data), ItemType.FILE)
    key, filekey = secrets.token_bytes(BLOCK_BYTES), secrets.token_hex(16)
    sealed = await asyncio.to_thread(_encrypt, data, key)
    md5 = await asyncio.to_thread(hashlib.md5, data, usedforsecurity=False)
    place = await service.call(
        "getuploadurl",
        UploadPlace,
        filekey=filekey,
        media_type=_UPLOAD_TYPES[kind],
        to_user_id=contact,
        rawsize=len(data),
        rawfilemd5=md5.hexdigest(),
        filesize=len(sealed),
        no_need_thumb=True,
        aeskey=key.hex(),
    )
    if not (place.upload_full_url.strip() or place.upload_param):
        raise RejectedError("WeChat gave no address to upload it to.")
    query = urlencode({"encrypted_query_param": place.upload_param, "filekey": filekey})
    url = place.upload_full_url.strip() or f"{service.cdn_url}/upload?{query}"

    async def post() -> str:
        options = {"headers": {"Content-Type": "application/octet-stream"}, "content": sealed}
        async with service.open("POST", url, timeout=STALL_SECONDS, **options) as answer:
            if "x-encrypted-param" not in answer.headers:
                raise OutageError("WeChat gave no receipt for an upload.")
            return answer.headers["x-encrypted-param"]

    media = {
        "encrypt_query_param": await _patiently(post),
        "aes_key": base64.b64encode(key.hex().encode()).decode(),
        "encrypt_type": 1,
    }
    details: dict[ItemType, dict[str, Any]] = {
        ItemType.IMAGE: {"mid_size": len(sealed)},
        ItemType.VIDEO: {"video_size": len(sealed)},
        ItemType.FILE: {"file_name": name, "len": str(len(data))},
    }
    return {"type": kind, f"{kind.name.lower()}_item": {"media": media, **details[kind]}}


async def _patiently(attempt: Callable[[], Awaitable[str]]) -> str:
    for _ in range(TRIES - 1):
        try:
            return await attempt()
        except OutageError:
            await asyncio.sleep(RETRY_SECONDS)
    return await attempt()


def _key_of(item: Item) -> bytes | None:
    """It comes in hex, in base64, or in both. Only a picture may have none."""
    written = item.payload.aeskey, item.payload.media.aes_key
    if item.type == ItemType.IMAGE and not any(written):
        return None
    try:
        key = written[0].encode() or base64.b64decode(written[1])
        key = bytes.fromhex(key.decode()) if len(key) == 2 * BLOCK_BYTES else key
    except ValueError:
        key = b""
    if len(key) != BLOCK_BYTES:
        raise RejectedError("WeChat gave no key for it.")
    return key


def _encrypt(data: bytes, key: bytes) -> bytes:
    padder, cipher = PKCS7(128).padder(), Cipher(algorithms.AES(key), modes.ECB()).encryptor()
    return cipher.update(padder.update(data) + padder.finalize()) + cipher.finalize()


def _decrypt(data: bytes, key: bytes) -> bytes:
    padder, cipher = PKCS7(128).unpadder(), Cipher(algorithms.AES(key), modes.ECB()).decryptor()
    try:
        return padder.update(cipher.update(data) + cipher.finalize()) + padder.finalize()
    except ValueError:
        raise RejectedError("It could not be decrypted.") from None
