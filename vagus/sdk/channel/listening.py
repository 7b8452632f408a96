"""Keeps a transport listening, through outages and rate limits."""

import asyncio
import time
from dataclasses import dataclass
from typing import NoReturn

from vagus.sdk.channel.admission import Admission
from vagus.sdk.channel.errors import LaterError
from vagus.sdk.channel.health import Health
from vagus.sdk.channel.hearing import Hearing
from vagus.sdk.channel.people import People
from vagus.sdk.channel.records import Records
from vagus.sdk.channel.transport import Incoming, Transport

RETRY_SECONDS = (2.0, 2.0, 5.0, 10.0, 30.0)
# A transport that has listened for this long had got over its last failure.
STEADY_SECONDS = 60


@dataclass
class Listening:
    """The `Listener` that a transport is given."""

    transport: Transport
    records: Records
    people: People
    admission: Admission
    hearing: Hearing
    health: Health

    async def run(self) -> NoReturn:
        failures = 0
        while True:
            began, named = time.monotonic(), None
            try:
                await self.transport.listen(self)
            except LaterError as error:
                self.health.report("listening", str(error))
                named = error.seconds
            failures = 0 if time.monotonic() - began > STEADY_SECONDS else failures
            await asyncio.sleep(named or RETRY_SECONDS[min(failures, len(RETRY_SECONDS) - 1)])
            failures += 1

    def connected(self, account: str) -> None:
        self.health.report("listening", account=account)
        self.admission.offer_code()

    async def hear(self, message: Incoming) -> None:
        await self.hearing.hear(message)

    def recall(self, name: str) -> str:
        return self.records.recall(name)

    def keep(self, name: str, value: str) -> None:
        self.records.keep(name, value)

    def knows(self, person: str) -> bool:
        known = self.people.get(person)
        return self.people.owner is None or (known is not None and known.role != "stranger")
