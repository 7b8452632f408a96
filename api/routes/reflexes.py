"""What bodies' reflexes have done."""

from typing import Annotated

from fastapi import APIRouter, Query

from api.dependencies import TheStore
from vagus.core.avatars import ReflexEvent

router = APIRouter(prefix="/api/reflexes")


@router.get("")
async def list_reflex_events(
    store: TheStore,
    body: str | None = None,
    task: str | None = None,
    limit: Annotated[int, Query(ge=1, le=1_000)] = 50,
) -> list[ReflexEvent]:
    return await store.reflexes.newest(limit, body, task)
