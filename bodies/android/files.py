"""The phone's shared storage. Termux's own home, with its keys and tokens, is out of reach."""

import contextlib
import hashlib
import shutil
from datetime import datetime
from pathlib import Path
from typing import Annotated, TypedDict

from pydantic import Field

from bodies.android import termux
from vagus import ArtifactFile, Attachment, Body, CallContext, NeedsApproval, VagusError
from vagus.sdk import invoke, to_touch_credentials

MAX_LISTED = 100
ROOT_NAMES = ("/sdcard", "/storage/emulated/0", "~/storage/shared")

Folder = Annotated[str, Field(description="Such as Download or DCIM/Camera")]


class Listed(TypedDict):
    path: str
    name: str
    is_folder: bool
    size: int
    modified: str


def add_tools(body: Body) -> None:
    body.tool(list_files, effect="read", outside=True, group="files", returns=list[Listed])
    body.tool(upload_file, effect="read", outside=True, group="files", timeout=1_800, check=_check)
    body.tool(save_artifact, effect="write", undo=_unsave, group="files", timeout=1_800)


def list_files(
    folder: Folder = "", containing: str = "", *, call: CallContext
) -> str | list[Listed]:
    """List a folder of the phone's storage, newest first, or only names that contain a text."""
    if not (place := _place(folder)).is_dir():
        raise VagusError(f"The phone has no folder {folder}. List the one above it.")
    wanted = containing.casefold()
    paths = [p for p in place.iterdir() if p.name[0] != "." and wanted in p.name.casefold()]
    paths.sort(key=lambda path: -path.lstat().st_mtime)
    if call.scripted:
        return [_as_data(path, folder) for path in paths]
    lines = [_listed(path) for path in paths[:MAX_LISTED]]
    if len(paths) > MAX_LISTED:
        lines.append(f"And {len(paths) - MAX_LISTED:,} older ones. Narrow it with `containing`.")
    return "\n".join(lines) or "Nothing is there."


def _check(path: str) -> NeedsApproval | None:
    return to_touch_credentials(str(_place(path)))


def upload_file(path: str) -> Attachment:
    """Make a file of the phone's an artifact, to read, view or pass to another device."""
    if not (file := _place(path)).is_file():
        raise VagusError(f"The phone has no file {path}. List its folder.")
    return Attachment(file.name, file)


async def save_artifact(
    artifact_id: ArtifactFile, call: CallContext, folder: Folder = "Download", name: str = ""
) -> str:
    """Save an artifact on the phone, under its own name or another. It never overwrites."""
    shown = str(Path(folder, Path(name or artifact_id.name).name))
    file = _place(shown)
    await invoke(_copy, artifact_id.path, file)
    call.undo_data = (shown, await invoke(_fingerprint, file))
    # The gallery shows only what has been scanned. The file is saved either way.
    with contextlib.suppress(VagusError):
        await termux.output_of("media-scan", str(file))
    return f"Saved {shown}."


def _unsave(saved: tuple[str, str]) -> str:
    shown, fingerprint = saved
    if (file := _place(shown)).exists() and _fingerprint(file) != fingerprint:
        raise VagusError(f"{shown} has changed since it was saved, so it was left alone.")
    file.unlink(missing_ok=True)
    return f"Removed {shown}."


def _copy(source: Path, file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        file.touch(exist_ok=False)
    except FileExistsError:
        raise VagusError(f"{file.name} is there already. Give another `name`.") from None
    try:
        shutil.copyfile(source, file)
    except OSError:
        file.unlink()
        raise


def _fingerprint(file: Path) -> str:
    with file.open("rb") as contents:
        return hashlib.file_digest(contents, "sha256").hexdigest()


def _place(path: str) -> Path:
    root = (Path.home() / "storage" / "shared").resolve()
    if not root.is_dir():
        raise VagusError("Termux cannot see the phone's files. In it, run termux-setup-storage.")
    given = Path(path)
    named = next((given.relative_to(n) for n in ROOT_NAMES if given.is_relative_to(n)), given)
    if not (place := (root / named).resolve()).is_relative_to(root):
        raise VagusError(f"{path} is outside the shared storage. Start as in Download/a.pdf.")
    return place


def _as_data(path: Path, folder: str) -> Listed:
    stat, is_folder = path.lstat(), path.is_dir()
    return Listed(
        path=Path(folder, path.name).as_posix(),
        name=path.name,
        is_folder=is_folder,
        size=0 if is_folder else stat.st_size,
        modified=datetime.fromtimestamp(stat.st_mtime).isoformat(timespec="seconds"),
    )


def _listed(path: Path) -> str:
    if path.is_dir():
        return f"{path.name}/"
    stat = path.lstat()
    changed = datetime.fromtimestamp(stat.st_mtime)
    return f"{path.name}  {stat.st_size:,} bytes  {changed:%Y-%m-%d %H:%M}"
