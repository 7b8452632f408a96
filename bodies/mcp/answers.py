"""A server's result as text and artifacts, or for a script as data."""

import base64
import json
import mimetypes
from collections.abc import Callable
from dataclasses import replace
from urllib.parse import unquote

import mcp_types as types

from vagus import Attachment, Body, VagusError
from vagus.sdk import plain_name


async def answer_from(
    result: types.CallToolResult, tool: str, body: Body, hide: Callable[[str], str]
) -> str | Attachment:
    parts = [_part(block, tool) for block in result.content]
    lines = [part for part in parts if isinstance(part, str) and part]
    files = [part for part in parts if isinstance(part, Attachment)]
    # Where there is text, it is meant to say the same.
    if not lines and result.structured_content is not None:
        lines.append(json.dumps(result.structured_content, ensure_ascii=False))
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
    if (data := _hidden(result.structured_content, hide)) is not None:
        return {"files": files} | data if files and isinstance(data, dict) else data
    if len(files) == 1:
        return replace(files[0], text=text)
    return {"text": text, "files": files} if files else text


def _hidden(data: object, hide: Callable[[str], str]) -> object:
    match data:
        case str():
            return hide(data)
        case list():
            return [_hidden(each, hide) for each in data]
        case dict():
            return {hide(key): _hidden(each, hide) for key, each in data.items()}
    return data


def _part(block: types.ContentBlock, tool: str) -> str | Attachment:
    match block:
        case types.TextContent():
            return block.text
        case types.ImageContent() | types.AudioContent():
            return _file(tool, block.data, block.mime_type)
        case types.ResourceLink():
            return f"{block.name}: {block.uri} {block.description or ''}".rstrip()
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
