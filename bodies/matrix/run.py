"""Trying the settings, and serving."""

from contextlib import aclosing

from bodies.matrix.cross_signing import recover
from bodies.matrix.signing_in import check, sign_in
from bodies.matrix.transport import Matrix
from vagus.sdk import Channel, Start


async def verify(start: Start) -> str:
    check(start)
    account = await sign_in(start, keep=False)
    try:
        if start.values["recovery_key"]:
            await recover(account, start.values["recovery_key"])
    finally:
        await account.close()
    return account.user


async def serve(start: Start) -> None:
    async with aclosing(Matrix(start)) as transport:
        await Channel(transport, start, owner=start.values["owner"] or None).serve()
