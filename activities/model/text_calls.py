"""Tool calls that a model wrote into its text, in the forms of the usual chat templates."""

import ast
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import TypeAdapter, ValidationError

from activities.model.dialects import Json
from activities.model.tags import is_quoted, starts_sentence
from vagus.core.base import JsonObject
from vagus.core.transcript import ToolCall

NOT_JSON = "The arguments are not a valid JSON object. Make the call again."
NOT_A_CALL = "The call was written as text that cannot be read. Make it again, as a tool call."

Found = tuple[Any, Any]
"""A name and arguments, as they were written."""

_OBJECT: TypeAdapter[JsonObject] = TypeAdapter(JsonObject)
_DECODER = json.JSONDecoder(strict=False)
_FENCED = re.compile(r"```[\w-]*\s*(.*?)\s*```", re.DOTALL)
_MARKER = re.compile(
    r"<(?:\w+:|｜DSML｜)?(?:tool_calls?|function_calls?|tool_use)>|<function=|<invoke name="
    r"|\[TOOL_(?:CALLS|REQUEST)\]|<\|(?:python_tag|tool_call\w*)\|>|<｜tool▁calls?▁begin｜>"
    r"|<\|(?:start\|>assistant<\|)?channel\|>commentary to="
)
_CLOSING = re.compile(r"</[^<>\s]+>|<[|｜][^<>\s]+[|｜]>|\[END_TOOL_REQUEST\]")
# A name, and then JSON: Llama, Mistral, Kimi, DeepSeek and gpt-oss.
_NAMED = re.compile(
    r"(?:<function=|\[TOOL_CALLS\]|call_begin\|>|▁begin｜>|▁sep｜>|commentary to=)\s*([\w.:-]+)"
    r"(?:\s|>|\[ARGS\]|<[|｜][^<>]+>|```|json)*(?=\{)"
)
# A name, and then an element for each argument: Qwen, Claude, DeepSeek and GLM.
_ELEMENT = re.compile(
    r'<function=([\w.:-]+)>|invoke name="([^"]+)"|<tool_call>\s*([\w.-]+)\s*(?=<)'
)
_PARAMETER = re.compile(
    r'<(?:｜DSML｜)?parameter(?:=| name=")([^">]+)[^>]*>\n?(.*?)\n?</(?:｜DSML｜)?parameter>'
    r"|<arg_key>(.*?)</arg_key>\s*<arg_value>(.*?)</arg_value>",
    re.DOTALL,
)
_AS_EXAMPLE = re.compile(
    r"\b(example|for instance|e\.g|like (this|so)|looks? like|format|syntax|would|says|contains)\b"
    r"|例如|示例|比如|格式",
    re.IGNORECASE,
)
_MAY_BE_JSON = re.compile(r"(`{1,3}(json|tool\w*)?\s*)?\[?\s*(\{|\Z)")
_STARTS = ("[TOOL_CALLS]", "```json", "```tool_c")
_ARGUMENT_KEYS = ("arguments", "parameters", "args", "input", "tool_input", "action_input")


def calls_in_text(
    text: str, tools: Sequence[Json], heard: Sequence[str] = ()
) -> tuple[str, tuple[ToolCall, ...]]:
    """The words that remain, and the calls. A reply that only quotes a call comes back whole.

    `heard` is what the model was told: a call that it repeats from there is a quotation.
    """
    offered = {tool["function"]["name"]: tool["function"] for tool in tools}
    if not offered:
        return text, ()
    fenced = _FENCED.fullmatch(text)
    inside = fenced[1] if fenced and _MARKER.match(fenced[1]) else text
    if marker := _first_marker(inside):
        words, written = inside[: marker.start()].strip(), inside[marker.start() :]
        found = list(_marked(written, offered))
        calls = tuple(as_call(name, arguments, tools) for name, arguments in found)
        if words and not _is_meant(words, written, calls, offered):
            return text, ()
        if len(calls) < max(1, written.count("<tool_call>")):
            calls += (ToolCall(tool=_named_in(written, offered), problem=NOT_A_CALL),)
    else:
        words, written = "", "\n".join(_FENCED.findall(text))
        if _FENCED.sub("", text).strip():
            written = text
        calls = _bare(written.strip(), tools, offered)
    if not calls or any(_squeezed(written) in _squeezed(each) for each in heard):
        return text, ()
    return words, calls


