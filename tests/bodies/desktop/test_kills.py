import os
import random
import shlex
import subprocess

import pytest

from tests.bodies.desktop.trees import bash, tree
from vagus.sdk import remove

NAMES = ["a", "b.txt", "c d", "-e", "é\n.md", "big", "x", "y", "x/a", "x/y", "x/y/z", "y/b.txt"]
START = r"""
mkdir -p x/y y; echo a > a; echo b > b.txt; echo z > x/y/z; echo 1 > x/a; ln -s ../a y/b.txt
printf 'caf\351' > $'caf\351'; seq 300000 > big; chmod 755 x/a
"""
COMMANDS = [
    "echo {n} > {p}",
    "echo {n} >> {p}",
    "rm -rf {p}",
    "mv {p} {q}",
    "cp -a {p} copy{n} && mv copy{n} {q}",
    "mkdir -p {p}",
    "rm -rf {p}; mkdir {p}; echo {n} > {p}/a",
    "mv {p} {q}; mkdir {p}",
    "ln -sfn {q} {p}",
    "chmod {mode} {p}",
    "chmod -R u+w .",
    "touch {p}",
    "sed -i s/^1{n}$/edited/ {p}",
    "mv $'caf\\351' {p}",
    "mkdir -p {p}/__pycache__; echo {n} > {p}/__pycache__/m.pyc",
]


def random_command(chance, names):
    def one():
        p, q = (shlex.quote(f"./{chance.choice(each)}") for each in (names, NAMES))
        mode = chance.choice(["555", "700", "755", "775"])
        return chance.choice(COMMANDS).format(p=p, q=q, n=chance.randrange(1_000), mode=mode)

    return "\n".join(one() for _ in range(chance.randint(1, 6)))


def random_call(chance, there):
    names = [name for name in NAMES if name in there] * 3 + NAMES
    if chance.random() < 0.45:
        return "sandboxed_shell", {"command": random_command(chance, names)}
    path, to, text = chance.choice(names), chance.choice(NAMES), f"{chance.random()}\n"
    paths = chance.choice([[path], [path], ["*"], chance.sample(NAMES[:8], 2)])
    return chance.choice(
        [
            ("write_file", {"path": path, "content": text}),
            ("write_file", {"path": path, "content": text, "append": True}),
            ("edit_file", {"path": "big", "old": f"\n{chance.randrange(10**5)}\n", "new": text}),
            ("copy_files", {"paths": paths, "to": to}),
            ("move_files", {"paths": paths, "to": to}),
            ("rename_files", {"renames": [[path, to], [to, chance.choice([path, "new/name"])]]}),
            ("delete_files", {"paths": [path]}),
        ]
    )


def as_bash_leaves_it(folder, command):
    twin = folder.with_name("twin")
    subprocess.run(["cp", "-a", folder, twin], check=True)
    bash(twin, command, check=False)
    left = tree(twin)
    remove(twin)
    return left


async def do_and_undo(mortal, seed, calls, kills):
    chance, folder = random.Random(seed), mortal.folder
    bash(folder, START)

    def deaths():
        return [
            chance.randint(1, chance.choice([12, 40, 100]))
            for _ in range(3)
            if chance.random() < kills
        ]

    async def undo_all(results, name):
        undos = []
        for result, before in reversed(results):
            after, id = tree(folder), f"{name}-{result.id}"
            undone = await mortal.insist(deaths(), "undo", id=id, call=result.id)
            assert undone.status == "done", undone.text
            assert tree(folder) == before, f"{id}: {undone.text}"
            undos += [(undone, after)] if undone.undoable else []
        return undos

    results = []
    for number in range(calls):
        before, seen = tree(folder), []
        tool, arguments = random_call(chance, before)
        print(number, tool, arguments)
        expected = tool == "sandboxed_shell" and as_bash_leaves_it(folder, arguments["command"])
        result = await mortal.insist(
            deaths(),
            "call",
            lambda seen=seen: seen.append(tree(folder)),
            id=f"{seed}-{number}",
            tool=tool,
            arguments=arguments,
            folder=str(folder),
        )
        after = tree(folder)
        assert result.status in ("done", "failed", "needs_approval"), result.text
        assert all(state in (before, after) for state in seen), "a kill left it half done"
        assert expected is False or after == expected, result.text
        assert result.undoable or after == before
        results += [(result, before)] if result.undoable else []

    newest_first = [result for result, _ in reversed(results)]
    assert not any(await mortal.inspect("undo", *newest_first))
    await undo_all(await undo_all(await undo_all(results, "undo"), "redo"), "again")


def in_a_new_folder(mortal, parent, name):
    mortal.folder = parent / name / "project"
    mortal.folder.mkdir(parents=True)


async def test_random_calls_are_undone_byte_for_byte_through_kills(mortal):
    await do_and_undo(mortal, seed=1, calls=10, kills=0.12)
    assert mortal.deaths


@pytest.mark.slow
@pytest.mark.parametrize("across_disks", [False, True])
async def test_more_of_them_also_from_another_disk(mortal, other_disk, across_disks):
    seeds = os.environ.get("SEEDS", "2 3" if across_disks else "4 5")
    for seed in seeds.split():
        in_a_new_folder(mortal, other_disk if across_disks else mortal.user, seed)
        await do_and_undo(mortal, int(seed), calls=15, kills=0.2)
    assert mortal.deaths


@pytest.mark.slow
async def test_a_move_of_6000_files_that_is_killed_is_finished_listed_and_undone(mortal):
    mortal.put(before := {f"{number}.jpg": str(number) for number in range(6_000)})
    arguments = {"paths": "*.jpg", "to": "photos"}
    frame = {"id": "move", "tool": "move_files", "arguments": arguments}
    result = await mortal.insist([3_000], "call", folder=str(mortal.folder), **frame)
    assert (mortal.deaths, result.status) == (1, "done")
    assert result.text.startswith("Moved 6,000 files into photos/")
    assert [(each.verb, each.count) for each in result.bulk] == [("moved", 6_000)]
    assert mortal.files() == {f"photos/{name}": text for name, text in before.items()}
    assert (await mortal.insist([5_000], "undo", id="back", call="move")).status == "done"
    assert (mortal.deaths, mortal.files()) == (2, before)
