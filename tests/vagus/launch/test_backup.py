import io
import sqlite3
import tarfile
from contextlib import closing

import pytest

from vagus.errors import VagusError
from vagus.launch.backup import FORMAT, back_up, restore
from vagus.launch.ports import free_port
from vagus.settings import Settings, ensure_owner_token


def home_at(path):
    return Settings(home=path, cache=path / "cache", port=free_port())


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content)


@pytest.fixture
def backup(tmp_path):
    """A backup of a home whose last rows are only in write-ahead logs, as after a crash."""
    old = home_at(tmp_path / "old")
    ensure_owner_token(old)
    for name in ("artifacts/art_1", "logs/brain.log", "cache/big", "bodies/pi/undo/1/theirs.db"):
        write(old.home / name, name)
    (old.home / "bodies/pi/undo/1/link").symlink_to("/nowhere")
    (old.home / "bodies/pi/undo/1/twin").hardlink_to(old.home / "artifacts/art_1")
    write(tmp_path / "dotfiles/plan.md", "mine")
    (old.home / "prompts").symlink_to(tmp_path / "dotfiles")
    writers = [sqlite3.connect(old.home / name) for name in ("vagus.db", "bodies/pi/journal.db")]
    for writer in writers:
        writer.executescript("PRAGMA journal_mode=WAL; CREATE TABLE t(x); INSERT INTO t VALUES(7);")
    back_up(old, tmp_path / "home.tar.gz")
    for writer in writers:
        writer.close()
    return tmp_path / "home.tar.gz"


def test_a_restored_home_holds_the_state_but_no_logs_or_cache(backup, tmp_path):
    home = tmp_path / "new"
    restore(home_at(home), backup, replace=False)

    assert not list(home.rglob("*-wal"))
    for name in ("vagus.db", "bodies/pi/journal.db"):
        with closing(sqlite3.connect(home / name)) as database:
            assert database.execute("SELECT x FROM t").fetchall() == [(7,)]
    assert (home / "token").read_text() == (tmp_path / "old/token").read_text()
    assert (home / "prompts/plan.md").read_text() == "mine"
    assert (home / "bodies/pi/undo/1/twin").read_text() == "artifacts/art_1"
    assert (home / "bodies/pi/undo/1/theirs.db").read_text() == "bodies/pi/undo/1/theirs.db"
    assert str((home / "bodies/pi/undo/1/link").readlink()) == "/nowhere"
    assert not (home / "logs").exists() and not (home / "cache").exists()
    assert (home / "token").stat().st_mode & 0o077 == backup.stat().st_mode & 0o077 == 0


def test_a_home_in_use_is_replaced_only_on_request_and_is_kept(backup, tmp_path):
    settings = home_at(tmp_path / "new")
    write(settings.token_file, "precious")

    with pytest.raises(VagusError, match="--replace"):
        restore(settings, backup, replace=False)
    assert settings.token_file.read_text() == "precious"

    aside = restore(settings, backup, replace=True)
    assert (aside / "token").read_text() == "precious"
    assert settings.token_file.read_text().startswith("vg_")


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:-4], lambda data: data[: len(data) // 2], lambda _: b"", lambda _: b"hi"],
)
def test_a_damaged_backup_leaves_the_home_as_it_was(backup, tmp_path, damage):
    backup.write_bytes(damage(backup.read_bytes()))
    settings = home_at(tmp_path / "new")
    write(settings.token_file, "precious")

    with pytest.raises(VagusError, match="cannot be restored"):
        restore(settings, backup, replace=True)
    assert sorted(path.name for path in settings.home.iterdir()) == ["run", "token"]


@pytest.mark.parametrize("name", ["{out}/x", f"{FORMAT}/../../../../out/x", f"{FORMAT}/door/x"])
def test_a_backup_cannot_write_outside_the_home(tmp_path, name):
    outside = tmp_path / "out"
    outside.mkdir()
    with tarfile.open(tmp_path / "odd.tar.gz", "w:gz") as archive:
        door = tarfile.TarInfo(f"{FORMAT}/door")
        door.type, door.linkname = tarfile.SYMTYPE, str(outside)
        archive.addfile(door)
        archive.addfile(tarfile.TarInfo(name.format(out=outside)), io.BytesIO())

    with pytest.raises(VagusError, match="cannot be restored"):
        restore(home_at(tmp_path / "new"), tmp_path / "odd.tar.gz", replace=False)
    assert not list(outside.iterdir())
