import re
import subprocess
import sys
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import pytest
from pydantic import Field, model_validator

from vagus.core.base import Value
from vagus.core.orders import LiteralCall, Order, Text
from vagus.core.transcript import Row, Told

ROOT = Path(__file__).parents[3]


class Spot(NamedTuple):
    x: int


class Part(Value):
    checks: list[str] = []

    @model_validator(mode="after")
    def _count(self):
        self.checks.append("checked")
        return self


class Job(Value):
    paused: bool = False
    stage: Literal["opening", "working"] = "opening"
    text: Text = "Dig"
    cost: Annotated[float, Field(ge=0)] = 0
    part: Part | None = None
    parts: Annotated[tuple[Part, ...], Field(max_length=2)] = ()
    spots: dict[str, tuple[Spot, ...]] = {}


def test_a_copy_refuses_a_name_that_is_no_field():
    with pytest.raises(TypeError, match="Job has no field 'pausd'"):
        Job().but(pausd=True)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("stage", "nonsense"),
        ("paused", "yes"),
        ("paused", None),
        ("text", " "),
        ("cost", -1),
        ("cost", float("inf")),
        ("part", {}),
        ("part", Job()),
        ("parts", [Part()]),
        ("parts", (Part(), "part")),
        ("parts", (Part(),) * 3),
        ("spots", {"a": ((1,),)}),
    ],
)
def test_a_copy_refuses_what_the_field_does_not_allow(name, value):
    with pytest.raises(ValueError, match=rf"Job\.{name} is not valid"):
        Job().but(**{name: value})


def test_a_refusal_does_not_show_the_value():
    with pytest.raises(ValueError, match="opening") as refused:
        Job().but(stage="hunter2")
    assert "hunter2" not in str(refused.value)


def test_right_values_are_kept_as_they_are_and_nested_models_are_not_checked_again():
    part, job = Part(), Job()
    changes = {"part": part, "parts": (part,), "spots": {"a": (Spot(1),)}, "cost": 2}
    copy = job.but(**changes)
    assert all(getattr(copy, name) is value for name, value in changes.items())
    assert part.checks == ["checked"]
    assert job == Job()


def test_a_copy_equals_what_the_constructor_makes():
    steps = (" Look ", LiteralCall(tool="dig"))
    assert Order(text="a").but(text=" b ", steps=steps) == Order(text=" b ", steps=steps)


def test_a_copy_carries_over_no_cached_property():
    row, long = Row(id="a", content=Told(text="Hi")), Told(text="Hello there. " * 100)
    assert row.weight < row.but(content=long).weight == Row(id="a", content=long).weight


PROGRAM = """
from typing import Literal, Self, TypeVar

from vagus.core.base import Value


class Job(Value):
    paused: bool = False
    stage: Literal["opening", "working"] = "opening"
    later: "Other | None" = None

    def pause(self) -> Self:
        self.but(pausd=True)  # call-arg
        return self.but(paused=True)


class Big(Job):
    size: int = 0


class Other(Value):
    paused: bool = False


JobT = TypeVar("JobT", bound=Job)


def generic(job: JobT) -> JobT:
    job.but(size=1)  # call-arg
    return job.but(stage="working")


def either(value: Job | Other) -> Job | Other:
    value.but(stage="working")  # call-arg
    return value.but(paused=True)


big: Big = Big().but(size=1, paused=True, later=Other()).pause()
Job().but(pausd=True)  # call-arg
Job().but(stage="nonsense")  # arg-type
Job().but(True)  # call-arg
Big().but(later=big)  # arg-type
Job(pausd=True)  # call-arg
Job(stage="nonsense")  # arg-type
"""


@pytest.mark.slow
def test_mypy_refuses_the_same_mistakes(tmp_path):
    (program := tmp_path / "program.py").write_text(PROGRAM)
    command = [sys.executable, "-m", "mypy", "--cache-dir", tmp_path / "cache", program]
    said = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    found = re.findall(r"program\.py:(\d+): error: .*\[([\w-]+)\]$", said.stdout, re.MULTILINE)
    lines = enumerate(PROGRAM.splitlines(), 1)
    marked = [(str(number), line.split("# ")[1]) for number, line in lines if "# " in line]
    assert found == marked, said.stdout + said.stderr
