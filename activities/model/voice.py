"""Listening and speaking through a provider, by litellm."""

from collections.abc import Callable
from typing import Any

from activities.model.errors import cause_of
from activities.model.provider import load_litellm
from activities.model.request import access
from vagus.core.base import one_line
from vagus.errors import VagusError
from vagus.voice.choice import Hosted
from vagus.voice.service import Sound

TIMEOUT_SECONDS = 120


class _Provider:
    def __init__(self, model: Hosted, redact: Callable[[str], str]) -> None:
        self.name = model.name
        self._model, self._redact = model, redact

    async def _ask(self, function: str, setting: str, **request: object) -> Any:
        model, litellm = self._model, await load_litellm()
        try:
            return await getattr(litellm, function)(
                model=model.name,
                max_retries=0,
                timeout=TIMEOUT_SECONDS,
                **access(model.name, model.url, model.key),
                **request,
            )
        except Exception as error:  # noqa: BLE001 - litellm has no common base for what it raises
            cause = one_line(self._redact(cause_of(error)), 300)
            raise VagusError(
                f"{self.name} failed ({cause}). Check {setting}, its _URL and its _KEY."
            ) from None


class HostedListener(_Provider):
    async def transcribe(self, sound: Sound) -> tuple[str, float | None]:
        answer = await self._ask(
            "atranscription",
            "VAGUS_LISTEN_MODEL",
            file=(f"speech.{sound.extension}", sound.data, sound.media_type),
            language=self._model.language,
        )
        return answer.text or "", _cost(answer)


class HostedTalker(_Provider):
    async def speak(self, text: str) -> tuple[Sound, float | None]:
        answer = await self._ask(
            "aspeech", "VAGUS_SPEAK_MODEL", input=text, voice=self._model.voice
        )
        try:
            return Sound.of(answer.content), _cost(answer)
        except VagusError:
            raise VagusError(
                f"{self.name} answered with no sound. Check VAGUS_SPEAK_MODEL and its _URL."
            ) from None


def _cost(answer: Any) -> float | None:
    return getattr(answer, "_hidden_params", {}).get("response_cost") or None
