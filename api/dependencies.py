"""What routes are handed."""

from typing import Annotated, cast

from fastapi import Depends
from starlette.requests import HTTPConnection

from vagus.brain import Brain


async def _brain(connection: HTTPConnection) -> Brain:
    return cast(Brain, connection.app.state.brain)


TheBrain = Annotated[Brain, Depends(_brain)]
