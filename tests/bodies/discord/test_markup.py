import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bodies.discord.markup import from_markdown, verbatim

Z = "\u200b"
ID = "100000000000000002"


@pytest.mark.parametrize(
    ("markdown", "sent"),
    [
        ("__Bold__, _slanted_ and ~~struck~~", "**Bold**, *slanted* and ~~struck~~"),
        ("my_file_name, 2 * 3 || 4, <b>", r"my\_file\_name, 2 \* 3 \|\| 4, \<b>"),
        ("# One\n#### Four **bold**\n## C#", f"# One\n\n**Four bold**\n\n## C#{Z}"),
        ("above\n\n***\nbelow", "above\n\n────────────\n\nbelow"),
        ("a\n-# small\nfe80:a:b", "a\n\\-# small\nfe80\\:a:b"),
        ("* a\n    + b\n\n3) c\n4) d", "- a\n  - b\n\n3. c\n4. d"),
        ("1. A\n   ```sh\n   ls\n    -l\n   ```\n2. B", "1. A\n```sh\nls\n -l\n```\n2. B"),
        ("> a\n>> b", "> a\n> \n> b"),
        ("````\n```\n@here\n````", f"```\n``{Z}`\n@here\n```"),
        ("```py\nstill stream", "```py\nstill stream\n```"),
        ("`` `a` `` and `b_c`", "`` `a` `` and `b_c`"),
        ("**`**` @here**", f"**\\*\\* @{Z}here**"),
        ("See https://a.org/x_y_(z)?q=1.", "See <https://a.org/x_y_(z)?q=1>."),
        ("见https://a.org/x，好", "见<https://a.org/x>，好"),
        ("[the docs](https://a.org/(1))", "[the docs](<https://a.org/%281%29>)"),
        ("[bank.org](https://b.org)", "bank.org (<https://b.org>)"),
        ("![A chart](https://a.org/c.png) ![](https://a.org/d.png)",
         "[A chart](<https://a.org/c.png>) <https://a.org/d.png>"),
        ("[notes](/tmp/a_b.md) <me@a.org>", r"notes (/tmp/a\_b.md) me@a.org"),
        ("| 名 | n |\n|-|-|\n| **a** | 10 |\n| | 2 |", "```\n名  n\n--  --\na   10\n    2\n```"),
        ("| Site | Note |\n|-|-|\n| [A](https://a.org) | good |",
         "- **Site**: [A](<https://a.org>)\n  **Note**: good"),
        (f"@everyone &#64;here <@&{ID}> <#1>", f"@{Z}everyone @{Z}here \\<@{Z}&{ID}> \\<#1>"),
        ("@every[one]()", f"@{Z}everyone"),
        ("See\n\n[1]: https://a.org", "See\n\n\\[1]: <https://a.org>"),
        ("2*3*4 in __init__.py", r"2\*3\*4 in \_\_init\_\_.py"),
        ("**注意：**这是", "**注意：**这是"),
        ("| a |\n|-|\n| `ls | wc` |", "```\n| a |\n|-|\n| `ls | wc` |\n```"),
        pytest.param("*" * 900 + "a" + "*" * 900, r"\*" * 900 + "a" + r"\*" * 900, id="deep"),
    ],
)  # fmt: skip
def test_markdown_becomes_discords(markdown, sent):
    assert from_markdown(markdown) == sent


PIECES = [*"\\*_~|`[]()<>@#-:/. \n1a", "```", "@everyone", "@here", f"<@{ID}>", "https://a.org/"]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_literal_text_is_all_there_and_has_no_markup_left(text):
    sent = verbatim(text)
    assert sent.strip() and not sent[0].isspace()
    assert re.sub(r"\\([^\w\s]|_)", r"\1", sent).replace(Z, "") == text
    unescaped = re.sub(r"\\.", "x", sent)
    assert not re.search(r"(?m)[*_~|`\[<]|://|@everyone|@here|^ *([#>-]|\d+\. )", unescaped)
