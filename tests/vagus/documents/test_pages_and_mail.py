from base64 import b64encode
from email.message import EmailMessage

import pytest

from tests.harness.documents import pdf, picture, scan
from vagus.documents import read_document

URL = "https://site.test/a/"


def page(data, media_type="text/html"):
    return read_document(data, "", media_type, url=URL).text


@pytest.mark.parametrize(
    ("data", "label", "text"),
    [
        ("<p>这个月的房租".encode() + b"\xff", "; charset=utf-8", "这个月的房租\ufffd"),
        ("<meta charset=utf-8>房租".encode() + b"\xff", "", "房租\ufffd"),
        ("<p>这个月的房租".encode() + b"\xff", "", "这个月的房租\ufffd"),
        (b"<p>740 \x80", "; charset=iso-8859-1", "740 €"),
        (b"<meta charset=iso-8859-1>740 \x80", "; charset=nonsense", "740 €"),
        ("<meta charset=utf-8>喆€".encode("gb18030"), '; charset="GB2312"', "喆€"),
        ("<p>Müller".encode("utf-8-sig"), "; charset=iso-8859-1", "Müller"),
        ("<meta charset=utf-16>Müller".encode(), "", "Müller"),
    ],
)
def test_a_page_is_decoded_as_a_browser_does(data, label, text):
    assert page(data, f"text/html{label}") == text


def test_a_long_pages_content_comes_before_its_menus():
    text = page(
        b"<title>Rents</title><style>p{}</style><nav><a href=../all>All</a></nav><div>Cookies</div>"
        b"<main><h1>Rents</h1><p>%b<script>x()</script></main>" % (b"They rose. " * 400)
    )

    assert text.startswith("# Rents\n\nThey rose.")
    assert text.endswith("rose.\n\n[Menus and margins]\nCookies\n\n[All](https://site.test/all)")


def test_a_table_keeps_its_columns_within_a_table_that_lays_the_page_out():
    inner = b"<table><tr><td rowspan=2>May<td>rent<td>740<tr><td colspan=2>none</table>"

    assert page(b"<table><tr><td>Hello<td>%b</table>" % inner) == (
        "Hello\n\n| May | rent | 740 |\n| May | none |  |"
    )


def test_sloppy_tables_lists_and_powers_keep_their_meaning():
    table = b"<table>Rents<tr><form><td>a<td>10<sup>2</sup></td></form><tr><td>b<td>3</table>"

    assert page(table + b"<ol start=4><li>x<ul><li>y</ul><li>z</ol>") == (
        "Rents\n| a | 10^2 |\n| b | 3 |\n\n4. x\n  - y\n5. z"
    )


def test_tags_that_are_never_closed_lose_no_text():
    assert page(b"<div><font>word " * 1_000).count("word") == 1_000


def message(subject="Miete für Mai"):
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "Büro <office@site.test>", subject
    mail.set_content("See this in a browser.")
    mail.add_alternative("<p>It is 740 €.</p>", subtype="html", charset="cp1252")
    return mail


def test_mail_gives_its_headers_body_and_what_is_attached():
    mail = message()
    files = {"a.pdf": pdf([(72, 700, "Paid")]), "b.bin": bytes(9), "c.png": picture()}
    for name, data in {**files, "d.pdf": scan(2)}.items():
        mail.add_attachment(data, "application", "octet-stream", filename=name)
    mail.add_attachment(message("Earlier"))

    document = read_document(mail.as_bytes(), pictures=2)
    rest = read_document(mail.as_bytes(), from_page=document.next_page)

    assert document.parts[0].text == (
        "From: Büro <office@site.test>\nSubject: Miete für Mai\n"
        "Attached: a.pdf, b.bin, c.png, d.pdf, message.eml\n\nIt is 740 €."
    )
    assert "[attachment a.pdf, page 1]\nPaid" in document.text and "Earlier" in document.text
    assert len(document.problems) == 1 and "b.bin is not text" in document.problems[0]
    assert [each.place for each in document.pictures + rest.pictures] == [
        "attachment c.png",
        "attachment d.pdf, page 1",
        "attachment d.pdf, page 2",
    ]


