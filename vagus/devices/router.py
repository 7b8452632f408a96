"""Carries frames between workers and bodies, whichever gateway holds the socket."""

import asyncio
import time
from enum import Enum
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from vagus.core.base import Value
from vagus.devices.bus import Bus
from vagus.devices.outbox import Outbox
from vagus.sdk.protocol import Call, Cancel, Draft, Inspect, Message, Result, Undo

RESEND_SECONDS = 2.0


class Recheck(Value):
    """Tells the gateway that holds a body to look again at its token and its messages."""

    type: Literal["recheck"] = "recheck"


class Superseded(Value):
    type: Literal["superseded"] = "superseded"
    by: str


ToGateway = Call | Cancel | Undo | Inspect | Draft | Recheck | Superseded
TO_GATEWAY: TypeAdapter[ToGateway] = TypeAdapter(Annotated[ToGateway, Field(discriminator="type")])


class Silence(Enum):
    OFFLINE = "offline"
    OVERDUE = "overdue"


def body_channel(body: str) -> str:
    return f"body:{body}"


def _result_channel(body: str, call: str) -> str:
    # The gateway names the body, so none can answer another's call.
    return f"result:{body}:{call}"


class Router:
    def __init__(self, bus: Bus, outbox: Outbox) -> None:
        self._bus = bus
        self._outbox = outbox

    async def is_online(self, body: str) -> bool:
        return bool(await self._bus.online([body]))

    async def ask(
        self, body: str, frame: Call | Cancel | Undo | Inspect, seconds: float
    ) -> Result | Silence:
        """Send a frame until it is answered. The body's journal makes the repeats harmless."""
        began = time.monotonic()
        async with self._bus.subscribe(_result_channel(body, frame.id)) as results:
            while await self.is_online(body):
                age = time.monotonic() - began
                if age >= seconds:
                    return Silence.OVERDUE
                await self.send(body, frame.but(age=age) if isinstance(frame, Call) else frame)
                try:
                    async with asyncio.timeout(min(seconds - age, RESEND_SECONDS)):
                        return Result.model_validate_json(await results.get())
                except TimeoutError:
                    continue
        return Silence.OFFLINE

    async def answer(self, body: str, result: Result) -> None:
        await self._bus.publish(_result_channel(body, result.id), result.model_dump_json())

    async def send(self, body: str, frame: ToGateway) -> None:
        await self._bus.publish(body_channel(body), frame.model_dump_json())

    async def tell(self, body: str, message: Message) -> None:
        """Store a message, which then reaches the body whenever it is there."""
        await self._outbox.add(body, message)
        await self.send(body, Recheck())
