"""Listing, adding and removing skills."""

from fastapi import APIRouter, Request
from pydantic import ValidationError

from api.dependencies import TheLibrary
from vagus.core.base import explain
from vagus.core.orders import Requester
from vagus.core.skills import AddedSkill, Skill, SkillInfo, SkillPackage
from vagus.errors import VagusError

router = APIRouter(prefix="/api/skills")


@router.get("", response_model=list[SkillInfo])
async def list_skills(library: TheLibrary) -> list[Skill]:
    return await library.available(Requester())


# The route reads its own body, since pydantic decodes base64 only from JSON.
_PACKAGE = {
    "required": True,
    "content": {"application/json": {"schema": SkillPackage.model_json_schema()}},
}


@router.post("", openapi_extra={"requestBody": _PACKAGE})
async def add(request: Request, library: TheLibrary) -> AddedSkill:
    """Takes `{path, text, files}`, where `files` maps paths to contents in base64."""
    try:
        package = SkillPackage.model_validate_json(await request.body())
    except ValidationError as error:
        raise VagusError(f"The skill is not valid: {explain(error)}") from None
    return await library.add(package)


# A name may hold a slash, as CI/CD does.
@router.get("/{name:path}")
async def show(name: str, library: TheLibrary) -> Skill:
    return await library.get(Requester(), name)


@router.delete("/{name:path}", status_code=204)
async def remove(name: str, library: TheLibrary) -> None:
    await library.remove(name)
