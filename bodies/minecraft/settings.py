"""Where and how a Minecraft bot plays: `minecraft.json` in its body's folder."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import pyjson5
from pydantic import Field, field_validator, model_validator

from vagus import VagusError
from vagus.sdk import Input, body_folder, decode, make_private_folder, one_line, parse

DEFAULT_BODY = "minecraft"
FILE = "minecraft.json"

ReflexName = Literal[
    "drowning",
    "fire",
    "falling_blocks",
    "low_health",
    "cowardice",
    "self_defence",
    "eating",
    "unstuck",
    "hunting",
    "item_collecting",
    "torches",
    "elbow_room",
    "idle_looking",
]
REFLEXES: tuple[ReflexName, ...] = get_args(ReflexName)
OFF_BY_DEFAULT = ("cowardice",)


class GameSettings(Input):
    host: Annotated[str, Field(min_length=1, max_length=255)] = "127.0.0.1"
    port: Annotated[int, Field(ge=1, le=65_535)] | None = None
    """None finds a LAN world, or a server on the usual port."""
    version: Annotated[str, Field(max_length=40)] | None = None
    """None asks the server."""
    auth: Literal["offline", "microsoft"] = "offline"
    username: Annotated[str, Field(min_length=1, max_length=254)] = "Vagus"
    reflexes: dict[ReflexName, bool] = {}
    commands: bool = False
    """The owner's tasks may use server commands."""
    ignore: tuple[str, ...] = ()
    """Players whose words it does not hear, such as other people's bots."""

    @model_validator(mode="before")
    @classmethod
    def _any_case(cls, data: Any) -> Any:
        return {key.lower(): data[key] for key in data} if isinstance(data, dict) else data

    @field_validator("auth", mode="before")
    @classmethod
    def _auth_in_any_case(cls, auth: Any) -> Any:
        return auth.strip().lower() if isinstance(auth, str) else auth

    @field_validator("version", mode="before")
    @classmethod
    def _auto(cls, version: Any) -> Any:
        return None if str(version).strip().lower() in ("auto", "") else version

    @field_validator("port", mode="before")
    @classmethod
    def _any_port(cls, port: Any) -> Any:
        return None if str(port).strip().lower() in ("auto", "-1") else port

    @field_validator("reflexes", mode="before")
    @classmethod
    def _reflexes_as_typed(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {reflex_name(name): on for name, on in given.items()}

    def has_on(self, reflex: ReflexName) -> bool:
        return self.reflexes.get(reflex, reflex not in OFF_BY_DEFAULT)


def reflex_name(typed: str) -> ReflexName:
    name = re.sub(r"[\s-]+", "_", typed.strip().lower()).replace("defense", "defence")
    for known in REFLEXES:
        if known == name:
            return known
    raise ValueError(f"there is no reflex {one_line(typed, 40)}; they are {', '.join(REFLEXES)}")


def body_name(username: str) -> str:
    """The name of a bot's body, and of its agent."""
    words = re.findall(r"[a-z0-9]+", username.partition("@")[0].lower())
    name = "_".join(words)[:24].rstrip("_")
    # These two are the default agent and the local desktop.
    return DEFAULT_BODY if name in ("", "vagus", "desktop") else name


def load_game(home: Path, body: str) -> GameSettings:
    path = body_folder(home, body) / FILE
    try:
        data = pyjson5.decode(decode(path.read_bytes(), str(path)).text)
    except FileNotFoundError:
        return GameSettings(username="Vagus" if body == DEFAULT_BODY else body[:16])
    except (OSError, ValueError, pyjson5.Json5Exception) as error:
        cause = one_line(getattr(error, "message", str(error)))
        raise VagusError(f"{path} cannot be read ({cause}). Fix it, or delete it.") from None
    return parse(GameSettings, data, str(path))


def save_game(home: Path, body: str, settings: GameSettings) -> None:
    path = body_folder(home, body) / FILE
    draft = path.with_suffix(".draft")
    try:
        make_private_folder(path.parent)
        draft.write_text(settings.model_dump_json(indent=2) + "\n", encoding="utf-8")
        draft.replace(path)
    except OSError as error:
        raise VagusError(f"{path} cannot be written ({error.strerror}). Fix that.") from None


def known_bots(home: Path) -> list[str]:
    """The bodies that have played, or been imported, on this computer."""
    return sorted(path.parent.name for path in home.glob(f"bodies/*/{FILE}"))
