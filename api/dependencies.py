"""What routes are handed: each asks for the parts and the services that it uses."""

from collections.abc import Callable
from typing import Annotated

from fastapi import Depends
from starlette.requests import HTTPConnection
from temporalio.client import Client

from api.chat.commands import ChatCommands
from skills.library import Library
from vagus.artifacts.service import Artifacts
from vagus.brain import Brain
from vagus.chat.service import ChatService
from vagus.configuration.live import LiveSettings
from vagus.devices.bus import Bus
from vagus.devices.router import Router
from vagus.forgetting.service import Forgetting
from vagus.memory.service import LongTermMemory
from vagus.mind.agents import Agents
from vagus.mind.moving_in import MovingIn
from vagus.store.store import Store
from vagus.tasks.approvals import Approvals
from vagus.tasks.script_logs import ScriptLogs
from vagus.tasks.service import TaskService
from vagus.triggers.events import EventService
from vagus.triggers.service import TriggerService
from vagus.undo.rewinds import Rewinds
from vagus.undo.service import Undos
from vagus.voice.service import Voice


def _of_brain(part: Callable[[Brain], object]) -> object:
    async def get(connection: HTTPConnection) -> object:
        return part(connection.app.state.brain)

    return Depends(get)


def _of_app(name: str) -> object:
    async def get(connection: HTTPConnection) -> object:
        return getattr(connection.app.state, name)

    return Depends(get)


TheStore = Annotated[Store, _of_brain(lambda brain: brain.store)]
TheLiveSettings = Annotated[LiveSettings, _of_brain(lambda brain: brain.live)]
TheClient = Annotated[Client, _of_brain(lambda brain: brain.temporal)]
TheBus = Annotated[Bus, _of_brain(lambda brain: brain.bus)]
TheRouter = Annotated[Router, _of_brain(lambda brain: brain.router)]
TheArtifacts = Annotated[Artifacts, _of_brain(lambda brain: brain.artifacts)]
TheLongTermMemory = Annotated[LongTermMemory, _of_brain(lambda brain: brain.memory)]
TheVoice = Annotated[Voice, _of_brain(lambda brain: brain.voice)]
TheAgents = Annotated[Agents, _of_brain(lambda brain: brain.agents)]
TheTaskService = Annotated[TaskService, _of_brain(lambda brain: brain.tasks)]
TheChatService = Annotated[ChatService, _of_brain(lambda brain: brain.chats)]
TheTriggerService = Annotated[TriggerService, _of_brain(lambda brain: brain.triggers)]
TheEventService = Annotated[EventService, _of_brain(lambda brain: brain.events)]
TheApprovals = Annotated[Approvals, _of_brain(lambda brain: brain.approvals)]
TheRewinds = Annotated[Rewinds, _of_brain(lambda brain: brain.rewinds)]
TheUndos = Annotated[Undos, _of_brain(lambda brain: brain.undos)]
TheForgetting = Annotated[Forgetting, _of_brain(lambda brain: brain.forgetting)]
TheMovingIn = Annotated[MovingIn, _of_brain(lambda brain: brain.moving_in)]
TheScriptLogs = Annotated[ScriptLogs, _of_app("script_logs")]
TheLibrary = Annotated[Library, _of_app("library")]
TheChatCommands = Annotated[ChatCommands, _of_app("commands")]
