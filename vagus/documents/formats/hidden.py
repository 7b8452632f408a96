"""The text that a mail's styles keep from its reader, and so could say only to a model.

This knows the usual ways. Only a browser could know them all.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from bs4 import BeautifulSoup, Tag
from bs4.element import NavigableString
from PIL import ImageColor

LEGIBLE_PIXELS = 3
LEGIBLE_CONTRAST = 16
OFF_THE_PAGE_PIXELS = -500

Style = dict[str, str]
Color = tuple[int, ...]

_PIXELS = {"": 1, "px": 1, "pt": 4 / 3, "rem": 16, "mm": 3.8, "cm": 38, "in": 96}
_COMMENT = re.compile(r"/\*.*?(?:\*/|$)|<!--|-->", re.DOTALL)


@dataclass(frozen=True)
class Look:
    """What an element passes on to its children. None is a color that is not known."""

    is_gone: bool = False
    is_visible: bool = True
    pixels: float = 16
    color: Color | None = (0, 0, 0)
    background: Color | None = (255, 255, 255)

    @property
    def is_legible(self) -> bool:
        if self.is_gone or not self.is_visible or self.pixels < LEGIBLE_PIXELS:
            return False
        if not (self.color and self.background):
            return True
        pairs = zip(self.color, self.background, strict=True)
        return max(abs(ink - paper) for ink, paper in pairs) >= LEGIBLE_CONTRAST


def remove_hidden(page: BeautifulSoup) -> bool:
    """Whether there was any."""
    sheets, found = _sheets(page), False
    waiting: list[tuple[Tag, Look]] = [(page, Look())]
    while waiting:
        tag, outer = waiting.pop()
        look = _look(_style(tag, sheets[id(tag)]), outer)
        for child in list(tag.children):
            if isinstance(child, Tag):
                waiting.append((child, look))
            elif type(child) is NavigableString and child.strip() and not look.is_legible:
                child.replace_with("")
                found = True
    return found


def _sheets(page: BeautifulSoup) -> defaultdict[int, Style]:
    """What the style sheets say of each element, by its `id()`."""
    tags, of_class = page.find_all(), defaultdict(list)
    for tag in tags:
        for name in tag.get_attribute_list("class"):
            of_class[name].append(tag)
    styles: defaultdict[int, Style] = defaultdict(dict)
    # The more specific rule comes later, and so wins.
    for selector, style in sorted(_rules(page), key=lambda rule: _specificity(rule[0])):
        # To try every rule on every element would take seconds in a newsletter.
        last_class = re.search(r"\.([\w-]+)$", selector[-200:])
        # Selectors for one mail program alone are often no CSS.
        with suppress(Exception):
            matches = page.css.compile(selector).match
            for tag in filter(matches, of_class[last_class[1]] if last_class else tags):
                styles[id(tag)] |= style
    return styles


def _rules(page: BeautifulSoup) -> Iterator[tuple[str, Style]]:
    """Each selector with its style, but for those that hold only on some screens."""
    text = _COMMENT.sub("", "\n".join(str(sheet.string or "") for sheet in page("style")))
    depth, selectors = 0, ""
    for piece, brace in re.findall(r"([^{}]*)([{}]|$)", text):
        if brace == "{" and not depth:
            selectors = piece.rpartition(";")[2].strip()
        elif brace == "}" and depth == 1 and not selectors.startswith("@"):
            yield from ((each.strip(), _declared(piece)) for each in selectors.split(","))
        depth = max(depth + (1 if brace == "{" else -1), 0)


def _specificity(selector: str) -> tuple[int, int]:
    return selector.count("#"), selector.count(".") + selector.count("[")


def _declared(text: str) -> Style:
    pairs = (each.partition(":") for each in _COMMENT.sub("", text).lower().split(";"))
    return {name.strip(): value.partition("!")[0].strip() for name, _, value in pairs}


def _style(tag: Tag, of_sheets: Style) -> Style:
    old = {"bgcolor": "background-color", "background": "background-image", "text": "color"}
    if tag.name == "font":
        old["color"] = "color"
    style = {name: str(tag[key]) for key, name in old.items() if tag.get(key)}
    if tag.has_attr("hidden"):
        style["display"] = "none"
    if tag.name == "a" and tag.has_attr("href"):
        style["color"] = "blue"
    return style | of_sheets | _declared(str(tag.get("style", "")))


def _look(style: Style, outer: Look) -> Look:
    look = replace(outer, is_gone=outer.is_gone or _is_gone(style))
    if visibility := style.get("visibility"):
        look = replace(look, is_visible=visibility not in ("hidden", "collapse"))
    if size := style.get("font-size") or style.get("font"):
        pixels = _pixels(size, outer.pixels)
        look = replace(look, pixels=Look.pixels if pixels is None else pixels)
    if ground := style.get("background-color") or style.get("background"):
        look = replace(look, background=_color(ground, outer.background, outer.background))
    if style.get("background-image", "none") != "none" or "url(" in style.get("background", ""):
        look = replace(look, background=None)
    if ink := style.get("color"):
        look = replace(look, color=_color(ink, outer.color, look.background))
    return look


def _is_gone(style: Style) -> bool:
    def is_under(limit: float, *names: str, whole: float = 16) -> bool:
        lengths = (_pixels(style.get(name, ""), whole) for name in names)
        return any(length is not None and length < limit for length in lengths)

    is_cut = style.get("overflow") in ("hidden", "clip")
    return (
        style.get("display") == "none"
        or is_under(0.05, "opacity", whole=1)
        or is_under(OFF_THE_PAGE_PIXELS, "left", "top", "text-indent", "margin-left", "margin-top")
        or (is_cut and is_under(2, "height", "max-height", "width", "max-width", whole=600))
    )


def _pixels(length: str, whole: float) -> float | None:
    if not (found := re.match(r"(-?\d{0,9}\.?\d{1,9})([a-z%]*)", length)):
        return None
    unit = (_PIXELS | {"em": whole, "%": whole / 100}).get(found[2])
    return None if unit is None else float(found[1]) * unit


def _color(text: str, inherited: Color | None, behind: Color | None) -> Color | None:
    if text == "inherit":
        return inherited
    if text in ("transparent", "none") or re.fullmatch(r"(rgb|hsl)a\(.*,\s*0(\.0*)?\)", text):
        return behind
    try:
        return ImageColor.getrgb(text.strip())[:3]
    except ValueError:
        return None
