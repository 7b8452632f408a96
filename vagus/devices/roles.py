"""A body's role caps whom it speaks for."""

from vagus.core.base import digest
from vagus.core.orders import OWN_VOICE, Order
from vagus.core.tools import Role
from vagus.errors import VagusError

UNNAMED_GUEST = "guest"


def speaker(body: str, role: Role, player: str | None) -> str | None:
    """The guest who speaks, or None for the owner."""
    if role == "tools":
        raise VagusError(
            f"{body} may only offer tools. To let it give orders: vagus pair {body} --role owner"
        )
    if player == OWN_VOICE:
        raise VagusError(f"The name {OWN_VOICE} is reserved. Use another.")
    return player or (None if role == "owner" else UNNAMED_GUEST)


def order_from(body: str, role: Role, message: str, order: Order) -> Order:
    """The order as the brain takes it. Its id comes from the message's, so a repeat is ignored."""
    player = speaker(body, role, order.player)
    derived = f"{body}-{digest(message)[:10]}"
    if player is None:
        return order.but(id=order.id or derived, body=body, origin=None)
    # A guest chooses no id, which could shadow an order that the owner gives later.
    return Order(
        id=derived,
        text=order.text,
        steps=order.steps,
        body=body,
        chat=order.chat,
        player=player,
    )
