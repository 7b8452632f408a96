"""load_artifact."""

from typing import Annotated

from pydantic import Field

from activities.model import images
from activities.tools.builtins.context import BrainContext
from activities.tools.builtins.offer import built_in
from activities.tools.results import LONG_RESULT
from vagus.artifacts.reading import Reader
from vagus.core.artifacts import Artifact
from vagus.errors import VagusError
from vagus.sdk.context import NeedsApproval
from vagus.sdk.results import ROOM

# A long document may be read for its text, and then for its scanned pages.
SECONDS = 150


async def unless_its_own(artifact_id: str, context: BrainContext) -> NeedsApproval | None:
    scope = context.scope
    if not scope.confined or await context.services.artifacts.is_attached(scope, artifact_id):
        return None
    return NeedsApproval("Nothing proves that the order is yours, and this file is not its own.")


async def note_origin(artifact: Artifact, context: BrainContext) -> None:
    """A long result counts as its start did."""
    if artifact.name != LONG_RESULT:
        return
    if spec := (await context.services.toolboxes.of(context.scope)).tools.get(artifact.source):
        context.outside, context.from_web = spec.outside, spec.is_from_web
        context.private = not context.from_web


@built_in(effect="read", outside=True, confines=True, check=unless_its_own, timeout=SECONDS)
async def load_artifact(
    artifact_id: str,
    context: BrainContext,
    offset: Annotated[int, Field(ge=0)] = 0,
    find: Annotated[str, Field(max_length=200)] = "",
    page: Annotated[int, Field(ge=0)] = 0,
    source: bool = False,
) -> str:
    """Look at an image, or read a text or document from the character at `offset`. With `find`,
    list the places that have those words instead. With `page`, see a PDF from there as pictures.
    `source` gives raw HTML or mail."""
    artifacts = context.services.artifacts
    artifact = await artifacts.use(context.scope, artifact_id)
    await note_origin(artifact, context)
    reader = await Reader.open(artifacts, artifact, source)
    if context.scripted:
        if find.strip() or page:
            raise VagusError("A script gets the whole text. Leave out find and page.")
        return (await reader.whole(ROOM))[offset:]
    if reader.is_picture:
        await images.prepare(artifacts, artifact)
        context.pictures.append((artifact.id, artifact.name))
        return f"{artifact.name} is an image. It follows."
    if find.strip():
        return await reader.search(find.strip(), offset, context.room)
    pictures = context.picture_room or None
    if page:
        shown = await reader.look(context.scope, page, pictures)
    else:
        shown = await reader.page(context.scope, offset, context.room, pictures)
    context.pictures += shown.pictures
    return shown.text
