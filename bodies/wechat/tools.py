"""Sending to the owner's WeChat from a task, or from a chat elsewhere."""

from datetime import timedelta
from typing import Annotated

from pydantic import Field

from bodies.wechat import cdn
from bodies.wechat.pieces import MAX_UNITS
from bodies.wechat.records import Records
from bodies.wechat.sending import Sender
from bodies.wechat.service import WeChatError
from vagus import ArtifactFile, Body, CallContext, NeedsApproval, VagusError
from vagus.sdk import digest

# Always one message, so that none is left half sent.
Words = Annotated[str, Field(max_length=MAX_UNITS // 2)]


def add_tools(body: Body, records: Records, sender: Sender) -> None:
    async def kept_from_guests() -> NeedsApproval | None:
        """A call does not say whom it is for, but the brain refuses a guest one that must ask."""
        if not records.has_guests():
            return None
        return NeedsApproval("Guests write to this bot too.", like="sending to your own WeChat")

    async def check_media(artifact_id: ArtifactFile) -> NeedsApproval | None:
        cdn.require_size(artifact_id.size)
        return await kept_from_guests()

    @body.tool(effect="write", group="wechat", check=check_media, timeout=timedelta(minutes=10))
    async def send_wechat_media(
        artifact_id: ArtifactFile, call: CallContext, caption: Words = ""
    ) -> str:
        """Send a picture, video or file to the owner's WeChat. A reply in WeChat needs no call:
        just name the artifact's id in it."""
        await sender.file(records.owner, artifact_id, digest("file", call.id))
        try:
            await sender.text(records.owner, caption, digest("caption", call.id))
        except WeChatError as error:
            return f"Sent {artifact_id.name} to the owner's WeChat, but not its caption. {error}"
        return f"Sent {artifact_id.name} to the owner's WeChat."

    @body.tool(effect="write", group="wechat", check=kept_from_guests)
    async def send_wechat_text(text: Words, call: CallContext) -> str:
        """Send a message to the owner's WeChat. A reply in WeChat needs no call."""
        if not text.strip():
            raise VagusError("The text is empty. Give the words to send.")
        await sender.text(records.owner, text, digest("text", call.id))
        return "Sent to the owner's WeChat."
