"""Rules of the layout that import-linter cannot see."""

import re
from pathlib import Path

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
