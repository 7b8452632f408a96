"""Google's Gemini API, as AI Studio serves it."""

import base64
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NoReturn

from tests.harness.scripted_model import Raw
from tests.stand_ins.api import (
    Api,
    ChatForm,
    RefusedError,
    Sent,
    Turn,
    arguments_text,
    chat_tool,
    new_id,
    slices,
    words,
)
from tests.stand_ins.prompt import Json, lacks_items, subschemas
from tests.stand_ins.server import StandIn

MOST_TOOLS = 512
_RPC = "type.googleapis.com/google.rpc."
# For calls that the model did not make: github.com/strands-agents/sdk-python/pull/1298
_SKIP = "skip_thought_signature_validator"
_UNCHECKED = (_SKIP, base64.b64encode(_SKIP.encode()).decode())
_PART_FIELDS = {
    *("text", "inlineData", "fileData", "functionCall", "functionResponse"),
    *("thought", "thoughtSignature", "mediaResolution"),
}
_SCHEMA_FIELDS = {
    *("type", "format", "title", "description", "nullable", "enum", "default", "example"),
    *("items", "minItems", "maxItems", "properties", "required", "propertyOrdering", "anyOf"),
    *("minProperties", "maxProperties", "minLength", "maxLength", "pattern", "minimum", "maximum"),
}


def error(status: int, name: str, message: str, *details: Json) -> Raw:
    body: Json = {"code": status, "message": message, "status": name}
    return Raw(status, {"error": body | ({"details": list(details)} if details else {})})


def _refuse(message: str) -> NoReturn:
    raise RefusedError(error(400, "INVALID_ARGUMENT", message))


def _camel(value: Json) -> Json:
    """The API takes a field's name in either spelling."""
    return {re.sub("_(.)", lambda m: m[1].upper(), name): inner for name, inner in value.items()}


def _contents(body: Json) -> list[tuple[str, list[Json]]]:
    return [(c.get("role", "user"), list(map(_camel, c["parts"]))) for c in body["contents"]]


def _declarations(body: Json) -> list[Json]:
    groups = [_camel(tool).get("functionDeclarations", ()) for tool in body.get("tools", ())]
    return [_camel(declared) for group in groups for declared in group]


def _system(body: Json) -> str:
    return words(_camel(body).get("systemInstruction", {}).get("parts"))


