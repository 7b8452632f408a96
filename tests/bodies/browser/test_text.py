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


def test_after_an_action_a_long_page_shows_its_place_and_what_appeared_far_away():
    shown = paging.after_action([*LINES, "- dialog: Saved"], LINES, "e250", 3_000)
    assert "Item 250" in shown and "501: - dialog: Saved" in shown and weight(shown) <= 3_000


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
