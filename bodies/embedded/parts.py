"""What can be wired to the pins, as the pins file describes each."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from vagus.sdk import Input

Pin = Annotated[str, BeforeValidator(lambda pin: "".join(str(pin).split()).upper())]
Pull = Annotated[Literal["up", "down", "none"], BeforeValidator(lambda pull: str(pull).lower())]


class Part(Input):
    model_config = ConfigDict(defer_build=True)

    description: Annotated[str, Field(max_length=200)] = ""


class Output(Part):
    pin: Pin
    risky: bool = False


class Relay(Output):
    active_low: bool = False


class Light(Relay):
    dimmable: bool = False


class Servo(Output):
    min_angle: float = -90
    max_angle: float = 90
    min_pulse_ms: Annotated[float, Field(ge=0.1)] = 1
    max_pulse_ms: Annotated[float, Field(le=5)] = 2

    @model_validator(mode="after")
    def _ranges_rise(self) -> Self:
        if self.min_angle >= self.max_angle or self.min_pulse_ms >= self.max_pulse_ms:
            raise ValueError("each min_ must be below its max_")
        return self


class PinSensor(Part):
    pin: Pin
    pull: Pull = "down"
    active_low: bool | None = None
    """By default, a pin that is pulled up is on when it is low."""
    bounce_ms: Annotated[float, Field(ge=0, le=1_000)] = 20


class Button(PinSensor):
    pull: Pull = "up"


class Gauge(Part):
    """A sensor that gives a number."""

    file: Annotated[str, Field(min_length=1)] | None = None
    channel: Annotated[int, Field(ge=0, le=7)] | None = None
    scale: float = 1
    offset: float = 0
    unit: Annotated[str, Field(max_length=20)] = ""
    change: Annotated[float, Field(gt=0)] = 1
    every: Annotated[float, Field(ge=0.05, le=3_600)] = 1

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.file is None) == (self.channel is None):
            raise ValueError("give a sensor one of pin, file and channel")
        return self
