import pytest

from vagus.core.files import FileChange
from vagus.core.receipts import Receipt, receipt_text
from vagus.tasks.effects import Effect
from vagus.undo.lines import lines_of


def effect(deed):
    kind, *paths = deed.split(" ")
    kinds = ["removed", "arrived"] if kind == "moved" else [kind]
    changes = tuple(
        FileChange(kind=kind, path=f"/top/{path.rstrip('/')}", folder=path.endswith("/"))
        for kind, path in zip(kinds, paths, strict=True)
    )
    return Effect(call="c", task="t", body="b", summary="s", undoable=True, changes=changes)


@pytest.mark.parametrize(
    "deeds, expected",
    [
        (["made a", "changed a", "moved a b"], ["made b"]),
        (["made a", "removed a"], []),
        (["made B", "made a10", "made a9"], ["made a9", "made a10", "made B"]),
        (["removed a", "made a"], ["changed a"]),
        (["moved a b", "moved b a"], []),
        (["changed a", "moved a b"], ["changed b", "moved a → b"]),
        (["moved a b", "removed b"], ["deleted a"]),
        (["removed b", "moved a b"], ["moved a → b", "deleted b"]),
        (["changed d/a", "moved d/ e/"], ["changed e/a", "moved d/ → e/"]),
        (["moved a d/a", "made d/b", "removed d/"], ["deleted a", "deleted d/"]),
    ],
)
def test_a_receipt_gives_the_net_result(deeds, expected):
    lines = lines_of(map(effect, deeds), "/top")
    assert [f"{line.verb} {line.what}" for line in lines] == expected


def test_a_name_cannot_pass_for_another_line_and_a_long_list_is_cut():
    deeds = ["removed a\nMade", *(f"made {number}" for number in range(30))]
    receipt = Receipt(id="t", kind="task", lines=lines_of(map(effect, deeds), "/top"))
    text = receipt_text(receipt, "terminal")
    assert "  Deleted  a\\nMade" in text and "… and 20 more" in text and "vagus receipt t" in text
    assert "  Made     29" in receipt_text(receipt, "terminal", whole=True)
