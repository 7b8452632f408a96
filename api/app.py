"""The gateway."""

from functools import cache, partial

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi

from api import errors
from api.chat.commands import ChatCommands
from api.chat.forgetting import ForgetCommand
from api.chat.undo import UndoCommands
from api.chat.voice import VoiceCommands
from api.guard import Guard
from api.routes import (
    approvals,
    artifacts,
    bodies,
    connections,
    conversations,
    details,
    events,
    insight,
    instructions,
    live,
    memory,
    minds,
    moving_in,
    proofs,
    reflexes,
    rewind,
    routines,
    sessions,
    settings,
    skills,
    tasks,
    triggers,
    undo,
    voice,
)
from api.socket import link
from api.socket.presence import Presence
from api.socket.speech import Hearing
from api.temporal_ui import routes as temporal_ui
from api.temporal_ui.pages import Pages
from api.temporal_ui.server import UiServer
from api.web_app import WebApp
from prompts.renderer import Prompts
from skills.library import Library
from vagus.brain import Brain
from vagus.tasks.script_logs import ScriptLogs
from vagus.web_app.sessions import Sessions


def routed_app() -> FastAPI:
    """Enough to give its schema. It answers nothing else until `create_app` gives it a brain."""
    app = FastAPI(
        title="Vagus",
        openapi_url="/api/openapi.json",
        docs_url=None,
        redoc_url=None,
        responses=errors.REFUSALS,
    )
    for routes in (
        tasks,
        conversations,
        minds,
        moving_in,
        artifacts,
        instructions,
        skills,
        memory,
        rewind,
        undo,
        approvals,
        bodies,
        connections,
        reflexes,
        routines,
        triggers,
        events,
        insight,
        details,
        sessions,
        proofs,
        settings,
        live,
        voice,
        link,
        temporal_ui,
    ):
        app.include_router(routes.router)
    errors.install(app)
    app.openapi = cache(  # type: ignore[method-assign]
        lambda: get_openapi(
            title=app.title, version=app.version, routes=[*app.routes, *live.handshakes.routes]
        )
    )
    return app


def create_app(brain: Brain, prompts: Prompts, owner_token: str) -> FastAPI:
    app = routed_app()
    library = Library(brain.store.skills, brain.bus)
    voice_commands = VoiceCommands(brain.store, brain.artifacts, brain.voice)
    commands = ChatCommands(
        brain.store,
        brain.live,
        brain.memory,
        brain.tasks,
        brain.chats,
        brain.halting,
        library,
        voice_commands,
        UndoCommands(brain.store, brain.undos),
        ForgetCommand(brain.memory, brain.forgetting),
    )
    hearing = Hearing(
        brain.store, brain.agents, brain.tasks, brain.events, brain.approvals, commands
    )
    app.state.brain = brain
    app.state.bodies = brain.store.bodies
    app.state.library = library
    app.state.commands = commands
    app.state.script_logs = ScriptLogs(brain.store)
    app.state.link = partial(
        link.Link,
        brain.store,
        brain.bus,
        brain.router,
        brain.tasks,
        brain.redelivery,
        brain.avatars,
        library,
        hearing,
    )
    app.state.prompts = prompts
    app.state.presence = Presence(brain.store, brain.bus)
    app.state.sessions = Sessions(brain.store.database, owner_token)
    app.add_middleware(Guard, owner_token, app.state.sessions, brain.settings.public_url)
    app.state.temporal_ui = UiServer(brain.settings.temporal_ui_server)
    app.add_middleware(Pages, app.state.temporal_ui)
    app.add_middleware(WebApp)
    return app
