"""The gateway."""

from fastapi import FastAPI

from api import errors
from api.guard import Guard
from api.routes import (
    approvals,
    artifacts,
    bodies,
    conversations,
    details,
    events,
    insight,
    live,
    memory,
    minds,
    moving_in,
    reflexes,
    rewind,
    routines,
    sessions,
    settings,
    skills,
    tasks,
    voice,
)
from api.routes import triggers
from api.socket import link
from api.socket.presence import Presence
from api.web_app import WebApp
from prompts.renderer import Prompts
from vagus.brain import Brain
from vagus.web_app.sessions import Sessions


def create_app(brain: Brain, prompts: Prompts, owner_token: str) -> FastAPI:
    app = FastAPI(title="Vagus", openapi_url="/api/openapi.json", docs_url=None, redoc_url=None)
    app.state.brain = brain
    app.state.prompts = prompts
    app.state.presence = Presence(brain)
    app.state.sessions = Sessions(brain.store.database, owner_token)
    for routes in (
        tasks,
        conversations,
        minds,
        moving_in,
        artifacts,
        skills,
        memory,
        rewind,
        approvals,
        bodies,
        reflexes,
        routines,
        triggers,
        events,
        insight,
        details,
        sessions,
        settings,
        live,
        voice,
        link,
    ):
        app.include_router(routes.router)
    errors.install(app)
    app.add_middleware(Guard, owner_token, app.state.sessions, brain.settings.public_url)
    app.add_middleware(WebApp)
    return app
