"""A body's role caps whom it speaks for."""

from vagus.domain.base import digest
from vagus.domain.orders import Order
from vagus.domain.tools import Role
from vagus.errors import VagusError

UNNAMED_GUEST = "guest"


def order_from(body: str, role: Role, message: str, order: Order) -> Order:
    """The order as the brain takes it. Its id comes from the message's, so a repeat is ignored."""
    if role == "tools":
        raise VagusError(
            f"{body} may only offer tools. To let it give orders: vagus pair {body} --role owner"
        )
    derived = f"{body}-{digest(message)[:10]}"
    if role == "owner" and not order.player:
        return order.but(id=order.id or derived, body=body)
    # A guest chooses no id, which could shadow an order that the owner gives later.
    return Order(
        id=derived,
        text=order.text,
        steps=order.steps,
        body=body,
        chat=order.chat,
        player=order.player or UNNAMED_GUEST,
    )
