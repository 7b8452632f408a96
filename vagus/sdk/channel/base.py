"""A chat channel: a transport, and all that channels have in common."""

from vagus.sdk.body import Body
from vagus.sdk.channel.transport import Transport
from vagus.sdk.form import Start


class Channel(Body):
    def __init__(self, transport: Transport, start: Start, owner: str | None = None) -> None:
        super().__init__(
            start.name, url=start.url, token=start.token, home=start.home, pair_as="owner"
        )
