"""What of a reply in Markdown is read aloud."""

from markdown_it import MarkdownIt

from vagus.core.artifacts import ARTIFACT_ID

_BREAKS = ("softbreak", "hardbreak")


def readable(markdown: str) -> str:
    """Its words, a block to a line, without marks, blocks of code, pictures or artifact ids."""
    blocks = MarkdownIt(options_update={"html": False}).enable(["table", "strikethrough"])
    lines = (
        "".join(
            " " if piece.type in _BREAKS else piece.content
            for piece in block.children or ()
            if piece.type != "image"
        )
        for block in blocks.parse(markdown)
    )
    return "\n".join(filter(None, (" ".join(ARTIFACT_ID.sub("", line).split()) for line in lines)))
