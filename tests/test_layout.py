"""Rules of the layout that import-linter cannot see."""

import re
from pathlib import Path

import pytest

from vagus import plugins

ROOT = Path(__file__).parent.parent
CORE = ("activities", "api", "prompts", "skills", "vagus", "workers", "workflows")
GAME = re.compile(
    r"minecraft|mindcraft|braincraft|mineflayer|crafting|\b(a|the|their) game\b|\bgame_?settings"
    r"|you (now )?carry:|[$._]inventory|inventory:|nearby_(blocks|entities)|\bfood\b",
    re.IGNORECASE,
)


def test_the_core_and_the_common_prompts_name_no_game():
    endings = (".py", ".md", ".toml")
    files = [path for top in CORE for path in (ROOT / top).rglob("*") if path.suffix in endings]

    named = {
        str(path.relative_to(ROOT)): found[0]
        for path in files
        if (found := GAME.search(path.read_text("utf-8")))
    }

    assert files and named == {}


@pytest.mark.parametrize(
    ("module", "names"),
    [("importer", {"claim", "FILES"}), ("supervised", {"TITLE", "is_wanted", "wait_until_ready"})],
)
def test_a_bodys_module_with_a_reserved_name_has_what_vagus_asks_of_it(module, names):
    found = plugins.modules(module).values()

    assert found and all(names <= vars(each).keys() for each in found)
