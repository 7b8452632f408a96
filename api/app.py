"""The gateway."""

from fastapi import FastAPI

from api import (
    approvals,
    artifacts,
    bodies,
    conversations,
    errors,
    insight,
    link,
    memory,
    minds,
    rewind,
    skills,
    tasks,
)
from api.guard import Guard
from prompts.renderer import Prompts
from vagus.services.brain import Brain


def create_app(brain: Brain, prompts: Prompts, owner_token: str) -> FastAPI:
    app = FastAPI(title="Vagus", openapi_url="/api/openapi.json", docs_url=None, redoc_url=None)
    app.state.brain = brain
    app.state.prompts = prompts
    for routes in (
        tasks,
        conversations,
        minds,
        artifacts,
        skills,
        memory,
        rewind,
        approvals,
        bodies,
        insight,
        link,
    ):
        app.include_router(routes.router)
    errors.install(app)
    app.add_middleware(Guard, owner_token=owner_token)
    return app
