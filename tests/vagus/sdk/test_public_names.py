import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

import pytest


@pytest.mark.parametrize("name", ["vagus.sdk", "vagus.host"])
def test_every_public_name_loads_and_no_other(name):
    module = import_module(name)
    names = re.findall("import .+ as (.+)", Path(module.__file__).read_text())

    # A submodule of the same name would take a function's place.
    assert names and not any(isinstance(getattr(module, each), ModuleType) for each in names)
    assert not hasattr(module, "Journal")


def test_a_name_loads_only_its_own_module():
    code = "import sys, vagus.host; from vagus.sdk import one_line; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()

    assert "vagus.core.base" in loaded and not {"websockets", "click", "psutil"} & set(loaded)
