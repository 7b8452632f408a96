"""The file and the pictures that a call returned: kept as artifacts, and shown if there is room."""

import base64
from dataclasses import dataclass

from activities.model.images import CANNOT_SEE
from activities.tools.results import Results
from vagus.artifacts.reading import LABEL_CHARACTERS
from vagus.core import stubs
from vagus.core.artifacts import Artifact
from vagus.core.base import one_line
from vagus.core.transcript import Answered
from vagus.errors import VagusError
from vagus.sdk.protocol import File, Result


@dataclass(frozen=True)
class Returned:
    lines: tuple[str, ...] = ()
    """What opens the result: the file's reference, and what was lost."""
    pictures: tuple[tuple[str, str], ...] = ()
    """Each one's artifact id and label."""
    file: Artifact | None = None
    illustrations: tuple[Artifact, ...] = ()
    lost: tuple[str, ...] = ()


async def receive(
    results: Results, request: stubs.RunCall, result: Result, is_outside: bool
) -> Returned:
    """A returned image is shown unasked only if that taints nothing more than its result does."""
    lines, pictures, illustrations, lost, kept = [], [], [], [], None
    for file in (*([result.file] if result.file else ()), *result.pictures):
        try:
            artifact = await _artifact_of(results, request, file)
        except VagusError as error:
            lost.append(f"{file.name} was lost. {error}")
            lines.append(f"[{lost[-1]}]")
            continue
        if file is result.file:
            kept = artifact
            lines.append(artifact.reference())
            if not (is_outside and artifact.kind == "image" and await results.sees(request)):
                continue
        else:
            illustrations.append(artifact)
        pictures.append((artifact.id, one_line(file.name, LABEL_CHARACTERS)))
    return Returned(tuple(lines), tuple(pictures), kept, tuple(illustrations), tuple(lost))


async def _artifact_of(results: Results, request: stubs.RunCall, file: File) -> Artifact:
    if file.artifact_id is None:
        try:
            data = base64.b64decode(file.base64)
        except ValueError:
            raise VagusError("The device sent it in broken base64.") from None
        return await results.keep(request, data, file.name, file.media_type)
    body = request.call.tool.partition("__")[0]
    if not (uploaded := await results.artifacts.held_by(body, file.artifact_id)):
        raise VagusError("The device named an artifact that it did not upload.")
    await results.artifacts.attach(request.scope, uploaded.id)
    return uploaded


async def illustrated(
    results: Results, request: stubs.RunCall, answer: Answered, pictures: list[tuple[str, str]]
) -> Answered:
    """The answer with the pictures that fit, and a list of the others."""
    if not pictures:
        return answer
    room = await results.room_for_pictures(request, answer.text)
    shown, left = pictures[:room], pictures[room:]
    text = answer.text
    if not await results.sees(request):
        shown, names = [], "; ".join(label for _, label in pictures)
        text += f"\n{CANNOT_SEE.format(one_line(names, 2_000))}"
    elif left:
        listed = "".join(f"\n{id}: {label}" for id, label in left)
        text += (
            f"\n[{len(left)} of {len(pictures)} pictures are not shown, for lack of room. "
            "Do not guess what they show. Note what you need from those that you have seen, then "
            f"call load_artifact for each of these, several in a turn:{listed}]"
        )
    return answer.but(
        text=text,
        images=tuple(id for id, _ in shown),
        labels=tuple(label for _, label in shown),
    )
