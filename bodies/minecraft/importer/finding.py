"""Which of the paths given are a bot's files. The rest are documents."""

from dataclasses import dataclass, field
from pathlib import Path

from bodies.minecraft.importer.files import children
from bodies.minecraft.importer.keys import is_keys
from bodies.minecraft.importer.profiles import is_profile
from bodies.minecraft.importer.saves import READERS, has_documents, is_bot_folder, is_save
from bodies.minecraft.importer.settings_js import is_settings

BRAINCRAFT_PROFILE = "three_layer_brain.json"


@dataclass
class Belongings:
    """Files that belong together: one project's, or all that were given loose."""

    saves: dict[Path, list[Path]] = field(default_factory=dict)
    """By the bot's folder."""
    profiles: list[Path] = field(default_factory=list)
    keys: list[Path] = field(default_factory=list)
    settings: list[Path] = field(default_factory=list)
    unused: list[Path] = field(default_factory=list)
    """Profiles of a project that does not run them."""

    def __bool__(self) -> bool:
        return bool(self.saves or self.profiles or self.keys or self.settings)

    def take_bots(self, folder: Path | None) -> bool:
        bots = [inner for inner in children(folder).values() if is_bot_folder(inner)]
        self.saves |= {bot: list(children(bot).values()) for bot in bots}
        return bool(bots)

    def take_file(self, path: Path) -> bool:
        name = path.name.lower()
        is_json = name.endswith(".json") and path.is_file() and not has_documents(path)
        if is_save(path) or (is_json and name in READERS and is_bot_folder(path.parent)):
            self.saves.setdefault(path.parent, []).append(path)
        elif is_settings(path):
            self.settings.append(path)
        elif is_json and is_profile(path):
            self.profiles.append(path)
        elif is_json and is_keys(path):
            self.keys.append(path)
        else:
            return False
        return True


def sort_out(paths: tuple[Path, ...]) -> tuple[list[Belongings], tuple[Path, ...]]:
    loose, projects, documents = Belongings(), [], []
    for path in dict.fromkeys(paths):
        if project := _project(path):
            projects.append(project)
        elif not (loose.take_file(path) or (path.is_dir() and _take_folder(loose, path))):
            documents.append(path)
    return [each for each in (*projects, loose) if each], tuple(documents)


def _project(root: Path) -> Belongings:
    """Of its many example profiles, only the one that BrainCraft runs. Its settings list more."""
    inside, project = children(root), Belongings()
    profiles = children(inside.get("profiles"))
    if (settings := inside.get("settings.js")) and is_settings(settings):
        project.settings.append(settings)
    if profile := profiles.pop(BRAINCRAFT_PROFILE, None):
        project.profiles.append(profile)
    if project:
        project.take_bots(inside.get("bots"))
        project.keys += filter(None, [inside.get("keys.json")])
        project.unused += [path for name, path in profiles.items() if name.endswith(".json")]
    return project


def _take_folder(loose: Belongings, folder: Path) -> bool:
    inside = children(folder)
    if is_bot_folder(folder):
        loose.saves[folder] = list(inside.values())
        return True
    if folder.name.lower() == "bots" and loose.take_bots(folder):
        return True
    # Any other folder that has documents is a folder of notes, whatever else is in it.
    bots = [inner for inner in inside.values() if is_bot_folder(inner)]
    bots += [bot for bot in children(inside.get("bots")).values() if is_bot_folder(bot)]
    files = [path for name, path in inside.items() if name.endswith((".json", ".js"))]
    if not (bots or files) or has_documents(folder, bots):
        return False
    taken = [loose.take_bots(folder), loose.take_bots(inside.get("bots"))]
    return any([*taken, *map(loose.take_file, files)])
