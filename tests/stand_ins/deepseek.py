"""DeepSeek. The errors' statuses are those of api-docs.deepseek.com/quick_start/error_codes."""

from tests.harness.scripted_model import Raw
from tests.stand_ins.api import Api, Sent, Turn
from tests.stand_ins.chat_completions import INVALID, ChatCompletions, error
from tests.stand_ins.prompt import Json
from tests.stand_ins.server import StandIn


def _thinks(body: Json) -> bool:
    # api-docs.deepseek.com/guides/thinking_mode: it is on by default.
    return bool(body.get("thinking", {}).get("type") != "disabled")


class Chat(ChatCompletions):
    path = "(/v1|/beta)?/chat/completions"

    def check(self, sent: Sent) -> None:
        super().check(sent)
        body = sent.body
        if not (_thinks(body) and body.get("tools")):
            return
        # api-docs.deepseek.com/guides/thinking_mode; for replies with no call, also
        # github.com/openclaw/openclaw/issues/71121. litellm's llms/deepseek/chat/transformation.py
        # gives one space as the least that is taken.
        for message in body["messages"]:
            if message["role"] == "assistant" and not message.get("reasoning_content"):
                self.refuse(
                    "The `reasoning_content` in the thinking mode must be passed back to the API.",
                    INVALID,
                )
        # api-docs.deepseek.com/quick_start/agent_integrations/oh_my_pi
        if body.get("tool_choice", "auto") not in ("auto", "none"):
            self.refuse("Thinking mode does not support this tool_choice", INVALID)

    def thinking(self, sent: Sent, turn: Turn, calls: list[Json]) -> Json:
        return {"reasoning_content": turn.thought} if _thinks(sent.body) else {}

    def reasoning(self, sent: Sent, turn: Turn) -> str | None:
        return turn.thought if _thinks(sent.body) else None

    def usage(self, turn: Turn) -> Json:
        return super().usage(turn) | {
            "prompt_cache_hit_tokens": turn.cached_tokens,
            "prompt_cache_miss_tokens": turn.input_tokens - turn.cached_tokens,
        }


class DeepSeek(StandIn):
    provider = "deepseek"
    model = "deepseek/deepseek-flash"
    base_path = ""
    list_path = "(/v1)?/models"

    def apis(self) -> list[Api]:
        return [Chat()]

    def listing(self) -> Json:
        data = [{"id": name, "object": "model", "owned_by": "deepseek"} for name in self.models]
        return {"object": "list", "data": data}

    def wrong_key(self) -> Raw:
        message = "Authentication Fails, Your api key is invalid"
        return error(401, message, INVALID, "authentication_error")

    def unknown_model(self, model: str) -> Raw:
        return error(400, "Model Not Exist", INVALID)

    def blind(self, model: str) -> Raw:
        # Quoted in public code.
        message = (
            "Failed to deserialize the JSON body into the target type: messages[1]: "
            "unknown variant `image_url`, expected `text`"
        )
        return error(400, message, INVALID)

    def overflow(self, size: int, window: int) -> Raw:
        message = (
            f"This model's maximum context length is {window} tokens. However, you requested "
            f"{size} tokens ({size} in the messages, 0 in the completion). Please reduce the "
            "length of the messages or completion."
        )
        return error(400, message, INVALID)

    def outage(self) -> Raw:
        return error(503, "Server Overloaded", kind="service_unavailable_error")

    def rate_limit(self, seconds: int = 1) -> Raw:
        return error(429, "Rate Limit Reached", kind="rate_limit_error", wait=seconds)

    def no_credit(self) -> Raw:
        return error(402, "Insufficient Balance", INVALID, "unknown_error")
