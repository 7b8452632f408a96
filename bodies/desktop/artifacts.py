"""save_artifact and upload_file: files from and for other devices."""

import os
from pathlib import Path

from bodies.desktop import access
from bodies.desktop.access import Intent
from bodies.desktop.changes.planning import Changes
from bodies.desktop.place import Place
from bodies.desktop.saving import all_or_none, file_to_write
from bodies.desktop.wording import count
from bodies.desktop.writing import changes_files
from vagus import ArtifactFile, Attachment, Body, CallContext, NeedsApproval, VagusError
from vagus.sdk import Settings


def add_tools(body: Body, settings: Settings) -> None:
    def check(artifact_id: ArtifactFile, to: str, call: CallContext) -> NeedsApproval | None:
        return access.check(
            settings, call, lambda place: Intent(changed=[_target(place, artifact_id, to)])
        )

    def check_upload(path: str, call: CallContext) -> NeedsApproval | None:
        return access.check(settings, call, lambda place: Intent(taken=[_file(place, path)]))

    @changes_files(body, check)
    def save_artifact(artifact_id: ArtifactFile, to: str, call: CallContext) -> str:
        """Put a received artifact (art_...) in a folder, or at a new path."""
        place = Place(settings, call)
        path = _target(place, artifact_id, to)
        access.require(place, Intent(changed=[path]))
        changes = Changes(call)
        # Its copy goes at the next start, which may be when the call is finished.
        changes.copy(changes.take(artifact_id.path), path)
        done = f"Saved {count(artifact_id.size, 'byte')} to {place.show(path)}."
        return changes.apply(all_or_none(place, done))

    @body.tool(effect="read", group="files", timeout=1_800, confines=True, check=check_upload)
    def upload_file(path: str, call: CallContext) -> Attachment:
        """Make a file an artifact, to view an image or give it to another device."""
        place = Place(settings, call)
        file = _file(place, path)
        access.require(place, Intent(taken=[file]))
        return Attachment(place.locate(path).name, file)


def _file(place: Place, written: str) -> Path:
    named = place.locate(written)
    file = place.target(named)
    if not file.exists():
        raise place.missing(named)
    if not file.is_file():
        raise VagusError(f"{place.show(file)} is not an ordinary file. Name one file.")
    return file


def _target(place: Place, artifact: ArtifactFile, to: str) -> Path:
    """As for a copy, `to` is a new name if it has an extension or the artifact has none."""
    named = place.locate(to)
    is_name = bool(named.suffix or not Path(artifact.name).suffix)
    if place.target(named).is_dir() or to.endswith(("/", os.sep)) or not is_name:
        named /= artifact.name
    path = file_to_write(place, str(named))
    if path.exists():
        raise VagusError(f"{place.show(path)} already exists. Choose another name, or delete it.")
    return path
