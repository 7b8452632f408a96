"""Whether a page is only the shell that its JavaScript would fill."""

import re

from lxml import etree, html

from vagus import sdk

# A page with more words than this, beside its headings and menus, has something to say.
MOST_CHARACTERS = 100
# With this much text in all, it is not worth parsing again.
MOST_TEXT = 20_000

_RUNS = "//script[not(@type) or @type='' or @type='module' or contains(@type, 'script')]"
_UNSEEN = "//script | //style | //template | //svg | //head"
_AROUND = "//nav | //header | //footer | //aside | //h1 | //h2 | //noscript"
_MOUNTS = (
    "//*[@id='root' or @id='app' or @id='__next' or @id='__nuxt' or @id='___gatsby'] | //app-root"
)
_WAITING = re.compile(
    r"(page |app )?(is )?(loading|please wait|just a moment|one moment|chargement|cargando|lädt"
    r"|wird geladen|загрузка|(正在|页面)?加载中?|请稍[候后等]|読み込み中)"
    r"(\W*|[ ,].{0,40}(\.\.\.|…)|\W+please wait\W*)",
    re.IGNORECASE,
)
_NOTICE = re.compile(
    r"(enable|requires?|needs?|turn on|without|启用|开启).{0,30}(javascript|\bjs\b)"
    r"|javascript.{0,30}(required|enabled|disabled|needed)",
    re.IGNORECASE,
)


def is_app_shell(source: bytes, text: str) -> bool:
    """`text` is what was read from it."""
    if len(text) > MOST_TEXT:
        return False
    try:
        parser = html.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
        page = html.document_fromstring(sdk.decode(source, partial=True).text.encode(), parser)
    except (etree.ParserError, sdk.NotTextError):
        return False
    if not page.xpath(_RUNS):
        return False
    _drop(page, _UNSEEN)
    is_blank = not page.text_content().strip() and not page.xpath("//img")
    has_empty_mount = any(not each.text_content().strip() for each in page.xpath(_MOUNTS))
    notices = [each.text_content() for each in page.xpath("//noscript")]
    is_waiting = any(_WAITING.fullmatch(each.strip()) for each in page.itertext())
    _drop(page, _AROUND)
    pieces = [" ".join(each.split()) for each in page.itertext()]
    notices += pieces
    said = "".join(p for p in pieces if not (_WAITING.fullmatch(p) or _NOTICE.search(p)))
    # Many a whole page has such a notice, for its comments or its menu.
    if not said and any(map(_NOTICE.search, notices)):
        return True
    return is_blank or ((is_waiting or has_empty_mount) and len(said) <= MOST_CHARACTERS)


def _drop(page: html.HtmlElement, path: str) -> None:
    for each in page.xpath(path):
        each.drop_tree()
