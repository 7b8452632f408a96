"""Choosing and trying a model, changing limits, and the restart that other settings need."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Depends

from api.dependencies import TheLiveSettings
from vagus.configuration.live import LiveSettings
from vagus.configuration.saved import SavedSettings
from vagus.errors import ConflictError
from vagus.models import trials as model_trials
from vagus.running.restart import ask_for_restart
from vagus.running.run_folder import RunFolder
from vagus.web_app.types import ModelSetting, Offer, SettingsInfo, Trial

router = APIRouter(prefix="/api/settings")


async def _saved(live: TheLiveSettings) -> SavedSettings:
    await live.reload()
    return SavedSettings(live.settings)


Saved = Annotated[SavedSettings, Depends(_saved)]


@router.get("")
async def describe(saved: Saved, live: TheLiveSettings) -> SettingsInfo:
    return saved.describe().but(pending=live.needs_restart, problem=live.problem)


@router.post("/model", status_code=204)
async def save_model(chosen: ModelSetting, saved: Saved, live: TheLiveSettings) -> None:
    saved.save_model(chosen)
    await _take_up(live)


@router.post("/limits", status_code=204)
async def save_limits(limits: dict[str, float], saved: Saved, live: TheLiveSettings) -> None:
    saved.save_limits(limits)
    await _take_up(live)


async def _take_up(live: LiveSettings) -> None:
    await live.reload()
    if live.problem:
        raise ConflictError(f"It is saved, but not yet in use. {live.problem}")


@router.post("/models")
async def list_models(chosen: ModelSetting, saved: Saved) -> Offer:
    """Of the chosen model's provider, at the chosen address."""
    return await asyncio.to_thread(model_trials.offer, saved.completed(chosen))


@router.post("/try")
async def try_model(chosen: ModelSetting, saved: Saved, live: TheLiveSettings) -> Trial:
    return await asyncio.to_thread(model_trials.try_model, saved.completed(chosen), live.redact)


@router.post("/restart", status_code=202)
async def restart(live: TheLiveSettings) -> None:
    run = RunFolder(live.settings.home)
    if not run.supervised:
        raise ConflictError("`vagus up` does not run this brain. Restart its gateways and workers.")
    ask_for_restart(run)
