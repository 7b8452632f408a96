import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest

from activities.tools.builtins import BUILT_IN
from activities.tools.builtins.context import BrainContext
from tests.harness.servers import free_port
from vagus.configuration.secrets import Redactor
from vagus.settings import Settings

LINK = "https://tea.example/a?b=1&c=%20"
FOUND = f"Green tea\n{LINK}\nSteep & sip 茶."
PAGE = """<div id="links">
<div class="result result--ad"><h2><a class="result__a" href="https://ad.example">Buy</a></h2></div>
<div class="result web-result"><h2><a class="result__a"
 href="//duckduckgo.com/l/?uddg=https%3A%2F%2Ftea.example%2Fa%3Fb%3D1%26c%3D%2520&amp;rut=1"
 >Green <b>tea</b></a></h2><a class="result__snippet">Steep &amp; sip 茶.</a></div>
<div class="result web-result"><h2><a class="result__a" href="javascript:x">No</a></h2></div>
</div>"""
LISTING = {"results": [{"title": "Green tea", "url": LINK, "content": "Steep & sip 茶."}]}
BRAVE_HIT = {"title": "Green tea", "url": LINK, "description": "Steep &amp; sip 茶."}
KEY = "search-key-1234"


class Service(BaseHTTPRequestHandler):
    def do_GET(self):
        fake = self.server
        fake.method, fake.headers, fake.address = self.command, self.headers, urlsplit(self.path)
        fake.content = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        self.send_response(fake.status)
        self.end_headers()
        text = fake.answer if isinstance(fake.answer, str) else json.dumps(fake.answer)
        self.wfile.write(text.encode())

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def fake(tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Service)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    async def search(answer, status=200, query="绿茶 & milk", scripted=False, **chosen):
        server.answer, server.status = answer, status
        usual = {"search_url": f"http://127.0.0.1:{server.server_port}", "search_key": KEY}
        settings = Settings(home=tmp_path, **usual | chosen)
        live = SimpleNamespace(settings=settings, redact=Redactor(settings))
        context = BrainContext(id="c", services=SimpleNamespace(live=live), scope=None)
        context.scripted = scripted
        return await BUILT_IN["web_search"].run({"query": query}, context)

    server.search = search
    yield server
    server.shutdown()
    server.server_close()


async def test_the_default_needs_no_key_and_gives_real_links_without_adverts(fake):
    assert (await fake.search(PAGE, search_key=None)).text == FOUND
    assert (fake.method, parse_qs(fake.content)) == ("POST", {"q": ["绿茶 & milk"]})


async def test_searxng_brave_and_tavily_are_each_asked_in_their_own_way(fake):
    assert (await fake.search(LISTING, search="SearXNG")).text == FOUND
    assert fake.address.path == "/search" and KEY not in str(fake.headers)
    assert parse_qs(fake.address.query) == {"q": ["绿茶 & milk"], "format": ["json"]}

    brave = {"type": "search", "web": {"results": [BRAVE_HIT]}}
    assert (await fake.search(brave, search="brave")).text == FOUND
    assert (fake.method, fake.headers["X-Subscription-Token"]) == ("GET", KEY)
    assert "Nothing was found" in (await fake.search({"type": "search"}, search="brave")).text

    assert (await fake.search(LISTING, search="tavily", query=f"tea {KEY}")).text == FOUND
    assert (fake.method, fake.headers["Authorization"]) == ("POST", f"Bearer {KEY}")
    assert json.loads(fake.content)["query"] == "tea [secret]"


@pytest.mark.parametrize(
    ("answer", "chosen", "fix"),
    [
        ("", {"status": 202}, "limits searches"),
        ('<form id="challenge-form">', {}, "proof of a person"),
        ("<p>Sign in to the hotel's network", {}, "not a list of results"),
        ("", {"status": 403, "search": "searxng"}, "Add json to search.formats"),
        ("<html>", {"search": "searxng"}, "not a list of results"),
        ("", {"search": "searxng", "search_url": None}, "Set VAGUS_SEARCH_URL"),
        ("", {"status": 401, "search": "tavily"}, "Check VAGUS_SEARCH_KEY"),
        ("", {"search": "brave", "search_key": None}, "needs a key"),
        ("", {"search_url": f"http://127.0.0.1:{free_port()}"}, "cannot be reached"),
        ("", {"query": " "}, "The query is empty"),
    ],
)
async def test_a_search_that_fails_says_why_and_is_never_an_empty_list(fake, answer, chosen, fix):
    result = await fake.search(answer, **chosen)
    assert result.status == "failed" and fix in result.text and "\n" not in result.text


async def test_a_script_gets_the_hits_as_data(fake):
    found = await fake.search(LISTING, scripted=True, search="SearXNG")
    assert json.loads(found.text) == [
        {"title": "Green tea", "url": LINK, "snippet": "Steep & sip 茶."}
    ]
