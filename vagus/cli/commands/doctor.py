"""`vagus doctor`."""

import asyncio
import os
import platform
import shutil
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Literal
from urllib.parse import urljoin

import click

from vagus.client import Client
from vagus.connections.files import ConnectionFiles
from vagus.connections.service import Connections
from vagus.connections.types import ConnectionInfo
from vagus.core.base import Value
from vagus.core.views import BodyInfo, BrainInfo, PromptsInfo, TaskInfo
from vagus.devices.types import RevokedBody
from vagus.disk import disk_full
from vagus.errors import VagusError
from vagus.launch.login.entry import LoginItem
from vagus.launch.ports import port_problem
from vagus.launch.programs import temporal_is_fetched
from vagus.launch.record import read_record
from vagus.running.health import local_health
from vagus.running.run_folder import RunFolder
from vagus.settings import Settings, load_settings
from vagus.terminal import json_option, safe_line, show, show_json
from vagus.voice.types import VoiceInfo
from vagus.web_app.types import SettingsInfo

LOW_DISK_BYTES = 10**9
COLORS = {"ok": "green", "note": "yellow", "problem": "red"}


class Finding(Value):
    check: str
    state: Literal["ok", "note", "problem"] = "ok"
    detail: str


@click.command()
@json_option
def doctor(as_json: bool) -> None:
    """Check the set-up, and say how to fix what is wrong.

    It changes nothing and calls no model. The exit code is 1 if it finds a problem.
    """
    findings = list(_examine())
    if as_json:
        show_json(findings)
    else:
        for each in findings:
            show(
                f"{each.state:<8}{each.check:<11}{safe_line(each.detail, 600)}", COLORS[each.state]
            )
    sys.exit(int(any(each.state == "problem" for each in findings)))


def _examine() -> Iterator[Finding]:
    yield Finding(check="python", detail=f"{platform.python_version()} on {platform.system()}")
    try:
        settings = load_settings()
    except VagusError as error:
        yield Finding(check="settings", state="problem", detail=str(error))
        return
    if not settings.url:
        yield from (
            _folder(name, getattr(settings, name)) for name in ("home", "cache", "workspace")
        )
        yield from _token(settings)
        yield from _outlets(settings)
    for entry in LoginItem.all_in(settings.home):
        if entry.is_running:
            yield Finding(check="at login", detail=f"{entry.name} is running")
        else:
            detail = f"{entry.name} is not running. `vagus service status` names its log."
            yield Finding(check="at login", state="note", detail=detail)
    yield from _screen(settings)
    yield _sandbox(settings)
    run = RunFolder(settings.home)
    if settings.url or run.supervised or local_health(settings) != "absent":
        try:
            yield from _running(Client(settings))
        except VagusError as error:
            logs = f" The logs are in {settings.home / 'logs'}." if run.supervised else ""
            detail = str(error).removesuffix(" Try `vagus doctor`.") + logs
            yield Finding(check="brain", state="problem", detail=detail)
    else:
        yield from _stopped(settings, run)


def _folder(name: str, path: Path) -> Finding:
    existing = next(each for each in (path, *path.parents) if os.path.exists(each))  # noqa: PTH110
    fix = f"Set VAGUS_{name.upper()} to another folder."
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        return Finding(check=name, state="problem", detail=f"{path} cannot be written. {fix}")
    if problem := disk_full(path):
        return Finding(check=name, state="problem", detail=problem)
    free = shutil.disk_usage(existing).free
    detail = f"{path}, {free / 1e9:.1f} GB free"
    if free < LOW_DISK_BYTES:
        return Finding(check=name, state="problem", detail=f"{detail}. Free some space. {fix}")
    return Finding(check=name, detail=detail)


def _token(settings: Settings) -> Iterator[Finding]:
    file = settings.token_file
    exposed = ConnectionFiles(settings.home).open_to_others()
    if sys.platform != "win32" and file.exists() and file.stat().st_mode & 0o077:
        exposed.insert(0, file)
    for each in exposed:
        detail = f"Others can read {each}. Run chmod 600 on it."
        yield Finding(check="token", state="problem", detail=detail)


def _connections(found: list[ConnectionInfo]) -> Iterator[Finding]:
    for each in found:
        finding = Finding(check="connection", detail=f"{each.name} is {each.state}")
        if each.problem:
            yield finding.but(state="problem", detail=f"{each.name}: {each.problem}")
        elif each.code:
            detail = f"{each.name} has no owner yet. `vagus connections` shows how to claim it."
            yield finding.but(state="note", detail=detail)
        else:
            yield finding if each.state == "working" else finding.but(state="note")


def _outlets(settings: Settings) -> Iterator[Finding]:
    """Where else data goes, by the settings here. None is tried."""
    if settings.s3_url:
        yield Finding(check="artifacts", detail=f"Kept at {settings.s3_url}")
    if settings.metrics_address:
        yield Finding(check="metrics", detail=f"At http://{settings.metrics_address}/metrics")
    if settings.traces_url:
        yield Finding(check="traces", detail=f"Sent to {settings.traces_url}")


