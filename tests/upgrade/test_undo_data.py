"""What the release's desktop kept for an undo still serves."""

import pytest

from bodies.desktop import build
from tests.harness import sources
from tests.harness.servers import shared_cache
from tests.vagus.sdk.brain import staged, until
from vagus.settings import Settings

BIG = "line\n" * 300_000


def files(folder):
    return {str(p.relative_to(folder)): p.is_file() and p.read_text() for p in folder.rglob("*")}


@pytest.mark.slow
async def test_the_releases_calls_are_undone_and_redone_and_its_killed_one_is_not_repeated(
    tmp_path, monkeypatch
):
    release, folder = sources.released(tmp_path / "release"), tmp_path.resolve() / "folder"
    (folder / "old").mkdir(parents=True)
    for name, text in {"a": "a\n", "big": BIG, "old/b": "b"}.items():
        (folder / name).write_text(text)
    before = files(folder)
    calls = [
        ("write_file", {"path": "new/c", "content": "c"}),
        ("write_file", {"path": "a", "content": "more", "append": True}),
        ("edit_file", {"path": "big", "old": "line", "new": "row"}),
        ("copy_files", {"paths": "old", "to": "copy"}),
        ("move_files", {"paths": "big", "to": "old/"}),
        ("delete_files", {"paths": "old"}),
    ]
    killed = {"tool": "write_file", "arguments": {"path": "z", "content": ""}, "id": "killed"}

    async with staged(tmp_path / "home", monkeypatch) as stage:
        # It dies at its first change to that file.
        hook = "lambda e, a: e == 'os.rename' and str(a[1]).endswith('/z') and os._exit(9)"
        program = f"import os, sys; sys.addaudithook({hook}); import bodies.desktop.__main__"
        old = await stage.spawn("-c", program, PYTHONPATH=str(release), VAGUS_SCREEN="false")
        link = await stage.brain.joined()
        assert "sandboxed_shell" not in {tool.name for tool in link.hello.tools}
        made = [await link.call(*call, folder=str(folder)) for call in calls]
        after = files(folder)
        await link.send("call", folder=str(tmp_path), **killed)
        await until(lambda: old.returncode)

        settings = Settings(home=stage.home, cache=shared_cache(), screen=False)
        link = await stage.join(build(settings, url=stage.brain.url, token="token"))
        assert (await link.call(folder=str(tmp_path), **killed)).status == "unknown"
        await link.send("inspect", id="i", calls=[e.id for e in reversed(made)], wants="undo")
        assert not any((await link.receive()).findings.values())
        undos = [await link.undo(result.id) for result in reversed(made)]
        assert files(folder) == before
        assert {(await link.undo(undone.id)).status for undone in reversed(undos)} == {"done"}
        assert files(folder) == after
