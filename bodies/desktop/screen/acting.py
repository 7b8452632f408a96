"""Doing one thing on the screen: by a control's name, by the mouse or by the keyboard."""

import re
import sys
import time
from itertools import islice

import xa11y

from bodies.desktop.screen import controls
from bodies.desktop.screen.keys import chords
from bodies.desktop.screen.picture import Picture
from bodies.desktop.screen.windows import bring_to_front, find_window
from bodies.desktop.screen.wire import Act
from vagus import VagusError

SCROLL_NOTCHES = 5
# So that what is looked at next shows the effect.
SETTLE_SECONDS = 0.2


def act(request: Act) -> str:
    if request.action in ("press", "fill"):
        done = _by_name(request)
    elif request.action in ("type", "keys"):
        done = _by_keyboard(request)
    else:
        done = _by_mouse(request)
    time.sleep(SETTLE_SECONDS)
    return done


def _by_name(request: Act) -> str:
    if not request.control.strip():
        raise VagusError(f"To {request.action}, name the control. read_window lists them.")
    window, element = find_window(request.window)
    control = controls.find_control(element, request.control)
    if request.action == "fill":
        controls.fill(control, request.text)
        return f'Filled "{control.label}" in {window.label}.'
    if not controls.press(control):
        if not request.has_mouse:
            raise VagusError(f'"{control.label}" can only be clicked, and there is no mouse here.')
        bring_to_front(window.label)
        xa11y.input_sim().click(control.element)
    return f'Pressed "{control.label}" in {window.label}.'


def _by_mouse(request: Act) -> str:
    picture, mouse = Picture(), xa11y.input_sim()
    start = picture.on_desktop(request.x, request.y)
    if request.action == "drag" and None in (request.to_x, request.to_y):
        raise VagusError("To drag, give to_x and to_y as well.")
    end = picture.on_desktop(request.to_x, request.to_y) if request.action == "drag" else start
    if request.window.strip():
        bring_to_front(request.window)
    match request.action:
        case "drag":
            mouse.drag(start, end, duration=0.3)
        case "scroll_up" | "scroll_down":
            mouse.scroll(start, dy=SCROLL_NOTCHES * (1 if request.action == "scroll_down" else -1))
        case "right_click":
            mouse.right_click(start)
        case _:
            mouse.click(start, count=2 if request.action == "double_click" else 1)
    return f"Done: {request.action} at {request.x:g},{request.y:g}."


def _by_keyboard(request: Act) -> str:
    if not request.text:
        raise VagusError(f"The action {request.action} needs text.")
    pressed = chords(request.text) if request.action == "keys" else []
    window = bring_to_front(request.window).label if request.window.strip() else None
    keyboard = xa11y.input_sim()
    for key, held in pressed:
        keyboard.chord(key, held)
    if request.action == "type":
        _type(keyboard, request.text)
    return f"Sent to {window or 'the window in front'}."


def _type(keyboard: xa11y.InputSim, text: str) -> None:
    pieces = re.split(r"(\r?\n|\t)", text)
    if sys.platform == "linux" and not text.isascii():
        # X11 types only what the keyboard has keys for, and would stop half-way.
        elements = islice(controls.walk(find_window("")[1]), controls.MAX_ELEMENTS)
        if not (field := next((each for each in elements if each.focused and each.editable), None)):
            raise VagusError(
                "That cannot be typed here. Put it on the clipboard, and press ctrl+v."
            )
        field.type_text(text)
        return
    for piece in filter(None, pieces):
        if piece == "\t" or piece.endswith("\n"):
            keyboard.press("Tab" if piece == "\t" else "Enter")
        else:
            keyboard.type_text(piece)
