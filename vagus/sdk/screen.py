"""The check of every tool that shows a model what is on a screen."""

from vagus.sdk.context import CallContext, NeedsApproval

_GRANT = "screen"


def to_see_the_screen(call: CallContext) -> NeedsApproval | None:
    if _GRANT in call.granted:
        return None
    return NeedsApproval(
        "It shows the model whatever is on the screen, and allowing it lets the model look again "
        "for the rest of this job.",
        like="looking at the screen",
        grants=(_GRANT,),
    )