class GenerateContent(Api):
    path = "/v1(beta|alpha)/models/([^:]+):(generateContent|streamGenerateContent)"

    def __init__(self) -> None:
        self._signatures: set[str] = set()

    def model(self, sent: Sent) -> str:
        return sent.path.partition("/models/")[2].partition(":")[0]

    def streams(self, sent: Sent) -> bool:
        return sent.path.endswith("streamGenerateContent")

    def reasoning(self, sent: Sent, turn: Turn) -> str | None:
        return turn.signature if turn.calls else None

    def prompt(self, sent: Sent) -> list[Any]:
        said = [[role, part] for role, parts in _contents(sent.body) for part in parts]
        return [*_declarations(sent.body), _system(sent.body), *said]

    def check(self, sent: Sent) -> None:
        _check_tools(_declarations(sent.body))
        contents = _contents(sent.body)
        _check_parts(contents)
        _check_calls(contents)
        self._check_signatures(contents)

    def _check_signatures(self, contents: list[tuple[str, list[Json]]]) -> None:
        # docs.cloud.google.com/vertex-ai/generative-ai/docs/thought-signatures. Only the first
        # call of each step since the user last spoke must have one; for that and for the words,
        # docs.apiyi.com/en/faq/gemini-thought-signature-missing
        spoken = [
            at
            for at, (role, parts) in enumerate(contents)
            if role == "user" and any("functionResponse" not in part for part in parts)
        ]
        for at, (_, parts) in enumerate(contents):
            for signature in (part.get("thoughtSignature") for part in parts):
                if signature and signature not in self._signatures and signature not in _UNCHECKED:
                    _refuse("Corrupted thought signature.")
            first = next((part for part in parts if "functionCall" in part), None)
            if first and at > max(spoken, default=0) and not first.get("thoughtSignature"):
                _refuse(
                    "Function call is missing a thought_signature in functionCall parts. This is "
                    "required for tools to work correctly. Additional data, function call "
                    f"`default_api:{first['functionCall']['name']}` , position {at + 1}."
                )

    def as_chat(self, sent: Sent) -> Json:
        form = ChatForm()
        if system := _system(sent.body):
            form.text("system", system)
        for role, parts in _contents(sent.body):
            for part in parts:
                if made := part.get("functionCall"):
                    form.call(made.get("id", ""), made["name"], json.dumps(made.get("args", {})))
                elif answer := part.get("functionResponse"):
                    result = answer["response"]
                    is_text = list(result) == ["content"] and isinstance(result["content"], str)
                    text = result["content"] if is_text else json.dumps(result)
                    form.result(answer.get("id", ""), text)
                elif image := _camel(part.get("inlineData", {})):
                    form.image(f"data:{image['mimeType']};base64,{image['data']}")
                elif part.get("text") and not part.get("thought"):
                    form.text("assistant" if role == "model" else "user", part["text"])
        tools = [
            chat_tool(d["name"], d.get("description"), _schema(d)) for d in _declarations(sent.body)
        ]
        return {"messages": form.messages, "tools": tools}

    def reply(self, sent: Sent, turn: Turn) -> Json:
        parts: list[Json] = [
            {"functionCall": {"name": made.tool, "args": json.loads(arguments_text(made))}}
            for made in turn.calls
        ] or [{"text": turn.text}]
        parts[0]["thoughtSignature"] = turn.signature
        self._signatures.add(turn.signature)
        content = {"role": "model", "parts": parts}
        return {
            "candidates": [{"content": content, "finishReason": "STOP", "index": 0}],
            "usageMetadata": {
                "promptTokenCount": turn.input_tokens,
                "cachedContentTokenCount": turn.cached_tokens,
                "candidatesTokenCount": turn.output_tokens,
                "totalTokenCount": turn.input_tokens + turn.output_tokens,
            },
            "modelVersion": self.model(sent),
            "responseId": new_id(""),
        }

    def events(self, sent: Sent, reply: Json) -> Iterator[Json]:
        [candidate] = reply["candidates"]
        parts = candidate["content"]["parts"]
        if "text" in parts[0]:
            # A text's signature comes last, in a part with no text.
            chunks = [[{"text": s}] for s in slices(parts[0]["text"])] + [[parts[0] | {"text": ""}]]
        else:
            chunks = [parts, [{"text": ""}]]
        for chunk in chunks:
            end = {"finishReason": "STOP"} if chunk is chunks[-1] else {}
            content = {"role": "model", "parts": chunk}
            yield reply | {"candidates": [{"content": content, "index": 0} | end]}


def _schema(declared: Json) -> Any:
    return declared.get("parameters") or declared.get("parametersJsonSchema")


def _check_tools(declarations: list[Json]) -> None:
    # Quoted in public code.
    if len(declarations) > MOST_TOOLS:
        _refuse(f"At most {MOST_TOOLS} function declarations can be specified.")
    names = [declared["name"] for declared in declarations]
    for at, (name, declared) in enumerate(zip(names, declarations, strict=True)):
        place = f"GenerateContentRequest.tools[0].function_declarations[{at}]"
        # FunctionDeclaration, in github.com/googleapis/python-genai
        if not re.fullmatch("[a-zA-Z_][a-zA-Z0-9_.:-]{0,127}", name):
            _refuse(f"* {place}.name: Invalid function name. Must start with a letter.")
        # Quoted in public code.
        if name in names[:at]:
            _refuse(f"Duplicate function declaration found: {name}")
        for path, schema in subschemas(_schema(declared)):
            # github.com/NousResearch/hermes-agent/pull/69924
            if lacks_items(schema):
                _refuse(f"* {place}.parameters{path}.items: missing field.")
        for path, schema in subschemas(declared.get("parameters")):
            # github.com/iBUHub/AIStudioToAPI/issues/154
            if set(schema.get("required", ())) - schema.get("properties", {}).keys():
                _refuse(f"* {place}.parameters{path}.required[0]: property is not defined")
            # github.com/zed-industries/zed/issues/45552
            for field in _camel(schema).keys() - _SCHEMA_FIELDS:
                _refuse(
                    f'Invalid JSON payload received. Unknown name "{field}" at '
                    f"'{place}.parameters{path}': Cannot find field."
                )


