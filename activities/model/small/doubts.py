"""Mistakes of a small model's that its own check passes, and that code can see."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from vagus.core.base import strings_in
from vagus.core.files import FileChange, is_named, left_by
from vagus.core.transcript import MadeCall
from vagus.tasks.claims import files_in, ordered_in

_MAKES_MORE = re.compile(r"(?i)\b(?:back\w*|each|every|split|folders?|cop(?:y|ies))\b")
# As in "count the PDFs in the invoices folder and write", which does not say to write there.
_SOURCE = re.compile(
    r"(?i)\b\w+s (?:in|under) (?:the |my )?\w+ (?:folder )?"
    r"(?=and (?:write|save|put)\b)"
)
_POINTS_BACK = re.compile(
    r"(?i)\b(?:there|same|next to|beside|alongside|inside|in it|that (?:folder|directory))\b"
)


def unread(order: str, calls: Sequence[MadeCall]) -> list[str]:
    """The files that an order says to write from or to update, and that no call has touched."""
    if not (writes := ordered_in(order).writes):
        return []
    calls = [made for made in calls if "__" in made.call.tool and not made.call.problem]
    given = [text.casefold() for made in calls for text in strings_in(made.call.arguments)]
    # A search or a pattern reaches a file without naming it, but the result then does.
    shown = " ".join(m.answer.text for m in calls if m.answer and m.answer.status == "done")

    def is_unread(name: str) -> bool:
        last = name.rpartition("/")[2].casefold()
        if last in shown.casefold():
            return False
        if name in writes:
            # What is to be updated would otherwise be replaced. It may also prove not to exist.
            return is_to_update(name, order) and not any(
                m.answer and m.answer.status == "failed" for m in calls
            )
        return not any(text.endswith(last) for text in given)

    return list(filter(is_unread, files_in(order)))


def is_to_update(name: str, order: str) -> bool:
    return bool(re.search(rf"(?i)\b(?:update|edit)\W+(?:\w+[ /]){{0,3}}{re.escape(name)}", order))


def strays(order: str, folder: str | None, changes: Sequence[FileChange]) -> list[str]:
    """Files that were made or moved, besides the ones that the order names."""
    named, points_back = files_in(order), _POINTS_BACK.search(order)
    order = order if points_back else _SOURCE.sub("", order)
    if not folder or not named or _MAKES_MORE.search(order):
        return []
    here = PurePosixPath(folder.replace("\\", "/")).name
    left = left_by(changes)
    new = [path for path, kind in left.items() if kind != "changed"]
    ours = [path for path in new if any(is_named(path, name) for name in named)]

    def is_well_placed(path: str) -> bool:
        *_, above, name = ["", *path.replace("\\", "/").split("/")]
        # Not as the folder of another file, as in "add up trips/may.csv".
        mention = rf"(?i)\b{re.escape(above)}\b(?:[/\\]{re.escape(name)}|(?![./\\]\w))"
        if (points_back or left[path] == "arrived") and above.casefold() in order.casefold():
            return True
        return above == here or bool(re.search(mention, order))

    return [path for path in new if ours and not (path in ours and is_well_placed(path))]
