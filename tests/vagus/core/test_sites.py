import pytest

from vagus.core.sites import grant_covering


@pytest.mark.parametrize(
    ("link", "is_covered"),
    [
        ("https://www.shop.example/a/list.php?q=green%20tea&most=1.5#top", True),
        ("shop.example", True),
        ("https://shop.example:8443/", False),
        ("https://shop.example.other.test/", False),
        ("https://shop.example@other.test/", False),
        ("https://shop.example/out?to=https%3A%2F%2Fother.test", False),
        ("https://shop.example/out?to=%252F%252Fother%252Etest", False),
        ("https://shop.example/out?to=other.test", False),
        ("https://shop.example/amp/other.test/words", False),
    ],
)
def test_leave_for_a_site_covers_its_addresses_but_none_that_holds_another(link, is_covered):
    assert (grant_covering(link) == "acting on shop.example") == is_covered