def call_anywhere(text: str, tool: Json, heard: Sequence[str] = ()) -> ToolCall | None:
    """A structured answer among words, unless the model may be quoting one that it `heard`."""
    name = tool["function"]["name"]
    needed = set(tool["function"]["parameters"].get("required", ()))
    keys = "|".join(map(re.escape, needed or [name]))
    if any(re.search(rf"[{{,][\s\\\"']*({keys})[\s\\\"']*:", each) for each in heard):
        return None
    for value in _values(text):
        for written, arguments in _in_json(value):
            if tool_name(written, [tool]) == name:
                return as_call(name, arguments, [tool])
        if needed and isinstance(value, dict) and needed <= value.keys():
            return as_call(name, value, [tool])
    return None


def before_calls(draft: str) -> str:
    """Of a reply that is still growing, the part that cannot turn out to be a call."""
    if _MAY_BE_JSON.match(draft) or any(start.startswith(draft) for start in _STARTS):
        return ""
    marker = _first_marker(draft)
    return draft[: marker.start()].strip() if marker else draft


def as_call(name: Any, arguments: Any, tools: Sequence[Json]) -> ToolCall:
    """From fields as loose as servers and models leave them."""
    call = ToolCall(tool=tool_name(name, tools))
    try:
        written = json.dumps(_unwrapped(arguments), ensure_ascii=False, allow_nan=False)
        return call.but(arguments=_OBJECT.validate_json(written.encode(errors="replace")))
    except (ValidationError, ValueError, TypeError, RecursionError):
        return call.but(problem=NOT_JSON)


def tool_name(written: Any, tools: Sequence[Json]) -> str:
    """The offered tool that is meant, as in `functions.read:0` or `read<|channel|>commentary`."""
    name = str(written or "").strip()
    offered = [tool["function"]["name"] for tool in tools]
    bare = re.sub(r"^(functions?|tools?|default_api)[.:/]|(:\d+|\(\)|<\|.*)$", "", name)
    for guess in (name, bare, re.sub(r"[.:/]", "__", bare), bare.removeprefix("_")):
        if guess in offered:
            return guess
    alike = [each for each in offered if each.lower() == bare.lower()]
    return alike[0] if len(alike) == 1 else re.sub(r"[^A-Za-z0-9_-]", "_", bare or "unnamed")[:64]


def _squeezed(text: str) -> str:
    """The same, however it was indented, or escaped within a result's JSON."""
    return re.sub(r"\\+[nt]?|\s", "", text)


def _unwrapped(arguments: Any) -> Any:
    for _ in range(3):
        if not isinstance(arguments, str):
            break
        text = arguments.strip()
        if fenced := _FENCED.fullmatch(text):
            text = fenced[1]
        arguments = _value(text) if text else None
    if isinstance(arguments, list) and len(arguments) <= 1:
        arguments = arguments[0] if arguments else None
    return {} if arguments is None else arguments


def _value(text: str) -> Any:
    """JSON, or Python's spelling of it. Nothing is guessed: half a call must not run."""
    try:
        value, end = _DECODER.raw_decode(text)
    except ValueError:
        try:
            return ast.literal_eval(text)
        except (SyntaxError, MemoryError) as error:
            raise ValueError("not JSON") from error
    rest = text[end:].strip()
    # Some servers stream an empty object first, or the whole of the arguments twice.
    if rest and value == {}:
        return _value(rest)
    if rest and rest != text[:end]:
        raise ValueError("more than one value")
    return value


def _first_marker(text: str) -> re.Match[str] | None:
    for marker in _MARKER.finditer(text):
        before, after = text[: marker.start()], text[marker.end() :]
        has_json = after.lstrip().startswith(("{", "[{"))
        is_subject = re.match(r" [a-z]+ ", after)
        if (has_json or starts_sentence(before)) and not (
            is_subject or is_quoted(text, marker.start())
        ):
            return marker
    return None


def _is_meant(words: str, written: str, calls: Sequence[ToolCall], offered: Json) -> bool:
    """After words of its own, a call must end the reply and not be brought in as an example."""
    ends = [closing.end() for closing in _CLOSING.finditer(written)]
    goes_on = bool(ends) and bool(re.match(r"\W*\w", written[ends[-1] :].partition("{")[0]))
    names = [call.tool for call in calls] or [_named_in(written, offered)]
    is_example = _AS_EXAMPLE.search(re.split(r"[.!?。]\s", words)[-1])
    return all(name in offered for name in names) and not goes_on and not is_example


