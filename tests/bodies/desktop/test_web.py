import contextlib
import gzip
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from bodies.desktop import web
from bodies.desktop.app_shell import is_app_shell
from tests.bodies.as_a_script import data_from
from tests.harness.documents import pdf, picture, scan, word, workbook
from vagus import VagusError
from vagus.sdk import is_public

PAGE = '<script>hidden()</script><h1>菜单</h1><p>See <a href="/more">more</a></p>'
PAGES = {
    "/": (200, {"Content-Type": "text/html; charset=gbk"}, PAGE.encode("gbk")),
    "/unclosed": (200, {"Content-Type": "text/html"}, b"<div>word" * 2_000),
    "/moved": (302, {"Location": "/"}, b""),
    "/loop": (302, {"Location": "/loop"}, b""),
    "/to-file": (302, {"Location": "file:///nothing"}, b""),
    "/stray": (200, {"Content-Type": "text/html"}, "<p>这个月的房租".encode() + b"\xff"),
    "/latin": (200, {"Content-Type": "text/plain; charset=iso-8859-1"}, b"740 \x80"),
    "/bank": (200, {}, "这个月的房租".encode("gbk")),
    "/source.html": (200, {"Content-Type": "text/plain"}, PAGE.encode()),
    "/lease": (200, {"Content-Type": "text/html"}, pdf([(72, 700, "Rent: 740")])),
    "/lease.docx": (200, {"Content-Type": "application/octet-stream"}, word("Rent: 740")),
    "/costs": (200, {}, workbook(Costs=[["rent", 740]])),
    "/long.pdf": (200, {}, pdf([(72, 700, "Rent: 740")], b" " * web.MAX_BYTES)),
    "/photo": (200, {"Content-Disposition": "inline; filename=cat.png"}, picture()),
    "/scan.pdf": (200, {}, scan(9)),
    "/film": (200, {"Content-Type": "video/mp4"}, b""),
    "/program": (200, {}, bytes(99)),
    "/too-large": (200, {"Content-Length": str(2**30)}, b"%PDF-1.7" + bytes(web.MAX_BYTES)),
    "/huge": (200, {"Content-Encoding": "gzip"}, gzip.compress(b"x" * 2 * web.MAX_BYTES)),
    "/gone": (404, {}, b""),
    "/members": (403, {}, b""),
    "/app": (200, {"Content-Type": "text/html"}, b"<div>Loading...</div><script></script>"),
}
private_allowed = pytest.mark.parametrize("desktop", [{"allow_private_fetch": True}], indirect=True)


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append((self.headers["Host"], self.path))
        status, headers, content = PAGES[self.path]
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        with contextlib.suppress(ConnectionError):
            self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def site():
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        yield server
        server.shutdown()


@private_allowed
async def test_a_page_comes_as_text_with_whole_links(desktop, site):
    text = await desktop.done("fetch_page", url=f"{site.url}/moved")
    assert text == f"# 菜单\n\nSee [more]({site.url}/more)"
    assert (await desktop.done("fetch_page", url=f"{site.url}/unclosed")).count("word") == 2_000
    huge = await desktop.done("fetch_page", url=f"{site.url}/huge")
    assert "[Cut" in huge and len(huge) < web.MAX_BYTES + 100


@private_allowed
async def test_text_reads_as_in_a_browser(desktop, site):
    for path, text in {
        "stray": "这个月的房租\ufffd",
        "latin": "740 €",
        "bank": "[Its encoding is a guess: it was read as gb18030.]\n这个月的房租",
        "source.html": PAGE,
    }.items():
        assert await desktop.done("fetch_page", url=f"{site.url}/{path}") == text


@private_allowed
async def test_a_document_behind_a_link_gives_its_text_whatever_the_server_calls_it(desktop, site):
    for path in ("lease", "lease.docx", "costs", "long.pdf"):
        assert "740" in await desktop.done("fetch_page", url=f"{site.url}/{path}")


async def test_a_picture_or_a_scan_is_given_in_the_same_call(site):
    async def fetch(path, from_page=1):
        return await web.fetch(f"{site.url}/{path}", lambda _: True, from_page)

    assert [each.name for each in (await fetch("photo")).pictures] == ["cat.png"]
    first = await fetch("scan.pdf")
    assert len(first.pictures) == 8 and "from_page=9" in first.text
    assert [each.name for each in (await fetch("scan.pdf", 9)).pictures] == ["scan.pdf, page 9"]


