import pytest

from skills.loader import load
from vagus.core.skills import MAX_FILES, MAX_SKILL_BYTES, SkillPackage, folded, mentions
from vagus.errors import VagusError
from vagus.skill_files import find_skills, pack

CLEAN = (
    "---\nname: trips\ndescription: 'Use when: travel'\ntriggers: [visa, 签证, no]\n---\nPack.\n"
)
BOMB = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(9))


def read(text, path="trips/SKILL.md"):
    return load(SkillPackage(path=path, text=text), "user")


def put(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\r\n").replace("Use when: ", "Use when:\r\r\n  "),
        CLEAN.replace("name:", 'folder: "C:\\U99999999"\nname:'),
        CLEAN.replace("'", ""),
        "\n\n" + CLEAN.replace("---", "--- "),
        CLEAN.replace("name:", "Name:").replace("triggers:", "TRIGGERS:"),
        CLEAN.replace(" [visa, 签证, no]", "\n\t- visa\n\t- 签证\n\t- no"),
        CLEAN.replace("[visa, 签证, no]", "visa，签证, no"),
        CLEAN.replace(" 'Use when: travel'", "\n  Use when: travel"),
        CLEAN.replace(" 'Use when: travel'", " >\n  Use when:\n  travel"),
        CLEAN.replace("name: ", "hint: [from] [to]\nname:"),
        CLEAN.replace("name: trips\n", ""),
    ],
)
def test_a_skill_as_people_save_it_loads_like_a_clean_one(saved):
    skill = read(saved).skill
    assert (skill.name, skill.description, skill.text) == ("trips", "Use when: travel", "Pack.")
    assert skill.triggers == ("visa", "签证", "no")


def test_a_skill_with_no_front_matter_is_named_by_its_folder_and_warned_about():
    loaded = read(
        "# Trips\n\n**Command:** /trips\n\nPlan a trip.\n\n---\nMore.", r"C:\trips\SKILL.md"
    )
    assert (loaded.skill.name, loaded.skill.description) == ("trips", "Plan a trip.")
    assert len(loaded.warnings) == 2


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "line 1: the skill is empty"),
        ("---\nname: trips\nPack.", "line 1: the front matter never ends"),
        ('---\nname: a\ndescription: "Travel\n---\nx', 'line 3: description opens a "'),
        ("---\nname: a\ntriggers: [visa\n---\nx", "line 3: triggers is not valid"),
        ("---\ntriggers: {a: b}\n---\nx", "line 2: triggers must be a list"),
        ("---\n- a list\n---\nx", "line 2: the front matter has no fields"),
        ("---\nname: ../..\n---\nx", "line 2: a name needs a letter"),
        ("a\nb\0", "line 2: this is not text"),
        (f"---\n{BOMB}---\nx", "line 5: front matter has at most 20 aliases"),
        (f"---\nname: {'[' * 5_000}\n---\nx", "line 2: .* 32 levels"),
        (f"---\nname: {'x' * 20_000}\n---\nx", "line 2: .* 16,384 characters"),
    ],
    ids=lambda value: value[:30].replace("\0", ""),
)
def test_a_broken_skill_is_named_with_its_line_and_reason(text, problem):
    with pytest.raises(VagusError, match=f"^trips/SKILL.md, {problem}"):
        read(text)


@pytest.mark.parametrize(
    ("trigger", "hits", "misses"),
    [
        ("npm", ["Run NPM.", "用npm安装", "ｎｐｍ"], ["pnpm", "npmrc"]),
        ("red green", ["Red\n  green!"], ["bored green"]),
        ("签证", ["我要办签证了", "a签证b"], ["签 证"]),
        ("c++", ["in C++20"], ["abc++"]),
    ],
)
def test_a_trigger_matches_whole_words_in_any_case(trigger, hits, misses):
    assert [text for text in hits + misses if mentions(folded(text), folded(trigger))] == hits


def test_a_folder_of_skills_gives_each_with_its_own_files_and_nothing_hidden_or_linked_in(tmp_path):
    names = ["a/SKILL.md", "a/docs/more.md", "a/.env", "deep/b/skill.md", "c.MD", ".git/d.md"]
    put(tmp_path, dict.fromkeys(names, CLEAN) | {"README.md": "# Skills", "a/logo.png": b"\xff"})
    (tmp_path / "a/secret").symlink_to(tmp_path / "README.md")

    found = find_skills(tmp_path)

    assert [path.name for path in found] == ["a", "c.MD", "b"]
    assert pack(found[0]).files == {"docs/more.md": CLEAN.encode(), "logo.png": b"\xff"}


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        (lambda: {f"f{n}": "" for n in range(MAX_FILES + 1)}, "at most 500 other files"),
        (lambda: {"video": bytes(MAX_SKILL_BYTES)}, "10,485,760 bytes"),
        (lambda: {"SKILL.md": "x" * 300_000}, "over 262,144 bytes"),
        (lambda: {"SKILL.md": b"\x89PNG\r\n\x1a\n" + bytes(range(256))}, "SKILL.md is not text"),
    ],
)
def test_a_skill_that_is_too_big_or_not_text_is_refused(tmp_path, files, problem):
    put(tmp_path, {"SKILL.md": CLEAN} | files())
    with pytest.raises(VagusError, match=problem):
        pack(tmp_path)


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("utf-16", "Grüße an Müller, 房租"),
        ("cp1252", "Schöne Grüße an Frau Müller: 12 € für das Café."),
        ("gbk", "每个月的第一天提醒我交房租，并且把收据保存到文件夹里。"),
    ],
)
def test_a_skill_in_any_usual_encoding_reads_the_same(tmp_path, encoding, text):
    put(tmp_path, {"SKILL.md": CLEAN.replace("签证, ", "").replace("Pack.", text).encode(encoding)})

    assert load(pack(tmp_path), "user").skill.text == text


def test_a_search_of_a_huge_folder_stops(tmp_path, monkeypatch):
    monkeypatch.setattr("vagus.skill_files.MAX_ENTRIES_SEARCHED", 5)
    put(tmp_path, {f"{n}/photo.jpg": "" for n in range(4)})
    with pytest.raises(VagusError, match="holds over 5 files"):
        find_skills(tmp_path)
