"""A skill's files, on their way to the body that is to run its scripts."""

import asyncio
import io
import zipfile
from collections.abc import Mapping

from activities.tools.builtins.context import ToolServices
from vagus.core.artifacts import Reference
from vagus.core.base import JsonObject
from vagus.core.scope import Scope
from vagus.core.tools import ToolSpec
from vagus.errors import VagusError


async def hand_skill(
    services: ToolServices, scope: Scope, body: str, spec: ToolSpec, arguments: JsonObject
) -> Reference | None:
    """The skill that the call names, as it is now, in a zip file that the body may download."""
    if not (spec.skill and (name := str(arguments.get(spec.skill) or "").strip())):
        return None
    if scope.confined:
        raise VagusError("Nothing proves that the owner gave this order, so it has no skills.")
    skill = await services.library.get(scope.requester, name)
    files = await services.library.files(skill) | {"SKILL.md": skill.markdown().encode()}
    data = await asyncio.to_thread(_zipped, files)
    saved = await services.artifacts.save(data, name=f"{skill.key}.zip", source="skill", body=body)
    return saved.info()


def _zipped(files: Mapping[str, bytes]) -> bytes:
    """With no dates, so that the same files are stored once."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for path in sorted(files):
            archive.writestr(zipfile.ZipInfo(path), files[path], zipfile.ZIP_DEFLATED)
    return data.getvalue()
