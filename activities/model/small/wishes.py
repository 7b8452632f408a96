"""Whether a message may set or end a standing instruction, so that the tool is worth its tokens."""

import re

_SETS = re.compile(
    r"\b(from (now|today|here) on|going forward|in (the )?future|henceforth|always|never|by default"
    r"|every time|instructions?)\b|以后|今后|往后|从现在|从今|总是|一律|永远|始终|每次|默认|指令",
    re.IGNORECASE,
)
_ENDS = re.compile(
    r"\b(stop|no longer|any ?more|no more|no need|go back|instead|drop|remove|forget)\b"
    r"|不要|不用|不再|别再|停止|取消|改成|恢复",
    re.IGNORECASE,
)


def may_instruct(words: str, has_instructions: bool) -> bool:
    return bool(_SETS.search(words) or (has_instructions and _ENDS.search(words)))
