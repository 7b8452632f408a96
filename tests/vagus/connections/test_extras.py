"""Real installers, on wheels that are made here. No index is asked."""

import shlex
import shutil
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from vagus.connections.extras import FetchError, fetched, use_extra
from vagus.running.shipped import CHECKOUTS_UV


@pytest.fixture
def pins(tmp_path):
    lines = ["sample-extra==1.0", "sample-part==2.0", "elsewhere==1.0 ; sys_platform == 'none'"]
    (file := tmp_path / "requirements.txt").write_text("\n".join(lines))
    return file


def make_wheel(folder, name, version, needs=""):
    info = f"{name}-{version}.dist-info"
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}.py", "")
        wheel.writestr(
            f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}"
        )
        wheel.writestr(
            f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
        wheel.writestr(f"{info}/RECORD", "")


@pytest.fixture
def wheels(request, tmp_path, monkeypatch):
    (folder := tmp_path / "wheels").mkdir()
    (tmp_path / "uv.toml").write_text(f"no-index = true\nfind-links = ['{folder}']\n")
    (tmp_path / "bin").mkdir()
    if getattr(request, "param", "uv") == "uv":
        (tmp_path / "bin" / "uv").symlink_to(shutil.which("uv") or CHECKOUTS_UV)
    variables = {"UV_CONFIG_FILE": tmp_path / "uv.toml", "UV_NO_CACHE": 1, "PATH": tmp_path / "bin"}
    for name, value in (variables | {"PIP_NO_INDEX": 1, "PIP_FIND_LINKS": folder}).items():
        monkeypatch.setenv(name, str(value))
    return folder


def stock(wheels):
    make_wheel(wheels, "left_out", "1.0")
    for version in ("1.0", "1.1"):
        make_wheel(wheels, "sample_extra", version, "Requires-Dist: left-out\n")
    for version in ("2.0", "2.1"):
        make_wheel(wheels, "sample_part", version)


def versions(folder):
    return sorted(path.stem for path in folder.glob("*.dist-info"))


@pytest.mark.parametrize(
    "wheels", ["uv", pytest.param("pip", marks=pytest.mark.slow)], indirect=True
)
def test_two_at_once_get_only_what_is_pinned_and_it_is_fetched_once(wheels, pins, tmp_path):
    stock(wheels)
    cache = tmp_path / "a cache"

    with ThreadPoolExecutor() as pool:
        (folder,) = set(pool.map(lambda _: fetched("sample", pins, cache), range(2)))

    assert versions(folder) == ["sample_extra-1.0", "sample_part-2.0"]
    shutil.rmtree(wheels)
    assert fetched("sample", pins, cache) == folder


def test_a_failure_names_a_command_that_does_it_and_a_killed_fetch_is_cleared(
    wheels, pins, tmp_path
):
    with pytest.raises(FetchError, match=r"(?s)sample.extra.*or run: ") as failure:
        fetched("sample", pins, tmp_path / "cache")
    command = shlex.split(str(failure.value).partition("or run: ")[2])
    stock(wheels)

    subprocess.run(command, check=True, capture_output=True)
    shutil.move(wheels, tmp_path / "away")
    folder = fetched("sample", pins, tmp_path / "cache")
    assert str(folder) == command[-1] and len(versions(folder)) == 2

    shutil.move(tmp_path / "away", wheels)
    draft = folder.rename(f"{folder}.draft-killed")
    assert len(versions(fetched("sample", pins, tmp_path / "cache"))) == 2 and not draft.exists()


def test_nothing_is_fetched_that_is_installed(tmp_path):
    before = list(sys.path)

    use_extra("matrix", tmp_path)

    assert sys.path == before and not list(tmp_path.iterdir())
