import getpass
import shlex
import sys

import pytest
from click.testing import CliRunner

from bodies.embedded.pins_file import read_wiring
from tests.bodies.embedded.greenhouse import EXAMPLE
from vagus import VagusError
from vagus.cli.commands.body import body

CLEAN = EXAMPLE.read_text(encoding="utf-8")


def reflex(when="temperature > 1", sets='heater = "off"'):
    return f'{CLEAN}\n[reflexes.more]\nwhen = "{when}"\nset = {{ {sets} }}'


def test_a_file_reads_the_same_however_it_was_saved_and_spelt(tmp_path):
    spelt = (
        CLEAN.replace("[relays.heater]", "[Relays.Heater]")
        .replace("active_low = true", 'Active-Low = "Yes"')
        .replace("too_hot", '"Too hot"')
        .replace("temperature > 35", " Temperature>35.0 °C")
        .replace('heater = "off"', "HEATER = 0")
        .replace("pin = 5", 'pin = " 5"')
    )
    (path := tmp_path / "pins.toml").write_text(spelt, encoding="utf-8-sig", newline="\r\n")

    assert read_wiring(path) == read_wiring(EXAMPLE)
    assert read_wiring(path).reflexes[0].levels["heater"] is False


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "names no part"),
        ("[lights.a]\npin = ", "must be TOML"),
        ("#" * 200_000, "over 100,000 bytes"),
        ("a = " + "[" * 5_000, "must be TOML"),
        ("[light.a]\npin = 4", "Did you mean lights?"),
        ("[lights]\npin = 4", "[lights.NAME]"),
        ("[[lights]]\npin = 4", "[lights.NAME]"),
        ("[lights.a]", "pin: Field required"),
        ("[relays.a]\npin = 4\nactivelow = true", "Did you mean active_low?"),
        ("[relays.a]\npin = 4\nPIN = 5", "there twice"),
        ("[relays.a]\npin = 4\n[lights.a]\npin = 5", "Two things are named a"),
        ('[lights."门灯"]\npin = 4', "a description takes any words"),
        ("[sensors.a]\nunit = 'V'", "one of pin, file and channel"),
        ("[sensors.a]\nchannel = 0\nscale = nan", "finite"),
        ("[servos.a]\npin = 4\nmin_angle = 90", "below its max_"),
        ("".join(f"[lights.l{n}]\npin = 4\n" for n in range(101)), "over 100 things"),
        (reflex("temprature > 1"), "Did you mean temperature?"),
        (reflex("heater is on"), "no sensor or button 'heater'"),
        (reflex("too hot"), '"boiler > 80"'),
        (reflex("temperature > 95 °F"), '"temperature > 80.5"'),
        (reflex("temperature > 1,5"), '"temperature > 80.5"'),
        (reflex("motion > 1"), '"motion is on"'),
        (reflex(sets="heeter = false"), "Did you mean heater?"),
        (reflex(sets="heater = 50"), '"on" or "off"'),
        (reflex(sets="vent = false"), "an angle from 0 to 90"),
        (reflex(sets=""), "at least 1 item"),
    ],
    ids=lambda text: text[-20:],
)
def test_a_wrong_file_gets_one_line_with_the_mend(tmp_path, text, said):
    (path := tmp_path / "pins.toml").write_text(text, encoding="utf-8")

    with pytest.raises(VagusError) as refused:
        read_wiring(path)
    assert said in str(refused.value) and str(path) in str(refused.value)
    assert "\n" not in str(refused.value)


def test_the_command_checks_a_file_and_prints_a_unit_with_no_token(tmp_path, monkeypatch):
    (home := tmp_path / "100% $mine").mkdir()
    monkeypatch.setenv("VAGUS_HOME", str(home))

    def run(*options):
        return CliRunner().invoke(body, ["embedded", *options])

    assert "--pins" in str(run().exception)
    (home / "pins.toml").write_text("[lights.porch]\npin = 99")
    assert "no such GPIO pin" in str(run("--check").exception)
    (home / "pins.toml").write_text(f"{CLEAN}\n[sensors.soil]\nchannel = 0", encoding="utf-8")
    assert "hold heater off and vent at 90, until temperature < 30" in run("--check").output
    assert "holds no token" in str(run("--systemd", "--token", "vg_secret").exception)

    lines = run("--systemd", "--name", "pi").output.splitlines()
    unit = dict(line.split("=", 1) for line in lines if "=" in line)
    assert unit["User"] == getpass.getuser()
    assert shlex.split(unit["Environment"]) == [f"VAGUS_HOME={tmp_path / '100%% $mine'}"]
    assert shlex.split(unit["ExecStart"]) == [
        *(sys.executable, "-P", "-m", "vagus", "body", "embedded", "--name", "pi"),
        *("--pins", str(tmp_path / "100%% $$mine" / "pins.toml")),
    ]
