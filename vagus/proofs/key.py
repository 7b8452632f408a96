"""The brain's key, and the two things that it signs: signals, and workflows' own data."""

import hmac
import json
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from pydantic_core import PydanticSerializationError, to_json

from vagus.core.admission import Proof
from vagus.core.signals import Payload

FIELD = "vagus_proof"


@dataclass(frozen=True)
class Key:
    secret: str = field(repr=False)
    created: datetime
    """What a history holds from before this is an earlier release's, which signed nothing."""

    def prove(
        self, workflows: Sequence[str], signal: str, payload: Payload, once: bool = True
    ) -> dict[str, str]:
        """The signal's last argument. It fits only that payload, sent to one of those workflows."""
        nonce, data = secrets.token_hex(8) if once else "", _canonical(payload)
        macs = (self._mac("signal", nonce, each, signal, data=data) for each in workflows)
        return {FIELD: ".".join([nonce, *macs])}

    def check(self, workflow: str, signal: str, arguments: Payload) -> tuple[Payload, Proof | None]:
        """A signal's payload, and its proof if it has a good one."""
        last: Any = arguments[-1] if arguments else None
        if not (isinstance(last, dict) and last.keys() == {FIELD}):
            return arguments, None
        payload, (nonce, *macs) = arguments[:-1], str(last[FIELD]).split(".")
        try:
            right = self._mac("signal", nonce, workflow, signal, data=_canonical(payload))
        except PydanticSerializationError:
            return payload, None
        is_good = any(mac.isascii() and hmac.compare_digest(mac, right) for mac in macs)
        return payload, Proof(nonce and right[:16]) if is_good else None

    def seal(self, workflow: str, kind: str, data: bytes) -> bytes:
        return f"{kind}.{self._mac('seal', workflow, kind, data=data)}".encode()

    def sealed_kind(self, workflow: str, seal: bytes, data: bytes) -> str | None:
        """The name of the type that the data was sealed as. None if the seal is not ours."""
        kind = seal.partition(b".")[0].decode(errors="replace")
        return kind if hmac.compare_digest(seal, self.seal(workflow, kind, data)) else None

    def _mac(self, *names: str, data: bytes) -> str:
        signed = json.dumps(names).encode() + data
        return hmac.digest(self.secret.encode(), signed, "sha256").hex()[:32]


def _canonical(payload: Payload) -> bytes:
    """The same for the values that were sent, and for the JSON that they arrive as."""
    sent = json.loads(to_json(list(payload), bytes_mode="hex"))
    return json.dumps(sent, sort_keys=True).encode()
