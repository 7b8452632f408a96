"""Events that have come, and the webhooks that let other programs send them."""

import secrets
from typing import Annotated
from urllib.parse import parse_qsl

from fastapi import APIRouter, HTTPException, Query, Request
from pydantic_core import from_json

from api.dependencies import TheEventService, TheLiveSettings, TheStore, TheTriggerService
from api.guard import HOOKS_PATH, bearer
from vagus.core.base import digest, parse
from vagus.core.events import WEBHOOK, Event, EventKind, NewWebhook, Webhook
from vagus.errors import NotFoundError, VagusError
from vagus.settings import Settings, new_token
from vagus.store.tables import now

# Senders keep these the same when they try a delivery again.
DELIVERY_HEADERS = ("idempotency-key", "webhook-id", "x-github-delivery")
NO_TOKEN = (
    "This needs the webhook's own token, as `Authorization: Bearer TOKEN` or `?token=TOKEN`. "
    "`vagus webhook add NAME` makes one."
)

router = APIRouter()


@router.get("/api/events")
async def list_events(
    store: TheStore, source: str | None = None, limit: Annotated[int, Query(ge=1, le=1_000)] = 50
) -> list[Event]:
    return await store.events.newest(limit, source)


@router.get("/api/events/kinds")
async def list_kinds(triggers: TheTriggerService) -> list[EventKind]:
    return await triggers.event_kinds()


def _webhook(settings: Settings, name: str) -> Webhook:
    return Webhook(name=name, url=f"{settings.advertised_url}{HOOKS_PATH}{name}")


@router.get("/api/webhooks")
async def list_webhooks(store: TheStore, live: TheLiveSettings) -> list[Webhook]:
    return [_webhook(live.settings, name) for name in await store.webhooks.names()]


@router.post("/api/webhooks", status_code=201)
async def add_webhook(new: NewWebhook, store: TheStore, live: TheLiveSettings) -> Webhook:
    token = new_token()
    await store.webhooks.set(new.name, token)
    return _webhook(live.settings, new.name).but(token=token)


@router.delete("/api/webhooks/{name}", status_code=204)
async def remove_webhook(name: str, store: TheStore) -> None:
    if not await store.webhooks.remove(name):
        raise NotFoundError(f"There is no webhook {name}. `vagus webhook list` lists them.")


@router.post(HOOKS_PATH + "{name}", status_code=202)
async def receive(
    name: str, request: Request, store: TheStore, events: TheEventService, token: str = ""
) -> dict[str, str]:
    # A sender may have a use of its own for the header.
    given = filter(None, (token, bearer(request.headers)))
    if not any([await store.webhooks.admits(name, each) for each in given]):
        raise HTTPException(401, NO_TOKEN, {"WWW-Authenticate": "Bearer"})
    delivery = next(filter(None, map(request.headers.get, DELIVERY_HEADERS)), None)
    fields = {
        "source": WEBHOOK,
        "id": digest(name, delivery or secrets.token_hex(16)),
        "name": name,
        "data": _data(await request.body(), request.headers.get("content-type", "").lower()),
    }
    event = parse(Event, fields | dict.fromkeys(["time", "received"], now()), "The event")
    await events.take(event)
    return {"id": event.id}


def _data(content: bytes, media_type: str) -> object:
    text = content.decode("utf-8-sig", "replace").strip()
    # `curl -d` calls whatever it sends a form.
    if text and ("json" in media_type or ("form" in media_type and text.startswith("{"))):
        try:
            data = from_json(text, allow_inf_nan=False)
        except ValueError as error:
            raise VagusError(f"That is not JSON ({error}). Fix it, or send text/plain.") from None
        return data if isinstance(data, dict) else {"value": data}
    if "x-www-form-urlencoded" in media_type and "=" in text:
        return dict(parse_qsl(text, keep_blank_values=True))
    return {"text": text} if text else {}
