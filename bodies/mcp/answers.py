"""A server's result as text and artifacts, or for a script as data."""

import base64
import json
import mimetypes
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from urllib.parse import unquote

import mcp_types as types

from vagus import Attachment, Body, VagusError
from vagus.sdk import plain_name

LONG_TEXT = 80


async def answer_from(
    result: types.CallToolResult, tool: str, body: Body, hide: Callable[[str], str]
) -> str | Attachment:
    parts = [_part(block, tool) for block in result.content]
    lines = [part for part in parts if isinstance(part, str) and part]
    files = [part for part in parts if isinstance(part, Attachment)]
    if (data := _beyond_the_content(result)) is not None:
        # Before it is written as JSON, which may spell a secret otherwise.
        lines.append(json.dumps(_each_text(data, hide), ensure_ascii=False))
    # A result carries one file, and a failure none.
    carried = files.pop(0) if files and not result.is_error else None
    for file in files:
        try:
            id = await body.upload(file.data, file.name)
            lines.append(json.dumps({"artifact_id": id, "name": file.name}, ensure_ascii=False))
        except VagusError as error:
            lines.append(f"[{error}]")
    text = hide("\n".join(lines))
    if result.is_error:
        raise VagusError(text or "The server gave no reason.")
    return replace(carried, text=text) if carried else text or "Done."


def data_from(result: types.CallToolResult, tool: str, hide: Callable[[str], str]) -> object:
    """Of a result that is no error."""
    parts = [_part(block, tool) for block in result.content]
    text = hide("\n".join(part for part in parts if isinstance(part, str) and part))
    files = [part for part in parts if isinstance(part, Attachment)]
    if (data := _each_text(result.structured_content, hide)) is not None:
        return {"files": files} | data if files and isinstance(data, dict) else data
    if len(files) == 1:
        return replace(files[0], text=text)
    return {"text": text, "files": files} if files else text


def _beyond_the_content(result: types.CallToolResult) -> object:
    """The structured content, unless the text says the same. What is long is not said twice."""
    data = result.structured_content
    texts = [block.text for block in result.content if isinstance(block, types.TextContent)]
    texts = [text for text in texts if text]
    if data is None or not (texts or any(block.type != "text" for block in result.content)):
        return data
    values = [_json_in(text) for text in texts]
    said = [*texts, *values, texts, values, "\n".join(texts), "\n\n".join(texts)]
    # Servers wrap what is no object, as in {"result": [...]}.
    wrapped = list(data.values()) if isinstance(data, dict) and len(data) == 1 else []
    # Compared as JSON, since to Python 1 equals True.
    if data == {} or (texts and _as_json([data, *wrapped]) & _as_json(said)):
        return None
    shown = dict.fromkeys(texts, "[the text above]")
    for block in result.content:
        match block:
            case types.ImageContent(data=long) | types.AudioContent(data=long):
                shown[long] = "[the file]"
            case types.EmbeddedResource(resource=types.BlobResourceContents(blob=long)):
                shown[long] = "[the file]"
            case types.EmbeddedResource(resource=types.TextResourceContents(text=long)):
                shown[long] = "[the text above]"
    return _each_text(data, lambda text: shown.get(text, text) if len(text) > LONG_TEXT else text)


def _as_json(values: list[object]) -> set[str]:
    return {json.dumps(value, sort_keys=True) for value in values}


def _json_in(text: str) -> object:
    """Its value, also after a heading or in a code block. With none, the text itself."""
    for start in (len(text) - len(text.lstrip()), text.find("{"), text.find("[")):
        with suppress(ValueError, RecursionError):
            value, end = json.JSONDecoder().raw_decode(text, max(start, 0))
            # In "Found 1 chat [1].", the brackets are words.
            if isinstance(value, dict) or not text[end:].strip("` \r\n"):
                return value
    return text


def _each_text(data: object, change: Callable[[str], str]) -> object:
    match data:
        case str():
            return change(data)
        case list():
            return [_each_text(each, change) for each in data]
        case dict():
            return {change(key): _each_text(each, change) for key, each in data.items()}
    return data


def _part(block: types.ContentBlock, tool: str) -> str | Attachment:
    match block:
        case types.TextContent():
            return block.text
        case types.ImageContent() | types.AudioContent():
            return _file(tool, block.data, block.mime_type)
        case types.ResourceLink():
            return f"Resource {block.name}: {block.uri} {block.description or ''}".rstrip()
    resource = block.resource
    if isinstance(resource, types.TextResourceContents):
        return f"{resource.uri}:\n{resource.text}"
    name = plain_name(unquote(str(resource.uri).partition("?")[0]))
    return _file(name, resource.blob, resource.mime_type)


def _file(name: str, encoded: str, media_type: str | None) -> str | Attachment:
    if media_type and not mimetypes.guess_type(name)[0]:
        name += mimetypes.guess_extension(media_type) or "." + media_type.rpartition("/")[2]
    try:
        data = base64.b64decode(encoded + "==", altchars="-_")
    except ValueError:
        return f"[{name} was lost: the server sent it in broken base64.]"
    return Attachment(plain_name(name), data, media_type)
