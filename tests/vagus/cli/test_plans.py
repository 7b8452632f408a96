import pytest

from vagus.cli.plans import MAX_PLAN_BYTES, example_names, read_plan
from vagus.core.orders import Order
from vagus.errors import VagusError

CLEAN = '{\n"text": "Café",\n"steps": ["一", {"tool": "a__b", "arguments": {"u": "x://y"}}]\n}'
PLAN = {"text": "Café", "steps": ["一", {"tool": "a__b", "arguments": {"u": "x://y"}}]}


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "plan.json"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_plan(str(path))

    return read


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-16"),
        "// mine\n" + CLEAN.replace('"steps"', '/* two */ "steps"') + " // end",
        CLEAN.replace("}}]", "},},],"),
    ],
)
def test_a_plan_reads_the_same_however_it_was_saved(read, saved):
    assert read(saved) == PLAN


def test_a_bare_list_is_named_after_its_file(read):
    assert read('["one"]') == {"text": "Run the plan plan.json", "steps": ["one"]}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('[\n"一二三四五",\n"b" "c"\n]', "line 3"),
        ("", "not JSON"),
        ("```json\n[]", "a value on line 1, found '`'"),
        ("[]", "no steps"),
        ('"tidy"', "no steps"),
        ('{"steps": ["a"], "allow": ["shell"]}', "allow"),
        (bytes(9), "not text"),
        pytest.param("[" * 100_000, "nest", id="deep"),
        pytest.param(" " * (MAX_PLAN_BYTES + 1), "larger than", id="large"),
    ],
)
def test_a_bad_plan_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(VagusError, match=cause):
        read(content)


def test_the_shipped_examples_are_found_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert example_names()
    for name in example_names():
        assert read_plan(name) == read_plan(f"examples/{name}.json")
        assert Order.model_validate(read_plan(name)).steps
    with pytest.raises(VagusError, match=example_names()[0]):
        read_plan("no-such-plan")
