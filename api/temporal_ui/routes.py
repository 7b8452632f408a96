"""The Web UI's API. The guard has checked who asks, so a signal gets the owner's proof."""

import json
import re
from base64 import b64decode, b64encode
from contextlib import suppress
from urllib.parse import unquote

from fastapi import APIRouter, Request, Response

from api.dependencies import TheClient
from api.temporal_ui import PREFIX
from api.temporal_ui.pages import target_of
from vagus.core.admission import NEED_NO_PROOF
from vagus.proofs.key import Key
from vagus.proofs.signals import key_of

_SIGNAL = re.compile(r"/api/v1/namespaces/[^/]+/workflows/([^/]+)/signal/([^/?]+)")
_JSON = b64encode(b"json/plain").decode()
_HEADERS = {"Cache-Control": "no-store", "Content-Security-Policy": "sandbox"}

router = APIRouter(prefix=PREFIX, include_in_schema=False)


@router.api_route("/api/{_:path}", methods=["GET", "POST", "PUT", "DELETE"])
async def pass_on(request: Request, temporal: TheClient) -> Response:
    target, body = "/" + target_of(request).split("/", 2)[-1], await request.body()
    if signal := _SIGNAL.match(target):
        body = _proven(key_of(temporal), unquote(signal[1]), unquote(signal[2]), body)
    answer = await request.app.state.temporal_ui.ask(target, request.method, body)
    return Response(answer.content, answer.status_code, _HEADERS, "application/json")


def _proven(key: Key, workflow: str, signal: str, body: bytes) -> bytes:
    """What is not JSON goes as it is, for Temporal or the workflow to refuse."""
    if signal in NEED_NO_PROOF:
        return body
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        sent = json.loads(body)
        payloads = (sent.get("input") or {}).get("payloads") or []
        proof = key.prove([workflow], signal, [json.loads(b64decode(p["data"])) for p in payloads])
        data = b64encode(json.dumps(proof).encode()).decode()
        added = {"metadata": {"encoding": _JSON}, "data": data}
        return json.dumps(sent | {"input": {"payloads": [*payloads, added]}}).encode()
    return body
