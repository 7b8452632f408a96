"""The Chinese ways to say a time that dateparser does not know, put as it does know them."""

import re

_DIGITS = "零一二三四五六七八九"
_NUMBER = re.compile(
    r"(?:([一二三四五六七八九])?(十)|零)?([一二三四五六七八九])?(?=[点分刻月日号天个小秒周])"
)
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun", "sun")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_REWRITES = (
    (r"(\d+)[点时]钟?半", r" \1:30 "),
    (r"(\d+)[点时]1刻", r" \1:15 "),
    (r"(\d+)[点时](\d)(?!\d)分?", r" \1:0\2 "),
    (r"(\d+)[点时](\d\d)分?", r" \1:\2 "),
    (r"(\d+)[点时][钟整]?", r" \1:00 "),
    (r"([今明])(?=[早晚])", r"\1天"),
    (r"早[上晨]?|上午|凌晨", " morning "),
    (r"中午", " midday "),
    (r"下午", " afternoon "),
    (r"傍晚", " evening "),
    (r"晚上?|夜里", " night "),
    (r"(?<=\d)号", "日"),
    (r"(\d{4})年(\d\d?)月(\d\d?)日?", r"\1-\2-\3"),
    *((rf"(?<!\d)0?{n}月(\d+)日?", rf" {name} \1 ") for n, name in enumerate(_MONTHS, 1)),
)


def translated(words: str) -> str:
    words = re.sub(r"(下)?[个这本]*(?:周|星期|礼拜)([一二三四五六日天])", _weekday, words)
    words = _NUMBER.sub(_in_digits, words.replace("两", "二"))
    for pattern, plain in _REWRITES:
        words = re.sub(pattern, plain, words)
    return words


def _weekday(found: re.Match[str]) -> str:
    day = _WEEKDAYS["一二三四五六日天".index(found[2])]
    return f" next week {day} " if found[1] else f" {day} "


def _in_digits(found: re.Match[str]) -> str:
    if not found[0]:
        return ""
    tens = _DIGITS.index(found[1] or "一") if found[2] else 0
    return str(10 * tens + _DIGITS.index(found[3] or "零"))
