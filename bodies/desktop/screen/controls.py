"""A window's controls: listing them, and pressing or filling one by its name."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import xa11y

from bodies.desktop.screen.naming import likeliest, numbered, plain
from bodies.desktop.screen.picture import Picture
from vagus import VagusError
from vagus.sdk import one_line

MAX_ELEMENTS = 2_000
LONGEST_NAME, LONGEST_VALUE = 200, 2_000
# GTK puts what has scrolled out of view at the lowest position there is.
FAR_AWAY = -(10**6)
TEXTS = ("static_text", "heading")
ECHOED = ("link", "button", "heading")
FRAMES = ("group", "scroll_bar", "separator", "unknown")
PRESSES = ("press", "toggle", "select", "expand")


@dataclass(frozen=True)
class Control:
    label: str
    element: xa11y.Element

    def describe(self, picture: Picture | None) -> str:
        element, value = self.element, self.element.value
        parts = ["text" if element.role in TEXTS else element.role, f'"{self.label}"']
        if value and one_line(value, LONGEST_NAME) != one_line(element.name or "", LONGEST_NAME):
            parts.append(f'= "{one_line(value, LONGEST_VALUE)}"')
        states = {
            f"checked: {element.checked}": element.checked and element.role != "menu_item",
            "selected": element.selected,
            "disabled": not element.enabled,
        }
        parts += [f"({state})" for state, holds in states.items() if holds]
        if picture and element.bounds and (position := picture.position_of(element.bounds)):
            parts.append(f"at {position[0]},{position[1]}")
        return " ".join(parts)


def controls_of(window: xa11y.Element) -> tuple[list[Control], bool]:
    """In reading order, and whether that is all of them."""
    walked = list(islice(walk(window), MAX_ELEMENTS + 1))
    elements = sorted(filter(_is_of_use, walked), key=_reading_order)
    texts = [element for element in elements if element.role in TEXTS]
    usable = [element for element in elements if element.role not in TEXTS]
    labels = iter(numbered([_name(element, texts) for element in usable]))
    controls = [
        Control(_name(element, texts) if element.role in TEXTS else next(labels), element)
        for element in elements
    ]
    return controls, len(walked) <= MAX_ELEMENTS


def find_control(window: xa11y.Element, name: str) -> Control:
    """Only a whole name will do: "Delete" must not press "Delete all"."""
    controls, _ = controls_of(window)
    found = [control for control in controls if plain(control.label) == plain(name)]
    usable = [control for control in found if control.element.role not in TEXTS]
    repeated = any(plain(control.label) == f"{plain(name)} #2" for control in controls)
    if len(found := usable or found) != 1 or (repeated and not usable):
        near = likeliest(name, [control.label for control in controls])
        raise VagusError(f'No one control is called "{name}". The nearest names: {near}.')
    if not found[0].element.enabled:
        raise VagusError(f'"{found[0].label}" is disabled.')
    return found[0]


def press(control: Control) -> bool:
    """False if it has no action of its own, and has to be clicked."""
    element = control.element
    if element.editable:
        # Its own action would be Enter.
        element.focus()
    elif action := next((each for each in PRESSES if each in element.actions), None):
        getattr(element, action)()
    return element.editable or bool(action)


def fill(control: Control, text: str) -> None:
    element = control.element
    if element.role == "combo_box" and not element.editable:
        choices = {each.name: each for each in walk(element, hidden_too=True) if each.name}
        chosen = next((each for name, each in choices.items() if plain(name) == plain(text)), None)
        if chosen is None or not press(Control(text, chosen)):
            raise VagusError(f'"{text}" cannot be chosen. It has: {likeliest(text, [*choices])}.')
    elif element.role in ("slider", "spin_button"):
        try:
            element.set_numeric_value(float(text))
        except ValueError:
            raise VagusError(f'"{control.label}" takes a number.') from None
    elif element.editable or sys.platform != "linux":
        element.set_value(text)
    else:
        raise VagusError(f'"{control.label}" is a {element.role}, which takes no text.')


def walk(parent: xa11y.Element, hidden_too: bool = False) -> Iterator[xa11y.Element]:
    try:
        children = parent.children()
    except xa11y.PlatformError:
        # It went away meanwhile.
        return
    for child in children:
        # A page gives a link's or a button's words twice.
        is_echo = child.role in TEXTS and parent.role in ECHOED and child.name == parent.name
        if (hidden_too or child.visible) and not is_echo:
            yield child
            yield from walk(child, hidden_too)


def _is_of_use(element: xa11y.Element) -> bool:
    if element.bounds and element.bounds.x < FAR_AWAY:
        return False
    can_be_pressed = any(action in element.actions for action in PRESSES)
    if element.role in FRAMES:
        return bool(element.name) and can_be_pressed
    has_words = (element.name or element.value or "").strip()
    return bool(has_words or element.editable or can_be_pressed or element.role == "table_cell")


def _reading_order(element: xa11y.Element) -> tuple[int, int]:
    bounds = element.bounds
    return ((bounds.y + bounds.height // 2) // 8, bounds.x) if bounds else (0, 0)


def _name(element: xa11y.Element, texts: list[xa11y.Element]) -> str:
    own = element.name or (element.value if element.role in TEXTS else element.description)
    return one_line(own or _caption(element, texts) or element.role, LONGEST_NAME)


def _caption(element: xa11y.Element, texts: list[xa11y.Element]) -> str | None:
    """Many fields have no name. A person goes by the text to their left, or else just above."""
    if not (at := element.bounds) or not (element.editable or element.role == "combo_box"):
        return None
    left, above = [], []
    for text in texts:
        if (near := text.bounds) and text.name:
            if near.x + near.width <= at.x and at.y <= near.y + near.height / 2 <= at.y + at.height:
                left.append((near.x, text.name))
            elif 0 <= at.y - near.y - near.height <= near.height and abs(near.x - at.x) < at.width:
                above.append((-abs(near.x - at.x), text.name))
    return max(left or above, default=(0, None))[1]
