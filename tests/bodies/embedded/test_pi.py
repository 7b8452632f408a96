import asyncio
import re
import threading

import pytest
from gpiozero.pins.mock import MockFactory, MockSPIDevice

from bodies.embedded import board, inputs
from tests.bodies.as_a_script import data_from
from tests.bodies.embedded.greenhouse import DOORBELL, HEATER, LAMP, MOTION, VENT, Greenhouse
from tests.vagus.sdk.brain import PATIENCE, new_id, staged, until
from vagus import VagusError


class Watcher:
    """The brain's end: it keeps events and summaries, and acknowledges them."""

    def __init__(self, link):
        self.link, self.events, self.summaries = link, [], []

    async def _next(self):
        frame = await self.link.receive()
        if frame.type in ("event", "reflex"):
            kept = self.events if frame.type == "event" else self.summaries
            if frame not in kept:
                kept.append(frame)
            await self.link.send("ack", id=frame.id)
        return frame

    async def ask(self, kind, **fields):
        await self.link.send(kind, id=new_id(), **fields)
        while (frame := await self._next()).type != "result":
            pass
        return frame

    async def call(self, tool, **arguments):
        return await self.ask("call", tool=tool, arguments=arguments)

    async def undo(self, result):
        return await self.ask("undo", call=result.id)

    async def sees(self, words):
        async with asyncio.timeout(PATIENCE):
            while words not in (await self.call("read_pins")).text:
                await asyncio.sleep(0.02)

    async def hears(self, name):
        while name not in self.names:
            await self._next()
        return next(event for event in reversed(self.events) if event.name == name)

    @property
    def names(self):
        return [event.name for event in self.events]


@pytest.fixture
async def stage(tmp_path, monkeypatch):
    async with staged(tmp_path / "home", monkeypatch) as stage:
        yield stage


@pytest.fixture
def join(stage, tmp_path):
    async def join(more="", reflexes=True, house=None):
        house = house or Greenhouse(tmp_path, more, reflexes)
        house.pi = house.body(**stage.pairing)
        brain = Watcher(await stage.join(house.pi))
        await brain.sees("temperature is at 20 °C")
        return house, brain

    return join


async def test_outputs_are_tools_that_move_the_pins_and_can_be_undone(join, stage):
    house, brain = await join("[relays.gate]\npin = 22\nrisky = true", reflexes=False)
    tools = {tool.name: tool for tool in brain.link.hello.tools}
    assert "under the bench" in tools["set_heater"].description
    assert all(state.state for state in house.pin(HEATER).states[1:]), "it never came on"

    heater = await brain.call("set_heater", on=True)
    await brain.call("set_lamp", on=True, brightness=1)
    lamp = await brain.call("set_lamp", on=True, brightness=40)
    vent = await brain.call("set_vent", angle=45)
    assert (heater.text, lamp.text, vent.text) == (
        "heater is on.",
        "lamp is at 40%.",
        "vent is at 45°.",
    )
    assert house.is_heating and house.pin(LAMP).state == 0.4
    assert house.pin(VENT).state == pytest.approx(1.5 / 20)
    assert (await brain.call("set_vent", angle=91)).status == "failed"
    assert (await brain.call("set_gate", on=True)).status == "needs_approval"

    for result in (vent, lamp, heater):
        assert (await brain.undo(result)).status == "done"
    assert not house.is_heating and house.pin(LAMP).state == 0.01
    assert house.pin(VENT).frequency is None

    await brain.call("set_heater", on=True)
    await stage.stop(house.pi)
    assert not house.is_heating


async def test_inputs_are_declared_events_and_only_real_changes_are_told(join):
    house, brain = await join("[sensors.door]\npin = 13\npull = 'up'\nactive_low = false", False)
    house.press()
    house.pin(MOTION).drive_high()
    house.pin(13).drive_low()
    await brain.hears("door_off")
    for celsius in (20.2, 19.9, 20.4, 20.6):
        house.warm_to(celsius)
        await brain.sees(f"at {celsius} °C")

    changed = await brain.hears("temperature_changed")
    assert changed.data == {"value": 20.6, "previous": 20, "unit": "°C"}
    assert brain.names == [
        "doorbell_pressed",
        "doorbell_released",
        "motion_on",
        "door_off",
        "temperature_changed",
    ]
    assert set(brain.names) <= {event.name for event in brain.link.hello.traits.events}


