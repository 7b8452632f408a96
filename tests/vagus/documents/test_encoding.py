import codecs
import random

import pytest

from vagus import VagusError
from vagus.documents import NotTextError, decode

LEDGER = "01/02/2024;Card payment {};-4,20\r\n" + "02/02/2024;Transfer to savings;-100,00\r\n" * 30


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("utf-16", "Herr Müller zahlt 740 €.\r\n"),
        ("utf-32", "Müller"),
        ("utf-16-le", "a,b\n1,2\n"),
        ("utf-16-be", "Herr Müller zahlt 740 €.\r\n"),
        ("utf-8-sig", "Müller"),
        ("cp1252", "Mieter;Betrag\r\nMüller;740,50 €\r\n"),
        ("cp1252", "Date,Description,Amount\r\n" + "01/02/2024,Council tax,£3.50\r\n" * 20),
        ("cp1252", "It’s “fine” – really."),
        ("cp1250", "Opis;Kwota\nOpłata za kartę;5\nPrzelew przychodzący;100\n"),
        ("cp1251", "Дата;Назначение;Сумма\r\n01.02.2024;Аренда;740\r\n"),
        ("gbk", "房租,740\n"),
        ("gbk", "日期,摘要,金额\r\n" + "2024-02-01,超市购物,-4.20\r\n" * 30),
        ("big5", "姓名,金額\n張三,100\n"),
        ("shift_jis", "name,city\nKen,東京\n"),
        ("euc-kr", "이름,금액\n월세,100\n"),
        ("utf-8", "\x1b[31mred\x1b[0m +ADw- ~{ab~} Ã© \ufffd"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_text_is_read_and_saved_again_as_it_was(encoding, text):
    decoded = decode(text.encode(encoding))

    assert decoded.text == text
    assert decoded.encode(text + "more") == (text + "more").encode(encoding)


def test_valid_utf8_is_never_misread():
    chance = random.Random(1)
    for _ in range(500):
        text = "".join(chr(chance.randrange(1, chance.choice([128, 0x800, 0xD800]))) for _ in "abc")
        assert decode(text.encode()).text == text


def test_a_guessed_encoding_is_named():
    assert decode("房租,740\n".encode("gbk")).guess == "read as gb18030"
    assert decode(b"plain").guess == decode("Müller".encode("utf-16")).guess == ""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gbk"])
def test_a_files_start_may_end_within_a_character(encoding):
    start = "这个月的房租已经交了".encode(encoding)[:-1]

    assert decode(start, partial=True).text == "这个月的房租已经交"


def test_one_null_byte_does_not_make_a_text_binary():
    assert decode(LEDGER.format("\0").encode()).text == LEDGER.format("\0")


def test_a_character_that_the_encoding_lacks_is_named():
    with pytest.raises(VagusError, match="rent is saved as cp1252, which has no '房'"):
        decode("It’s “fine”.".encode("cp1252")).encode("房", "rent")


def test_what_is_not_text_is_refused():
    noise = random.Random(1).randbytes(3_000)
    for data in (noise, noise.replace(b"\0", b""), bytes(100), codecs.BOM_UTF16 + bytes(8)):
        with pytest.raises(NotTextError, match="blob is not text"):
            decode(data, "blob")
