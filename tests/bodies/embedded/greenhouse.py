"""The example pins file on gpiozero's mock pins, with a plain file for its thermometer."""

import re
from pathlib import Path

from bodies.embedded.board import mock_pins
from bodies.embedded.pi import Pi
from bodies.embedded.pins_file import read_wiring

EXAMPLE = Path(__file__).parents[3] / "examples" / "pins.toml"
LAMP, HEATER, VENT, DOORBELL, MOTION = 17, 27, 18, 5, 6


class Greenhouse:
    """`more` is TOML to add. Serve `body(...)`, which takes a Body's url, token and home."""

    def __init__(self, folder, more="", reflexes=True):
        self.pins = mock_pins()
        self.thermometer, self.file = folder / "temperature", folder / "pins.toml"
        self.warm_to(20)
        text = EXAMPLE.read_text(encoding="utf-8")
        text = re.sub(r'"/sys/.*"', f'"{self.thermometer.as_posix()}"\nevery = 0.05', text)
        text = text if reflexes else text.partition("[reflexes")[0]
        self.file.write_text(f"{text}\n{more}", encoding="utf-8")

    def body(self, name="pi", **joining):
        return Pi(name, read_wiring(self.file), self.pins, **joining)

    def pin(self, number):
        return self.pins.pin(number)

    @property
    def is_heating(self):
        return self.pin(HEATER).function == "output" and not self.pin(HEATER).state

    def press(self, number=DOORBELL):
        self.pin(number).drive_low()
        self.pin(number).drive_high()

    def warm_to(self, celsius):
        draft = self.thermometer.with_suffix(".draft")
        draft.write_text(f"{round(celsius * 1_000)}\n")
        draft.replace(self.thermometer)
