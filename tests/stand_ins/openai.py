"""OpenAI: one server with both of its APIs, as the real one has."""

import re

from tests.harness.scripted_model import Raw
from tests.stand_ins.api import Api, Sent
from tests.stand_ins.chat_completions import ChatCompletions, calls_of, error
from tests.stand_ins.openai_responses import Responses, check_schema
from tests.stand_ins.prompt import Json
from tests.stand_ins.server import StandIn

# github.com/BerriAI/litellm/pull/12941
LONGEST_CALL_ID = 40


class Chat(ChatCompletions):
    path = "/v1/chat/completions"

    def check(self, sent: Sent) -> None:
        super().check(sent)
        body, model = sent.body, self.model(sent)
        # github.com/BerriAI/litellm/pull/34569
        reasons = re.match(r"gpt-(5\.[6-9]|6)", model) and body.get("reasoning_effort") != "none"
        if reasons and body.get("tools"):
            self.refuse(
                f"Function tools with reasoning_effort are not supported for {model} in "
                "/v1/chat/completions. To use function tools, use /v1/responses or set "
                "reasoning_effort to 'none'."
            )
        for tool in body.get("tools", ()):
            check_schema(tool["function"])
        for at, message in enumerate(body["messages"]):
            for position, made in enumerate(calls_of(message)):
                if len(made["id"]) > LONGEST_CALL_ID:
                    self.refuse(
                        f"Invalid 'messages[{at}].tool_calls[{position}].id': string too long. "
                        f"Expected a string with maximum length {LONGEST_CALL_ID}, but got a "
                        f"string with length {len(made['id'])} instead.",
                        "string_above_max_length",
                    )


class OpenAIChat(StandIn):
    provider = "openai"
    # The newest that takes tools on this API while it reasons.
    model = "openai/gpt-5.5"
    base_path = "/v1"
    list_path = "/v1/models"

    def apis(self) -> list[Api]:
        return [Chat(), Responses()]

    def listing(self) -> Json:
        names = [*self.models, "text-embedding-3-small", "whisper-1"]
        entry = {"object": "model", "created": 1_767_225_600, "owned_by": "system"}
        return {"object": "list", "data": [{"id": name} | entry for name in names]}

    def wrong_key(self) -> Raw:
        return error(401, "Incorrect API key provided.", "invalid_api_key")

    def unknown_model(self, model: str) -> Raw:
        message = f"The model `{model}` does not exist or you do not have access to it."
        return error(404, message, "model_not_found")

    def blind(self, model: str) -> Raw:
        return error(400, "Invalid content type. image_url is only supported by certain models.")

    def overflow(self, size: int, window: int) -> Raw:
        message = (
            f"Input tokens exceed the configured limit of {window} tokens. Your messages "
            f"resulted in {size} tokens. Please reduce the length of the messages."
        )
        return error(400, message, "context_length_exceeded")

    def outage(self) -> Raw:
        message = "The engine is currently overloaded, please try again later."
        return error(503, message, kind="server_error")

    def rate_limit(self, seconds: int = 1) -> Raw:
        message = f"Rate limit reached on tokens per min (TPM). Please try again in {seconds}s."
        return error(429, message, "rate_limit_exceeded", "tokens", seconds)

    def no_credit(self) -> Raw:
        message = "You exceeded your current quota, please check your plan and billing details."
        return error(429, message, "insufficient_quota", "insufficient_quota")


class OpenAIResponses(OpenAIChat):
    model = "openai/gpt-5.6"

    def overflow(self, size: int, window: int) -> Raw:
        message = (
            "Your input exceeds the context window of this model. "
            "Please adjust your input and try again."
        )
        return error(400, message, "context_length_exceeded")
