"""`/listen` and `/speak`: a recording becomes a person's words, and a reply a recording."""

import logging
from dataclasses import dataclass

from vagus.artifacts.service import Artifacts
from vagus.chat.service import message_id
from vagus.core.base import parse
from vagus.core.chat import ConversationInfo, Words, scope_for
from vagus.core.orders import MAX_TEXT
from vagus.errors import NotFoundError, VagusError
from vagus.store.store import Store
from vagus.voice.service import Voice, require_size

LISTEN, SPEAK = "/listen", "/speak"
MESSAGES_BACK = 50
LAST_SERIAL = 2**63 - 1

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class VoiceCommands:
    store: Store
    artifacts: Artifacts
    voice: Voice

    async def prepared(self, conversation: ConversationInfo, words: Words) -> Words:
        """The words as they are stored. The model works first, so a refusal stores nothing."""
        name, *argument = words.text.split(maxsplit=1)
        work = {LISTEN: self._listen, SPEAK: self._speak}.get(name.lower())
        message = message_id(conversation.place, words)
        if work is None or await self.store.conversations.message(message):
            return words
        if why := self.voice.refused.get(message):
            raise VagusError(why)
        try:
            return await work(conversation, words, "".join(argument))
        except VagusError as error:
            if not conversation.place.body:
                raise
            why = str(error)
            if conversation.place.player:
                # The cause may be about the owner's set-up, which is not a guest's to know.
                log.warning("%s failed for a guest: %s", name, why)
                why = "That did not work by voice. Please write instead."
            self.voice.refused[message] = why
            raise VagusError(why) from None

    async def _listen(self, conversation: ConversationInfo, words: Words, typed: str) -> Words:
        """The first file is the recording. Text and further files go along with its words."""
        if not words.artifacts:
            raise VagusError(f"Send a recording with {LISTEN}.")
        place, (named, *others) = conversation.place, words.artifacts
        held = (
            self.artifacts.held_by(place.body, named) if place.body else self.artifacts.get(named)
        )
        if not (recording := await held):
            raise NotFoundError(f"There is no artifact {named}. Upload the recording first.")
        require_size(recording.size)
        audio = await self.artifacts.read(recording)
        heard = await self.voice.transcribe(scope_for(conversation.id, place), audio)
        text = f"{heard}\n{typed}".strip()
        if len(text) > MAX_TEXT:
            raise VagusError(
                f"A message holds at most {MAX_TEXT:,} characters. Record a shorter one."
            )
        return parse(Words, dict(words) | {"text": text, "artifacts": others}, "What was heard")

    async def _speak(self, conversation: ConversationInfo, words: Words, typed: str) -> Words:
        """The recording is stored with the command, whose answer hands it over."""
        place = conversation.place
        scope = scope_for(conversation.id, place)
        sound = await self.voice.speak(scope, typed or await self._last_reply(conversation))
        recording = await self.artifacts.save(
            sound.data,
            name=f"speech.{sound.extension}",
            media_type=sound.media_type,
            source=SPEAK,
            body=place.body,
        )
        return words.but(text=f"{SPEAK} {recording.id}", artifacts=(recording.id,))

    async def _last_reply(self, conversation: ConversationInfo) -> str:
        recent = await self.store.conversations.before(conversation.id, LAST_SERIAL, MESSAGES_BACK)
        for message in reversed(recent):
            if message.kind in ("reply", "news", "error") and message.text:
                return message.text
        raise VagusError(f"There is no reply to speak yet. Give the words, as in {SPEAK} Hello.")


async def hand_over(_: ConversationInfo, recording: str) -> str:
    """The answer to `/speak`. Naming an artifact attaches it."""
    return f"Spoken: {recording}"
