import pytest

from vagus.core import rules
from vagus.core.tools import ToolSpec

SHELL = ToolSpec(name="shell", command="command")
PYTEST_HERE = "commands that start with `pytest` in /here"


def covers(command, folder="/here", **more):
    return PYTEST_HERE in rules.starts(SHELL, {"command": command, **more}, folder).values()


@pytest.mark.parametrize(
    "command",
    ["pytest", " pytest  -q tests/*.py", 'pytest -k "a and (b or c)"', "pytest /here/a ./... 2>&1"],
)
def test_a_start_covers_a_plain_command(command):
    assert covers(command)


@pytest.mark.parametrize(
    "command",
    [
        "pytest; rm -r ~",
        "pytest && rm -r ~",
        "pytest & rm -r ~",
        "pytest | sh",
        "pytest\nrm -r ~",
        "pytest\rrm -r ~",
        "pytest $(rm -r ~)",
        'pytest "`rm -r ~`"',
        "pytest <(rm -r ~)",
        "pytest > ~/.bashrc",
        "pytest 'a & del x'",
        "pytest () (rm -r ~)",
        'pytest "open',
        "pytest ~/other",
        "pytest ../other",
        "pytest /here/../other",
        "pytest --basetemp=/etc",
        "pytest-evil",
        "pytest\u00a0evil",
        "PATH=. pytest",
        "./pytest",
    ],
)
def test_a_start_covers_no_other_program(command):
    assert not covers(command)


def test_a_start_holds_only_in_its_folder_and_with_its_other_arguments():
    assert not covers("pytest", "/there") and not covers("pytest", None)
    assert not covers("pytest", network=True)


def test_a_variable_alone_is_no_start():
    assert list(rules.starts(SHELL, {"command": "CI=1 npm test"}, None)) == [
        "CI=1 npm",
        "CI=1 npm test",
    ]
