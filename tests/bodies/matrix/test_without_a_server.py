import httpx
import pytest

from bodies.matrix import markup, signing_in
from bodies.matrix.homeserver import Homeserver, SignedOutError
from bodies.matrix.run import verify
from tests.harness.json_server import JsonServer
from tests.harness.servers import free_port
from vagus import VagusError
from vagus.sdk import ClosedError, LaterError, Outgoing, RejectedError, UnconfirmedError


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("**a** ~~b~~ `<c>`", "<strong>a</strong> <s>b</s> <code>&lt;c&gt;</code>"),
        ("<b>raw</b>\n<mx-reply>", "&lt;b&gt;raw&lt;/b&gt;<br>&lt;mx-reply&gt;"),
        ("![a <b>](https://x.test/p.png)", '<a href="https://x.test/p.png">a &lt;b&gt;</a>'),
        ("*[a](javascript:x) [b](c.txt)*", "<em>[a](javascript:x) [b](c.txt)</em>"),
        ("```py\na<b\n```", '<pre><code class="language-py">a&lt;b\n</code></pre>'),
        ("a\n\nb", "<p>a</p>\n<p>b</p>"),
        ("plain", None),
        ("2*3*4 in __init__.py", None),
        ("a\n\n[1]: https://x.test", "<p>a</p>\n<p>[1]: https://x.test</p>"),
        ("|a|\n|-|\n|b|c|", "<pre><code>|a|\n|-|\n|b|c|\n</code></pre>"),
        pytest.param("a\n" + ">" * 200 + "b", "a<br>" + "&gt;" * 200 + "b", id="deep"),
    ],
)
def test_markdown_becomes_matrixs_html_and_raw_html_stays_text(text, html):
    content = markup.message(Outgoing(text))

    assert (content["body"], content.get("formatted_body")) == (text, html)


def test_a_table_has_no_attribute_that_apps_would_strip():
    html = markup.message(Outgoing("| a |\n|--:|\n| 1 |"))["formatted_body"]

    assert "<th>a</th>" in html and "<td>1</td>" in html


def test_literal_text_has_no_markup_and_nothing_pings():
    content = markup.message(Outgoing("@room *a*", literal=True))
    edit = markup.replacement("$a", Outgoing("@room"))

    assert "formatted_body" not in content
    assert content["m.mentions"] == edit["m.mentions"] == edit["m.new_content"]["m.mentions"] == {}


@pytest.mark.parametrize(
    ("values", "mend"),
    [
        ({"user": "@a:b.test"}, "MATRIX_PASSWORD"),
        ({"access_token": "a"}, "--api-url"),
        ({"access_token": "two\nlines", "user": "@a:b.test"}, "Copy it again"),
        ({"access_token": "a", "api_url": "b.test"}, "https://"),
        ({"access_token": "a", "api_url": "http://127.0.0.1:99999"}, "https://"),
        ({"access_token": "a", "user": "@a:b.test", "owner": "me"}, "whole Matrix id"),
    ],
)
def test_settings_that_cannot_work_are_named(start, values, mend):
    with pytest.raises(VagusError, match=mend):
        signing_in.check(start(**values))


@pytest.mark.parametrize(
    ("status", "answer", "kind"),
    [
        (502, "Bad gateway", UnconfirmedError),
        (404, "A proxy's page", UnconfirmedError),
        (413, "Too large", RejectedError),
        (400, {"errcode": "M_BAD_JSON"}, RejectedError),
        (403, {"errcode": "M_FORBIDDEN"}, ClosedError),
        (401, {"errcode": "M_UNKNOWN_TOKEN"}, SignedOutError),
    ],
)
async def test_a_failure_says_whether_to_try_again_and_the_token_stays_in_its_header(
    status, answer, kind
):
    with JsonServer() as proxy:
        proxy.routes["/x"] = (status, answer)
        server = Homeserver(proxy.url, "syt_secret")
        with pytest.raises(VagusError) as raised:
            await server.ask(("POST", "/x?access_token="))
        await server.close()

    assert type(raised.value) is kind and "syt_secret" not in str(raised.value)
    assert proxy.asked[0].headers["authorization"] == "Bearer syt_secret"


async def test_an_event_too_deep_for_python_does_not_spoil_the_rest_of_a_sync():
    text = '{"odd": %s, "next": ["]\\"[", {}]}' % ("[" * 50_000 + "]" * 50_000)
    server = Homeserver("http://127.0.0.1")

    assert (await server.json(httpx.Response(200, text=text)))["next"] == [']"[', {}]
    await server.close()


async def test_an_address_where_nothing_listens_is_named(start):
    url = f"http://127.0.0.1:{free_port()}"

    with pytest.raises(LaterError, match=f"{url} cannot be reached"):
        await verify(start(api_url=url, access_token="a"))


@pytest.mark.parametrize(
    ("answer", "expected"),
    [({"m.homeserver": {"base_url": "https://m.b.test"}}, "https://m.b.test"), (None, None)],
)
async def test_the_bots_id_leads_to_its_homeserver(monkeypatch, answer, expected):
    asked = []
    with JsonServer() as domain:
        if answer:
            domain.routes["/.well-known/matrix/client"] = answer
        monkeypatch.setattr(
            signing_in, "Homeserver", lambda url: asked.append(url) or Homeserver(domain.url)
        )

        assert await signing_in._discover("@a:b.test") == (expected or domain.url)
    assert asked == ["https://b.test"]