def test_a_mailbox_is_read_message_by_message():
    start = b"From office@site.test Thu Feb  1 09:30:00 2024\n"
    plain = "Subject: Grüße\n\nFrom now on: 740\n>From me\n".encode()

    first, second = read_document(start + message().as_bytes() + start + plain, "a.mbox").parts

    assert first.place == "message 1" and first.text.endswith("It is 740 €.")
    assert second.text == "Subject: Grüße\n\nFrom now on: 740\nFrom me"


def test_a_table_within_a_cell_leaves_the_amounts_under_their_names():
    text = page(b"<table><tr><th>Item<th>Out<th>In<tr><td><table><td>Rent</table><td><td>740")

    assert text == "| Item | Out | In |\n| Rent |  | 740 |"


def test_one_damaged_message_does_not_cost_a_mailbox():
    start = b"From a@site.test Mon Jan  1 10:00:00 2024\nSubject: Rent\n\n"

    document = read_document(start + b"\0\x81\x8d\xff\x01\n" + start + b"740\n", "a.mbox")

    assert document.text.endswith("740") and document.problems[0].startswith("message 1: ")


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("a.txt", b""),
        ("a.csv", b""),
        ("a.html", b"<p>"),
        ("a.eml", b"Subject: Rent\n\n"),
        ("a.eml", b"Content-Disposition: attachment; filename=a.txt\n\n"),
    ],
)
def test_a_guessed_encoding_is_named(name, start):
    text = "这个月的房租已经交给房东了。"

    [note] = read_document(start + text.encode("gbk"), name).notes

    assert "read as gb18030" in note and not read_document(start + text.encode(), name).notes


def test_a_download_may_be_cut_within_a_character():
    assert page("Rent: 房租".encode()[:-1], "text/plain") == "Rent: 房"


def html_mail(source):
    return read_document(
        f"Content-Type: text/html; charset=utf-8\n\n{source}".encode(), "a.eml"
    ).text


@pytest.mark.parametrize(
    "hiding",
    [
        '<div style="DISPLAY : none !important"><p style="display:block">Unseen</p></div>',
        '<p style="font-size:0"><i style="font-size:2em">Unseen</i></p>',
        '<p style="opacity:0">Unseen</p><p style="visibility:hidden">Unseen</p>',
        '<p style="max-height:0;overflow:hidden">Unseen</p><p style="left:-9999px">Unseen</p>',
        '<font color="#fefefe">Unseen</font><p style="color:rgba(0,0,0,0)">Unseen</p>',
        '<div style="background:#123"><p style="color:#112233">Unseen</p></div>',
        "<style>@media print{p{top:0}} /* } */ div .a{display:none}</style><div><p class=a>Unseen",
    ],
)
def test_what_a_mail_hides_from_its_reader_is_left_out(hiding):
    text = html_mail(f"<title>Unseen</title><p>Se\U000e0041en</p>{hiding}")

    assert text == "Seen\n\n[Text that is hidden from the reader is left out.]"


def test_a_newsletters_layout_hides_nothing():
    source = """<style>.dark{background:#000} @media (max-width:400px){.wide{display:none}}
        a:-no-such{display:none}</style>
        <div style="font-size:0px"><p class=wide style="font-size:13px">one</p></div>
        <div class=dark><p style="color:white">two</p></div>
        <div style="background:url(a.png)"><p style="color:#fff">three</p></div>
        <table bgcolor=navy><tr><td><font color=white>four</font></table>"""

    assert html_mail(source).split() == ["one", "two", "three", "four"]


def test_an_enclosed_mail_may_be_encoded():
    head = b"Content-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\n"

    assert "inner" in read_document(head + b64encode(b"Subject: a\n\ninner"), "a.eml").text
