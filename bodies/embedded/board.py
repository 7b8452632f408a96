"""The one owner of the pins, and the only place that knows gpiozero."""

import contextlib
import glob
import math
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import gpiozero

from bodies.embedded.parts import Gauge, Light, Output, Part, PinSensor, Relay, Servo
from vagus import VagusError
from vagus.sdk import one_line

LGPIO = "Install python3-lgpio, join the group gpio, and start from a folder that you can write to"
FIXES = {
    gpiozero.BadPinFactory: f"no pins can be reached. {LGPIO}; with no Pi, pass --mock",
    gpiozero.PinInvalidPin: "this board has no such GPIO pin. Give its GPIO number, 0 to 27 on a "
    'Pi, or its place on the header, as "BOARD11"; the command `pinout` shows both',
    gpiozero.GPIOPinInUse: "another part has that pin. Give each its own; channels take 8 to 11",
    gpiozero.PinFixedPull: 'the board pulls that pin up. Use another, or pull = "up"',
    gpiozero.PinPWMUnsupported: f"this pin driver cannot dim a light or turn a servo. {LGPIO}",
}


def mock_pins() -> Any:
    from gpiozero.pins.mock import MockFactory, MockPWMPin

    return MockFactory(pin_class=MockPWMPin)


class Board:
    def __init__(self, parts: Mapping[str, Part], pin_factory: Any = None) -> None:
        self.parts = parts
        self._factory = pin_factory
        self._devices: dict[str, Any] = {}
        self._converter = threading.Lock()

    @contextlib.contextmanager
    def opened(self) -> Iterator[None]:
        """Outputs start off, and end off."""
        # Passing it to each device would not do: software SPI always takes this one.
        gpiozero.Device.pin_factory = self._factory
        with contextlib.ExitStack() as stack:
            for name, part in self.parts.items():
                if (device := self._open(name, part)) is not None:
                    self._devices[name] = stack.enter_context(device)
                if isinstance(part, Relay):
                    stack.callback(device.off)
            yield

    def level(self, name: str) -> float | None:
        """On or off, a brightness in percent, or an angle. A servo that is limp has none."""
        part, device = self.parts[name], self._devices[name]
        if isinstance(part, Servo):
            return None if device.angle is None else float(round(device.angle, 1))
        percent = round(device.value * 100)
        return percent if 0 < percent < 100 else bool(percent)

    def set(self, name: str, level: float | None) -> None:
        part, device = self.parts[name], self._devices[name]
        if isinstance(part, Servo):
            device.angle = level
        else:
            device.value = level if isinstance(level, bool) else (level or 0) / 100

    def watch(self, name: str, part: PinSensor, report: Callable[[bool], object]) -> None:
        """Reports the pin now, and then each change from one of gpiozero's threads."""
        device = self._devices[name]
        inverted = part.active_low is not None and part.active_low != (part.pull == "up")
        device.when_activated = lambda: report(not inverted)
        device.when_deactivated = lambda: report(inverted)
        report(device.is_active != inverted)

    def measure(self, name: str, gauge: Gauge) -> float:
        """It blocks: a 1-Wire thermometer takes most of a second."""
        if gauge.file is None:
            # The channels share one chip.
            with self._converter:
                raw = float(self._devices[name].value) * 100
        else:
            raw = _number_in(gauge.file)
        return round(raw * gauge.scale + gauge.offset, 3)

    def _open(self, name: str, part: Part) -> Any:
        try:
            with warnings.catch_warnings():
                # One for each pin driver that it tries and does not find.
                warnings.simplefilter("ignore", gpiozero.PinFactoryFallback)
                return _device(part)
        except Exception as error:  # noqa: BLE001 - each pin driver has errors of its own
            place = f"pin {part.pin}" if isinstance(part, Output | PinSensor) else "its channel"
            other = f"{error}. Stop any other program that uses it, and join the group gpio"
            why = next((fix for kind, fix in FIXES.items() if isinstance(error, kind)), other)
            raise VagusError(one_line(f"{name} cannot use {place}: {why}.", 400)) from None


def _device(part: Part) -> Any:
    match part:
        case Light(dimmable=True):
            return gpiozero.PWMLED(part.pin, active_high=not part.active_low)
        case Relay():
            return gpiozero.OutputDevice(part.pin, active_high=not part.active_low)
        case Servo():
            return gpiozero.AngularServo(
                part.pin,
                initial_angle=None,
                min_angle=part.min_angle,
                max_angle=part.max_angle,
                min_pulse_width=part.min_pulse_ms / 1_000,
                max_pulse_width=part.max_pulse_ms / 1_000,
            )
        case PinSensor():
            return gpiozero.DigitalInputDevice(
                part.pin,
                pull_up={"up": True, "down": False, "none": None}[part.pull],
                active_state=True if part.pull == "none" else None,
                bounce_time=part.bounce_ms / 1_000 or None,
            )
        case Gauge(channel=int()):
            return gpiozero.MCP3008(part.channel)
    return None


def _number_in(pattern: str) -> float:
    paths = glob.glob(pattern)  # noqa: PTH207 - Path.glob takes no absolute pattern
    if len(paths) != 1:
        fix = "Name one of them." if paths else "Check the path, the wires and the driver."
        raise VagusError(f"{len(paths) or 'No'} files match {pattern}. {fix}")
    with Path(paths[0]).open("rb") as file, contextlib.suppress(ValueError):
        if math.isfinite(number := float(file.read(100))):
            return number
    raise VagusError(f"{paths[0]} does not hold one number. Check the path and the wires.")
