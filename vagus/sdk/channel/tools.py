"""Sending to the owner in this service from a task, or from a chat elsewhere."""

import re
from datetime import timedelta
from typing import Annotated

from pydantic import Field

from vagus.core.base import digest
from vagus.errors import VagusError
from vagus.sdk.arrivals import ArtifactFile
from vagus.sdk.body import Body
from vagus.sdk.channel.people import People, Place
from vagus.sdk.channel.pieces import messages
from vagus.sdk.channel.sending import Sender
from vagus.sdk.channel.transport import Outgoing, Transport
from vagus.sdk.context import CallContext

Words = Annotated[str, Field(max_length=2_000)]


def add_tools(body: Body, transport: Transport, people: People, sender: Sender) -> None:
    title = transport.title
    kind = re.sub(r"[^a-z0-9]", "", title.lower())[:20] or "chat"

    def owners_place() -> Place:
        if not (place := people.place_of(None)):
            raise VagusError(f"The owner has not yet sent the bot its code in {title}.")
        return place

    def one_message(text: str) -> Outgoing:
        """So that none is left half sent."""
        if len(messages(outgoing := Outgoing(text), transport)) > 1:
            raise VagusError(f"That is too long for one message in {title}. Shorten it.")
        return outgoing

    def check_media(artifact_id: ArtifactFile) -> None:
        sender.require_size(artifact_id.size)

    @body.tool(
        name=f"send_{kind}_media",
        description=f"Send a picture, video or file to the owner's {title}. A reply in {title} "
        "needs no call: just name the artifact's id in it.",
        effect="write",
        group=kind,
        guests=False,
        check=check_media,
        timeout=timedelta(minutes=10),
    )
    async def send_media(artifact_id: ArtifactFile, call: CallContext, caption: Words = "") -> str:
        place, words = owners_place(), one_message(caption)
        await sender.file(place, artifact_id, digest("file", call.id))
        try:
            await sender.text(place, words, digest("caption", call.id))
        except VagusError as error:
            return f"Sent {artifact_id.name} to the owner's {title}, but not its caption. {error}"
        return f"Sent {artifact_id.name} to the owner's {title}."

    @body.tool(
        name=f"send_{kind}_text",
        description=f"Send a message to the owner's {title}. A reply in {title} needs no call.",
        effect="write",
        group=kind,
        guests=False,
    )
    async def send_text(text: Words, call: CallContext) -> str:
        if not text.strip():
            raise VagusError("The text is empty. Give the words to send.")
        await sender.text(owners_place(), one_message(text), digest("text", call.id))
        return f"Sent to the owner's {title}."