@private_allowed
async def test_a_page_that_cannot_be_had_says_why(desktop, site):
    causes = {"gone": "404", "loop": "redirects", "to-file": "Only http"}
    causes |= {"film": "not text", "program": "not text", "too-large": "over 50 MB"}
    for path, cause in causes.items():
        assert cause in await desktop.failed("fetch_page", url=f"{site.url}/{path}")
    assert "Only http" in await desktop.failed("fetch_page", url="file:///nothing")


async def test_a_private_address_is_not_asked_however_it_is_written(desktop, site):
    for host in ("127.0.0.1", "localhost", "[::ffff:127.0.0.1]"):
        text = await desktop.failed("fetch_page", url=f"http://{host}:{site.server_port}/")
        assert "private address" in text
    assert site.asked == []


async def test_the_address_is_checked_again_at_a_redirect(site):
    with pytest.raises(VagusError, match="private address"):
        await web.fetch(f"{site.url}/moved", allowed=lambda _: not site.asked)
    assert [path for _, path in site.asked] == ["/moved"]


async def test_the_checked_address_is_the_one_connected_to(site, monkeypatch):
    looked_up = []

    def getaddrinfo(host, *_, **__):
        looked_up.append(host)
        return [(2, 1, 6, "", ("127.0.0.1", site.server_port))]

    monkeypatch.setattr("socket.getaddrinfo", getaddrinfo)
    await web.fetch(f"http://site.test:{site.server_port}/", allowed=lambda _: True)
    assert looked_up == ["site.test"]
    assert site.asked == [(f"site.test:{site.server_port}", "/")]


def test_only_public_addresses_pass_the_rule():
    private = """0.0.0.0 127.8.8.8 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1
        192.0.0.192 255.255.255.255 :: ::1 fe80::1%eth0 fec0::1 fd00::1 ff0e::1 ::10.0.0.1
        ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: 2001::1"""
    assert list(filter(is_public, private.split())) == []
    assert all(map(is_public, ["93.184.216.34", "2606:2800::1", "64:ff9b::5db8:d822"]))


@private_allowed
async def test_a_script_gets_a_page_whole_or_not_at_all(desktop, site, monkeypatch):
    async def page(path):
        return await data_from(desktop.link, "fetch_page", url=f"{site.url}/{path}")

    assert (await page("huge"))["text"] == "x" * 2 * web.MAX_BYTES
    assert (await page("costs"))["tables"] == [{"name": "Costs", "rows": [["rent", "740"]]}]
    guessed = await page("bank")
    assert (guessed["text"], len(guessed["notes"])) == ("这个月的房租", 1)
    monkeypatch.setattr(web, "MAX_BYTES_FOR_A_SCRIPT", 2**20)
    desktop.told["scripted"] = True
    assert "over 1 MiB" in await desktop.failed("fetch_page", url=f"{site.url}/huge")


@private_allowed
async def test_a_page_that_needs_the_browser_says_so_and_how_to_get_one(desktop, site):
    text = await desktop.done("fetch_page", url=f"{site.url}/app")
    assert text == f"[{web.NEEDS_A_BROWSER}]\nLoading..." and "vagus connect browser" in text
    assert "browser__open" in await desktop.failed("fetch_page", url=f"{site.url}/members")


STORY = "<p>" + "The ferry leaves at ten, and is back by six. " * 4 + "</p>"
MENU = "<nav>" + "<a href=/>One of the shop's departments</a>" * 30 + "</nav>"


@pytest.mark.parametrize(
    ("body", "is_shell"),
    [
        ("<div id=root></div>", True),
        ("<title>Mail</title><div class=spinner></div>", True),
        (f"{MENU}<h1>Orders</h1><main><p>Loading your orders…</p></main>", True),
        ("<div>加载中...</div>", True),
        ("<noscript>You need to enable JavaScript to run this app.</noscript><div></div>", True),
        ("<p>This site requires JavaScript.</p>", True),
        ("<h1>Shop</h1><app-root></app-root><footer>All rights reserved</footer>", True),
        ("<p>Closed today.</p>", False),
        ("<h1>It works</h1>", False),
        ("<div id=root><p>Closed today.</p></div>", False),
        ("<p>Loading dock hours: 9 to 5.</p>", False),
        ("<p>Closed today.</p><noscript>Enable JavaScript to see the comments.</noscript>", False),
        (f"{STORY}<div>Loading...</div><div id=app></div>", False),
        ("<img src=cat.png>", False),
    ],
)
def test_only_a_page_that_its_script_would_fill_is_a_shell(body, is_shell):
    assert is_app_shell(f"<script src=a.js></script>{body}".encode(), "") is is_shell
    assert not is_app_shell(body.encode(), "")