def _screen(settings: Settings) -> Iterator[Finding]:
    """What a desktop body that is started from here would offer."""
    abilities = import_module("bodies.desktop.screen.abilities")
    missing: dict[str, str] = abilities.missing_abilities(settings)
    if working := [each for each in abilities.ABILITIES if each not in missing]:
        yield Finding(check="screen", detail=", ".join(working).capitalize())
    for why in dict.fromkeys(missing.values()):
        lacking = ", ".join(each for each in missing if missing[each] == why)
        yield Finding(check="screen", state="note", detail=f"Not offered: {lacking}. {why}")


def _sandbox(settings: Settings) -> Finding:
    try:
        program = import_module("bodies.desktop.sandbox.bubblewrap").find(settings, fetch=False)
    except VagusError as error:
        detail = f"sandboxed_shell is not offered. {error}"
        return Finding(check="sandbox", state="note", detail=detail)
    if program is None:
        detail = "sandboxed_shell is not offered until the desktop body has fetched bubblewrap."
        return Finding(check="sandbox", state="note", detail=detail)
    return Finding(check="sandbox", detail=f"sandboxed_shell works, with {program}")


def _voice(why: str) -> Finding:
    if why:
        return Finding(check="voice", state="note", detail=why)
    return Finding(check="voice", detail="It listens and speaks")


def _models(names: dict[str, str], profiles: dict[str, str], notes: list[str]) -> Iterator[Finding]:
    for layer, name in names.items():
        yield Finding(check=f"{layer} model", detail=name)
        if profile := profiles.get(layer):
            yield Finding(check="profile", detail=profile)
    for detail in notes:
        yield Finding(check="model", state="note", detail=detail)


def _stopped(settings: Settings, run: RunFolder) -> Iterator[Finding]:
    from vagus.models.choice import choose_models
    from vagus.models.report import model_notes, profiles_in_words
    from vagus.voice.choice import choose_listener, choose_talker

    yield Finding(check="brain", state="note", detail="Not running. `vagus up` starts it.")
    if settings.temporal_address:
        yield Finding(
            check="temporal", state="note", detail=f"{settings.temporal_address}, untried"
        )
    elif temporal_is_fetched(settings):
        yield Finding(check="temporal", detail="Embedded, and already fetched")
    else:
        yield Finding(check="temporal", state="note", detail="It is fetched at the first start.")
    record = read_record(run)
    if record and any(part.find() for part in record.parts.values()):
        detail = "Parts of the last run are left. `vagus up` or `vagus down` ends them."
        yield Finding(check="ports", state="note", detail=detail)
    elif problem := port_problem(settings):
        yield Finding(check="ports", state="problem", detail=problem)
    else:
        yield Finding(check="ports", detail="Free")
    models = choose_models(settings)
    names = {str(layer): str(model) for layer, model in models.items()}
    profiles = asyncio.run(profiles_in_words(models))
    yield from _models(names, profiles, model_notes(settings.home, models))
    chosen = choose_listener(settings, models["mid"]), choose_talker(settings, models["mid"])
    yield _voice(VoiceInfo.of(*chosen).why)
    yield from _connections(Connections(settings).describe_all())


def _running(client: Client) -> Iterator[Finding]:
    brain = client.get(BrainInfo, "brain")
    stores = f"database: {brain.database}; bus: {brain.bus}"
    yield Finding(check="brain", detail=f"Vagus {brain.version} at {client.url}; {stores}")
    ui = f", Web UI {urljoin(client.url, brain.temporal_ui)}" if brain.temporal_ui else ""
    yield Finding(check="temporal", detail=brain.temporal + ui)
    if brain.workers:
        yield Finding(check="workers", detail=str(brain.workers))
    else:
        yield Finding(check="workers", state="problem", detail="None. Run `vagus worker`.")
    yield from _models(brain.models, brain.profiles, brain.model_notes)
    saved = client.get(SettingsInfo, "settings")
    if saved.problem:
        yield Finding(check="settings", state="problem", detail=saved.problem)
    elif saved.pending:
        detail = "A changed setting takes effect when the brain is next started."
        yield Finding(check="settings", state="note", detail=detail)
    yield _voice(client.get(VoiceInfo, "voice").why)
    for body in client.get(list[BodyInfo], "bodies"):
        if body.online:
            yield Finding(check="body", detail=f"{body.name}, with {len(body.tools)} tools")
        else:
            yield Finding(check="body", state="note", detail=f"{body.name} is offline")
    yield from _connections(client.get(list[ConnectionInfo], "connections"))
    for revoked in client.get(list[RevokedBody], "revoked"):
        yield Finding(check="body", state="note", detail=revoked.notice)
    for error in client.get(PromptsInfo, "prompts").errors:
        yield Finding(check="prompts", state="problem", detail=error)
    for task in client.get(list[TaskInfo], "tasks", ended=0):
        if task.needs_owner:
            yield Finding(check="task", state="note", detail=f"{task.id}: {task.doing}")