def _check_parts(contents: list[tuple[str, list[Json]]]) -> None:
    if not contents:
        _refuse("* GenerateContentRequest.contents: contents is not specified")
    for at, (_, parts) in enumerate(contents):
        # github.com/janhq/jan/issues/5741
        if not parts:
            _refuse(f"* GenerateContentRequest.contents[{at}].parts: must not be empty.")
        for field in {field for part in parts for field in part} - _PART_FIELDS:
            _refuse(
                f'Invalid JSON payload received. Unknown name "{field}" at '
                f"'contents[{at}].parts': Cannot find field."
            )


def _check_calls(contents: list[tuple[str, list[Json]]]) -> None:
    due, before = 0, None
    for role, parts in [*contents, ("end", [])]:
        # github.com/google-gemini/gemini-cli/issues/17208
        if sum("functionResponse" in part for part in parts) != due:
            _refuse(
                "Please ensure that the number of function response parts is equal to the number "
                "of function call parts of the function call turn."
            )
        # github.com/google-gemini/gemini-cli/issues/26486
        if (due := sum("functionCall" in part for part in parts)) and before in (None, "model"):
            _refuse(
                "Please ensure that function call turn comes immediately after a user turn or "
                "after a function response turn."
            )
        before = role


class Gemini(StandIn):
    provider = "gemini"
    model = "gemini/gemini-flash-latest"
    base_path = "/v1beta"
    list_path = "/v1beta/models"

    def apis(self) -> list[Api]:
        return [GenerateContent()]

    def key_of(self, headers: Mapping[str, str], query: Mapping[str, list[str]]) -> str:
        return headers.get("x-goog-api-key") or query.get("key", [""])[0]

    def listing(self) -> Json:
        models = [
            {
                "name": f"models/{name}",
                "displayName": name.replace("-", " ").title(),
                "inputTokenLimit": model.window,
                "outputTokenLimit": model.output_limit,
                "supportedGenerationMethods": ["generateContent", "countTokens"],
            }
            for name, model in self.models.items()
        ]
        embedder = {"name": "models/gemini-embedding-001", "inputTokenLimit": 2_048}
        return {"models": [*models, embedder | {"supportedGenerationMethods": ["embedContent"]}]}

    def wrong_key(self) -> Raw:
        # litellm's litellm_core_utils/exception_mapping_utils.py
        message = "API key not valid. Please pass a valid API key."
        reason = {"@type": f"{_RPC}ErrorInfo", "reason": "API_KEY_INVALID"}
        return error(400, "INVALID_ARGUMENT", message, reason)

    def unknown_model(self, model: str) -> Raw:
        message = (
            f"models/{model} is not found for API version v1beta, or is not supported for "
            "generateContent."
        )
        return error(404, "NOT_FOUND", message)

    def overflow(self, size: int, window: int) -> Raw:
        message = (
            f"The input token count ({size}) exceeds the maximum number of tokens allowed "
            f"({window})."
        )
        return error(400, "INVALID_ARGUMENT", message)

    def outage(self) -> Raw:
        return error(503, "UNAVAILABLE", "The model is overloaded. Please try again later.")

    def rate_limit(self, seconds: int = 1) -> Raw:
        return _quota("GenerateRequestsPerMinutePerProjectPerModel-FreeTier", seconds)

    def no_credit(self) -> Raw:
        """The day's quota. It names a time too, though nothing passes before midnight."""
        return _quota("GenerateRequestsPerDayPerProjectPerModel-FreeTier", 36)


def _quota(quota: str, seconds: int) -> Raw:
    # github.com/diegosouzapw/OmniRoute/issues/9504: only the quota's id tells the two apart.
    message = (
        "You exceeded your current quota, please check your plan and billing details.\n"
        f"Please retry in {seconds}s."
    )
    failure = {"@type": f"{_RPC}QuotaFailure", "violations": [{"quotaId": quota}]}
    retry = {"@type": f"{_RPC}RetryInfo", "retryDelay": f"{seconds}s"}
    return error(429, "RESOURCE_EXHAUSTED", message, failure, retry)
