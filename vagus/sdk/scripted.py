"""What a tool returned, as a Result for a script: whole or not at all, since a script would take a
part for the whole."""

from pydantic_core import to_json

from vagus.errors import VagusError
from vagus.sdk.protocol import FILE_KEY, MAX_PICTURES, Result
from vagus.sdk.results import (
    ROOM,
    Attachment,
    Illustrated,
    Upload,
    as_json,
    describe_error,
    picture_file,
    result_lost,
    storable,
)

_ASK_FOR_LESS = "Ask for less at a time."


async def result_for_script(id: str, value: object, upload: Upload | None) -> Result:
    inside: list[Attachment] = []

    def set_aside(inner: object) -> object:
        if isinstance(inner, Illustrated):
            return {"text": inner.text, "pictures": list(inner.pictures)}
        if isinstance(inner, Attachment):
            inside.append(inner)
            return {FILE_KEY: len(inside) - 1}
        return inner

    plain = value if isinstance(value, str) and storable(value) == value else None
    try:
        text = as_json(value, set_aside) if plain is None else plain
    except (TypeError, ValueError, RecursionError) as error:
        return result_lost(id, f"Its result is not JSON data ({describe_error(error)}).")
    if len(inside) > MAX_PICTURES:
        many = f"{len(inside):,} pictures or files, and the limit is {MAX_PICTURES}"
        return result_lost(id, f"Its result has {many}. {_ASK_FOR_LESS}")
    size = len(to_json(text)) + sum(len(to_json(storable(each.name))) + 200 for each in inside)
    if size > ROOM:
        return result_lost(
            id, f"Its result has {size:,} bytes, and the limit is {ROOM:,}. {_ASK_FOR_LESS}"
        )
    try:
        files = [await picture_file(each, upload, _is_a_picture(each, value)) for each in inside]
    except (VagusError, OSError) as error:
        return result_lost(id, describe_error(error))
    return Result(id=id, status="done", text=text, is_data=plain is None, pictures=tuple(files))


def _is_a_picture(file: Attachment, value: object) -> bool:
    return isinstance(value, Illustrated) or (file.media_type or "").startswith("image/")