async def test_too_hot_cuts_the_relay_with_the_brain_down_and_the_brain_cannot_override(
    join, stage
):
    house, brain = await join()
    await brain.call("set_heater", on=True)
    switched_off = await brain.call("set_heater", on=False)
    await brain.call("set_heater", on=True)
    await stage.brain.stop()

    house.warm_to(36)
    await until(lambda: not house.is_heating)
    assert house.pin(VENT).state == pytest.approx(2 / 20)
    house.press()
    house.pin(HEATER).clear_states()

    await stage.brain.start()
    brain = Watcher(await stage.brain.joined())
    await brain.hears("doorbell_pressed")
    assert (await brain.hears("too_hot_began")).data == {"cause": "temperature is at 36"}
    house.warm_to(32)
    await brain.sees("at 32 °C")
    for refused in (
        await brain.call("set_heater", on=True),
        await brain.undo(switched_off),
        await brain.call("set_vent", angle=0),
    ):
        assert refused.status == "failed"
        assert "too_hot holds" in refused.text and "until temperature < 30" in refused.text
    assert len(house.pin(HEATER).states) == 1
    assert (await brain.call("set_heater", on=False)).status == "done"
    assert [summary.reflex for summary in brain.summaries] == ["too_hot"]

    house.warm_to(29)
    await brain.hears("too_hot_ended")
    assert not house.is_heating
    await brain.call("set_heater", on=True)
    assert house.is_heating


async def test_reflexes_act_though_no_brain_was_ever_reached(stage, tmp_path):
    house = Greenhouse(tmp_path)
    house.warm_to(50)
    await stage.brain.stop()
    stage.serve(house.body(**stage.pairing))

    await until(lambda: house.pin(VENT).state == pytest.approx(2 / 20))


async def test_a_sensor_that_fails_or_hangs_cuts_and_switches_nothing_on(join, monkeypatch):
    cold = '[reflexes.cold]\nwhen = "temperature < 5"\nuntil = "temperature > 8"\nset.lamp = "on"'
    house, brain = await join(cold)
    await brain.call("set_heater", on=True)

    house.thermometer.unlink()
    assert "Check the path" in (await brain.hears("temperature_failed")).data["reason"]
    await brain.hears("too_hot_began")
    assert not house.is_heating and not house.pin(LAMP).state
    assert "gives no reading" in (await brain.call("set_heater", on=True)).text

    house.warm_to(2)
    await brain.hears("too_hot_ended")
    await brain.hears("cold_began")
    await brain.call("set_heater", on=True)
    assert house.is_heating and house.pin(LAMP).state

    answers = threading.Event()
    monkeypatch.setattr(inputs, "READ_SECONDS", 0.1)
    monkeypatch.setattr(board, "_number_in", lambda _: answers.wait(PATIENCE) * 2_000)
    await until(lambda: not house.is_heating)
    assert (await brain.call("set_lamp", on=False)).status == "done"
    answers.set()


async def test_off_wins_between_reflexes_and_a_stop_button_holds_until_its_reset(join):
    house, brain = await join("""
        [buttons.reset]
        pin = 16
        [reflexes.warm_the_visitor]
        when = "motion is on"
        set.heater = true
        [reflexes.stop]
        when = "doorbell is pressed"
        until = "reset is pressed"
        set.heater = false
    """)
    house.pin(MOTION).drive_high()
    await until(lambda: house.is_heating)

    house.press(DOORBELL)
    await until(lambda: not house.is_heating)
    assert "stop holds heater off" in (await brain.call("set_heater", on=True)).text

    house.press(16)
    await until(lambda: house.is_heating)


class Converter(MockSPIDevice):
    """An MCP3008: after a start bit and four of address, it sends two of padding and its ten."""

    levels = {3: 256}

    def on_start(self):
        super().on_start()
        self._answered = False

    def on_bit(self):
        bits = "".join(str(int(bit)) for bit in self.rx_buf).lstrip("0")
        if len(bits) == 5 and not self._answered:
            self._answered = True
            self.tx_word(self.levels.get(int(bits[2:], 2), 0), 12)


async def test_an_analogue_sensor_is_read_through_its_converter(join, tmp_path):
    house = Greenhouse(tmp_path, "[sensors.soil]\nchannel = 3\nscale = 2\nunit = '%'", False)
    house.file.write_text(re.sub(r"dimmable.*|\[servos[^[]*", "", house.file.read_text("utf-8")))
    house.pins = MockFactory()
    with Converter(11, 10, 9, 8, pin_factory=house.pins):
        _, brain = await join(house=house)
        await brain.sees("soil is at 50.")


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ("[lights.porch]\npin = 99", "porch cannot use pin 99: .* no such GPIO pin.*pinout"),
        ("[lights.porch]\npin = 'board6'", "pin BOARD6: .* no such GPIO pin"),
        ("[lights.porch]\npin = true", "pin TRUE: .* no such GPIO pin"),
        ("[sensors.door]\npin = 'gpio 17'", "door cannot use pin GPIO17: another part has"),
        ("[sensors.door]\npin = 2", 'pull = "up"'),
    ],
)
async def test_a_pin_that_cannot_be_used_is_named_with_its_mend(stage, tmp_path, more, said):
    house = Greenhouse(tmp_path, more)

    with pytest.raises(VagusError, match=said):
        await house.body(**stage.pairing).serve()
    assert not house.is_heating


async def test_a_script_reads_the_pins_as_data(join):
    _, brain = await join(reflexes=False)
    levels = await data_from(brain.link, "read_pins")
    assert (levels["temperature"], levels["heater"]) == (20, False)
