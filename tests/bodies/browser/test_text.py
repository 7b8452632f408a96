import re

import pytest

from bodies.browser import outline, paging
from bodies.browser.program import find_program
from bodies.browser.sites import site_of, web_address
from vagus import VagusError
from vagus.sdk import weight

LINES = [f'- link "Item {n}" [ref=e{n}]' for n in range(1, 501)]


@pytest.mark.parametrize(
    "url",
    [
        "file:///nothing",
        " FILE:nothing",
        "chrome://settings",
        "view-source:https://shop.test",
        "javascript:alert(1)",
        "data:text/html,x",
        "about:blank",
        "blob:https://shop.test/1",
        "https://",
        "http://shop.test:99999",
        "https://me:word@shop.test",
        "https://shop.test\\.bank.test",
    ],
)
def test_only_plain_web_addresses_are_opened(url):
    with pytest.raises(VagusError, match="opened"):
        web_address(url)


def test_a_site_is_a_host_and_port():
    assert web_address("shop.test:8443/a") == "https://shop.test:8443/a"
    assert site_of("https://www.Shop.test/a") == site_of("blob:https://shop.test/1") == "shop.test"
    assert site_of("http://pay.shop.test:81") == "pay.shop.test:81"


def test_parts_fit_their_room_and_together_are_the_page():
    start, read = "1", []
    while start:
        part = paging.part(LINES, int(start), 1_500)
        assert weight(part) <= 1_500
        read += part.splitlines()[:-1]
        start = (found := re.search(r"start=(\d+)", part)) and found[1]
    assert read == LINES


def test_a_search_gives_line_numbers_and_says_how_to_go_on():
    assert '250: - link "Item 250"' in paging.matches(LINES, "item 250", 1, 1_500)
    assert "Search again with start=" in paging.matches(LINES, "item", 1, 1_500)
    assert "None of" in paging.matches(LINES, "kettle", 1, 1_500)


def test_after_an_action_only_the_changes_are_shown_unless_the_page_is_another():
    ticked = LINES[249].replace(" [ref", " [checked] [ref")
    now = [*LINES[:9], *LINES[12:249], ticked, *LINES[250:], "- dialog: Saved"]
    shown = paging.changes(now, LINES, 3_000).splitlines()
    assert {ticked, "- dialog: Saved", '[Gone: link "Item 10", and 2 more lines]'} < set(shown)
    assert len(shown) < 20 and sum("Gone" in line for line in shown) == 1
    assert "Nothing" in paging.changes([f"{LINES[0]} [focused]", *LINES[1:]], LINES, 3_000)
    assert paging.changes(LINES, ["- text: Old"], 3_000) == paging.part(LINES, 1, 3_000)


def test_layout_is_left_out_but_what_belongs_together_stays_so():
    def node(role, *children, **more):
        return {"role": role, "children": children, "ref": "e1", **more}

    buy = node("button", name="Buy")
    cards = [node("generic", name, buy) for name in ("Tea", "Jam")]
    row = node("row", node("cell"), node("cell", "Mon"), node("cell", node("link", name="2")))
    page = [node("generic", node("marquee", buy), node("generic", *cards), row)]

    assert list(outline.lines(outline.parse(page, str, ""), lambda _: "", details=False)) == [
        '- button "Buy"',
        *("- generic", " - text: Tea", ' - button "Buy"'),
        *("- generic", " - text: Jam", ' - button "Buy"'),
        '- row:  | Mon | link "2"',
    ]


def test_an_endless_paragraph_is_split_into_lines_that_can_be_paged():
    nodes = outline.parse([{"role": "paragraph", "text": "字" * 5_000}], str, "")
    lines = list(outline.lines(nodes, lambda _: "", details=False))
    assert "".join(lines).count("字") == 5_000 and max(map(weight, lines)) < 1_300


def test_a_missing_browser_is_named_with_its_mend(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(VagusError, match=r"Install one.*--program"):
        find_program()
    (edge := tmp_path / "microsoft-edge").touch(0o700)
    assert find_program() == str(edge)
    with pytest.raises(VagusError, match="is not a program"):
        find_program(str(tmp_path / "chrome"))
