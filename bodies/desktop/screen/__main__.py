"""Serves the one request on standard input."""

import sys

import xa11y

from bodies.desktop.screen import wire
from bodies.desktop.screen.acting import act
from bodies.desktop.screen.controls import MAX_ELEMENTS, controls_of
from bodies.desktop.screen.notices import notify
from bodies.desktop.screen.picture import Picture
from bodies.desktop.screen.probing import probe
from bodies.desktop.screen.windows import bring_to_front, find_window, open_windows
from bodies.desktop.screen.wire import Answer
from vagus import VagusError
from vagus.sdk import one_line


def _serve(request: wire.Request) -> Answer:
    match request:
        case wire.Probe():
            return Answer(missing=probe(request.abilities))
        case wire.Capture():
            picture = Picture()
            return Answer(png=picture.png(), text=f"{picture.width}x{picture.height}")
        case wire.ListWindows():
            return Answer(windows=tuple(open_windows()))
        case wire.Read():
            return Answer(text=_read(request))
        case wire.Focus():
            return Answer(text=bring_to_front(request.window).label)
        case wire.Act():
            return Answer(text=act(request))
        case wire.Notify():
            notify(request.text)
            return Answer()


def _read(request: wire.Read) -> str:
    window, element = find_window(request.window)
    controls, is_whole = controls_of(element)
    picture = Picture() if request.with_positions else None
    lines = [control.describe(picture) for control in controls]
    lines = lines or ["It names no controls. Take a screenshot to see it."]
    lines += [f"[Only the first {MAX_ELEMENTS:,} elements were read.]"] * (not is_whole)
    return "\n".join([f'Window "{window.label}" of {window.app}:', *lines])


def main() -> None:
    try:
        answer = _serve(wire.REQUEST.validate_json(sys.stdin.buffer.read()))
    except VagusError as error:
        answer = Answer(error=str(error))
    except xa11y.XA11yError as error:
        answer = Answer(error=f"The system refused: {one_line(str(error), 400)}")
    sys.stdout.buffer.write(b"\n" + answer.model_dump_json().encode() + b"\n")


main()