def _named_in(written: str, offered: Json) -> str:
    return next(
        (word for word in re.findall(r"[\w-]+", written[:200]) if word in offered), "unnamed"
    )


def _marked(written: str, offered: Json) -> Iterator[Found]:
    if named := list(_NAMED.finditer(written)):
        for name in named:
            try:
                yield name[1], _DECODER.raw_decode(written, name.end())[0]
            except (ValueError, RecursionError):
                yield name[1], written[name.end() :]
    elif elements := list(_ELEMENT.finditer(written)):
        ends = [element.start() for element in elements[1:]]
        for element, end in zip(elements, [*ends, len(written)], strict=True):
            tool, inside = element[1] or element[2] or element[3], written[element.end() : end]
            is_whole = re.search(r"</\S*(function|invoke|tool_call)>", inside)
            yield tool, _parameters(inside, offered.get(tool, {})) if is_whole else inside + "…"
    else:
        for value in _values(written):
            yield from _in_json(value)


def _parameters(inside: str, function: Json) -> Json:
    """Elements hold only text, so the schema says which of them are JSON."""
    properties = function.get("parameters", {}).get("properties", {})
    arguments = {}
    for found in _PARAMETER.finditer(inside):
        key, text = (found[1], found[2]) if found[1] else (found[3], found[4])
        try:
            is_text = '"string"' in json.dumps(properties.get(key, {}).get("type", "string"))
            arguments[key] = text if is_text else json.loads(text)
        except (ValueError, AttributeError):
            arguments[key] = text
    return arguments


def _values(text: str) -> Iterator[Any]:
    """The JSON objects in a text, up to the first broken one: its parts are not calls."""
    at = 0
    while opening := re.compile(r'\{\s*"').search(text, at):
        try:
            value, at = _DECODER.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            return
        yield value


def _in_json(value: Any) -> Iterator[Found]:
    if isinstance(value, list):
        for item in value:
            yield from _in_json(item)
    elif isinstance(value, dict):
        for wrapper in ("tool_calls", "tool_call", "function_call", "function"):
            if isinstance(value.get(wrapper), dict | list):
                yield from _in_json(value[wrapper])
                return
        names = (value.get(key) for key in ("name", "tool", "tool_name", "function", "action"))
        name = next((name for name in names if isinstance(name, str)), None)
        given = [value[key] for key in _ARGUMENT_KEYS if key in value]
        # With a description it is a tool's declaration.
        if name and "description" not in value and (given or len(value) == 1):
            yield name, given[0] if given else None


def _bare(written: str, tools: Sequence[Json], offered: Json) -> tuple[ToolCall, ...]:
    """With no marker, the whole reply must be calls of offered tools."""
    found: list[Found] = []
    rest = written
    try:
        while rest.startswith(("{", "[")):
            value, end = _DECODER.raw_decode(rest)
            if not (inside := list(_in_json(value))):
                return ()
            found += inside
            rest = rest[end:].lstrip(" \n,;")
    except (ValueError, RecursionError):
        broken = re.match(r'\[?\s*\{\s*"name":\s*"([^"]+)",\s*"(arguments|parameters)"', written)
        if broken and (name := tool_name(broken[1], tools)) in offered:
            return (ToolCall(tool=name, problem=NOT_A_CALL),)
    if rest:
        found = _in_python(written)
    calls = tuple(as_call(name, arguments, tools) for name, arguments in found)
    return calls if all(call.tool in offered for call in calls) else ()


def _in_python(written: str) -> list[Found]:
    """As Llama and Gemma write them: `[read(path="a")]`."""
    if not re.match(r"\[?[\w.]+\(", written):
        return []
    found: list[Found] = []
    try:
        whole = ast.parse(written, mode="eval").body
        for node in whole.elts if isinstance(whole, ast.List) else [whole]:
            if not isinstance(node, ast.Call) or node.args:
                return []
            arguments = {word.arg: ast.literal_eval(word.value) for word in node.keywords}
            found.append((ast.unparse(node.func), arguments))
    except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
        return []
    return found
