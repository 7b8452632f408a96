"""Signs the bot's device with its account's identity. Apps may keep their keys from any other."""

import base64
import hmac
import json
import secrets
from pathlib import Path
from urllib.parse import quote

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from nio import Api

from bodies.matrix.events import at
from bodies.matrix.homeserver import NO_TOKEN, Json, SignedOutError
from bodies.matrix.signing_in import Account
from vagus import VagusError
from vagus.sdk import ClosedError, RejectedError, Saved, Value, digest

CLIENT = "/_matrix/client/v3"
SECRET = "m.cross_signing.self_signing"
BASE58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"


class Identity(Value):
    """The private keys of an identity that the body made, for an account that had none."""

    master: str = ""
    self_signing: str = ""
    user_signing: str = ""


async def cross_sign(account: Account, folder: Path, recovery_key: str) -> bool:
    """Whether the device is signed now. An identity that an app has made is never replaced."""
    server, user = account.server, account.user
    found = await server.ask(Api.keys_query(NO_TOKEN, [user]))
    device = at(found, "device_keys", user, account.device)
    signers = at(found, "self_signing_keys", user, "keys") or {}
    if signers.keys() & (at(device, "signatures", user) or {}).keys():
        return True
    saved = Saved(folder / f"identity-{digest(user)}.json", Identity)
    try:
        if not at(found, "master_keys", user):
            seed = await _make_identity(account, saved)
        else:
            seed = saved.read().self_signing
            if recovery_key and not (seed and _public(seed) in signers.values()):
                seed = await recover(account, recovery_key)
            if not seed or _public(seed) not in signers.values():
                return False
        signed = {user: {account.device: _signed(device, user, seed)}}
        answer = await server.ask(("POST", f"{CLIENT}/keys/signatures/upload", json.dumps(signed)))
    except (ClosedError, RejectedError, SignedOutError):
        return False
    return not answer.get("failures")


async def _make_identity(account: Account, saved: Saved[Identity]) -> str:
    seeds = {use: _encode(secrets.token_bytes(32)) for use in Identity.model_fields}
    saved.write(Identity(**seeds))
    keys = {}
    for use, seed in seeds.items():
        public = _public(seed)
        key = {"user_id": account.user, "usage": [use], "keys": {f"ed25519:{public}": public}}
        keys[f"{use}_key"] = _signed(key, account.user, seeds["master"])
    await account.server.ask(("POST", f"{CLIENT}/keys/device_signing/upload", json.dumps(keys)))
    return seeds["self_signing"]


async def recover(account: Account, recovery_key: str) -> str:
    """The self-signing key, from the account's secret storage."""
    path = f"{CLIENT}/user/{quote(account.user, safe='')}/account_data/{SECRET}"
    try:
        stored = (await account.server.ask(("GET", path))).get("encrypted", {})
    except RejectedError:
        stored = {}
    keys = HKDF(SHA256(), 64, bytes(32), SECRET.encode()).derive(_storage_key(recovery_key))
    for copy in stored.values():
        sealed = _decode(copy["ciphertext"])
        if hmac.compare_digest(hmac.digest(keys[32:], sealed, "sha256"), _decode(copy["mac"])):
            cipher = Cipher(algorithms.AES(keys[:32]), modes.CTR(_decode(copy["iv"])))
            return cipher.decryptor().update(sealed).decode()
    raise VagusError(
        f"MATRIX_RECOVERY_KEY is not the recovery key of {account.user}. "
        "Sign in to Element as the bot, and get one under Settings, Encryption."
    )


def _storage_key(recovery_key: str) -> bytes:
    """It lies between two bytes of prefix and one of parity. A mistyped one opens nothing."""
    number = 0
    for letter in "".join(recovery_key.split()):
        number = number * 58 + BASE58.find(letter)
    return ((number >> 8) % 2**256).to_bytes(32)


def _signed(data: Json, user: str, seed: str) -> Json:
    bare = {name: value for name, value in data.items() if name not in ("signatures", "unsigned")}
    signature = _private(seed).sign(Api.to_canonical_json(bare).encode())
    return bare | {"signatures": {user: {f"ed25519:{_public(seed)}": _encode(signature)}}}


def _private(seed: str) -> Ed25519PrivateKey:
    return Ed25519PrivateKey.from_private_bytes(_decode(seed))


def _public(seed: str) -> str:
    return _encode(_private(seed).public_key().public_bytes_raw())


def _encode(data: bytes) -> str:
    return base64.b64encode(data).decode().rstrip("=")


def _decode(text: str) -> bytes:
    return base64.b64decode(text + "==")
