"""Groq. The errors' statuses are those of console.groq.com/docs/errors."""

from tests.harness.scripted_model import Raw
from tests.stand_ins.api import Api, RefusedError, Sent, Turn
from tests.stand_ins.chat_completions import ChatCompletions, error
from tests.stand_ins.prompt import Json
from tests.stand_ins.server import StandIn

FREE_TOKENS_PER_MINUTE = 8_000
# An assistant's are those of chat_completion_assistant_message_param.py in groq/groq-python.
_MESSAGE_FIELDS = {
    "system": {"name"},
    "developer": {"name"},
    "user": {"name"},
    "assistant": {"name", "tool_calls", "function_call", "reasoning"},
    "tool": {"name", "tool_call_id"},
}


class Chat(ChatCompletions):
    path = "/openai/v1/chat/completions"

    def check(self, sent: Sent) -> None:
        # github.com/janhq/jan/issues/8136, github.com/ServiceStack/llms/issues/17
        for at, message in enumerate(sent.body["messages"]):
            role = message["role"]
            for field in message.keys() - _MESSAGE_FIELDS[role] - {"role", "content"}:
                self.refuse(
                    f"'messages.{at}' : for 'role:{role}' the following must be satisfied"
                    f"[('messages.{at}' : property '{field}' is unsupported)]"
                )
        super().check(sent)

    def thinking(self, sent: Sent, turn: Turn, calls: list[Json]) -> Json:
        return {"reasoning": turn.thought}

    def late_failure(self, failure: Raw) -> Json | None:
        # github.com/anomalyco/opencode/issues/1018
        cause = failure.body.get("error", {})
        is_late = cause.get("code") == "tool_use_failed"
        return {"error": cause | {"status_code": failure.status}} if is_late else None


class Groq(StandIn):
    provider = "groq"
    model = "groq/openai/gpt-oss-120b"
    base_path = "/openai/v1"
    list_path = "/openai/v1/models"
    tokens_per_minute: int | None = None
    """Set it to FREE_TOKENS_PER_MINUTE for the free tier, where no larger request ever passes."""

    def apis(self) -> list[Api]:
        return [Chat()]

    def listing(self) -> Json:
        data = [
            {"id": name, "object": "model", "owned_by": name.partition("/")[0], "active": True}
            | {"context_window": model.window, "max_completion_tokens": model.output_limit}
            for name, model in self.models.items()
        ]
        return {"object": "list", "data": data}

    def check_size(self, model: str, size: int, sent: Sent) -> None:
        # github.com/zeeyado/koassistant.koplugin/issues/106: room asked for the reply counts too.
        # For the words, github.com/HunorLaczko/ha-groq-cloud-api/issues/27
        asked = size + (sent.body.get("max_completion_tokens") or sent.body.get("max_tokens") or 0)
        if self.tokens_per_minute and asked > self.tokens_per_minute:
            message = (
                f"Request too large for model `{model}` in organization `org_01` service tier "
                f"`on_demand` on tokens per minute (TPM): Limit {self.tokens_per_minute}, "
                f"Requested {asked}, please reduce your message size and try again."
            )
            raise RefusedError(error(413, message, "rate_limit_exceeded", "tokens"))
        super().check_size(model, size, sent)

    def tool_use_failed(self) -> Raw:
        # github.com/groq/groq-typescript/issues/28
        message = (
            "Failed to call a function. Please adjust your prompt. "
            "See 'failed_generation' for more details."
        )
        raw = error(400, message, "tool_use_failed")
        raw.body["error"]["failed_generation"] = '<function=step_done{"result": </function>'
        return raw

    def wrong_key(self) -> Raw:
        return error(401, "Invalid API Key", "invalid_api_key")

    def unknown_model(self, model: str) -> Raw:
        message = f"The model `{model}` does not exist or you do not have access to it."
        return error(404, message, "model_not_found")

    def decommissioned(self, model: str) -> Raw:
        message = f"The model `{model}` has been decommissioned and is no longer supported."
        return error(400, message, "model_decommissioned")

    def blind(self, model: str) -> Raw:
        # Quoted in public code.
        return error(400, "messages[1].content must be a string")

    def overflow(self, size: int, window: int) -> Raw:
        message = "Please reduce the length of the messages or completion."
        return error(400, message, "context_length_exceeded")

    def outage(self) -> Raw:
        return error(503, "Service Unavailable", kind="internal_server_error")

    def rate_limit(self, seconds: int = 1) -> Raw:
        # github.com/mindcraft-bots/mindcraft/pull/188
        message = (
            "Rate limit reached for model in organization `org_01` on tokens per minute (TPM). "
            f"Please try again in {seconds}s."
        )
        return error(429, message, "rate_limit_exceeded", "tokens", seconds)

    def no_credit(self) -> Raw:
        # Quoted in public code.
        message = "Organization has blocked API access because a spend alert threshold was met."
        return error(400, message, "blocked_api_access")
