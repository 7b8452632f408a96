"""The rule on private addresses, for a body that goes where a model or a page says."""

import asyncio
import socket
from collections.abc import Callable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from vagus.errors import VagusError

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Python before 3.11.10 takes most of this block for public.
_PROTOCOL_ASSIGNMENTS = ip_network("192.0.0.0/24")


def is_public(written: str) -> bool:
    address = ip_address(written)
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        if inner := address.ipv4_mapped or address.sixtofour or translated:
            return is_public(str(inner))
        return address in _GLOBAL_UNICAST and address.is_global
    return address.is_global and not address.is_multicast and address not in _PROTOCOL_ASSIGNMENTS


async def checked_addresses(host: str, allowed: Callable[[str], bool]) -> list[str]:
    """Connect to one of these very addresses: looked up again, the name could lead elsewhere."""
    try:
        answers = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (socket.gaierror, UnicodeError):
        raise VagusError(f"{host} was not found. Check the name and the network.") from None
    addresses = list(dict.fromkeys(str(answer[4][0]) for answer in answers))
    if not all(map(allowed, addresses)):
        raise VagusError(
            f"{host} is a private address, which is not fetched. "
            "The owner can allow that with VAGUS_ALLOW_PRIVATE_FETCH=1."
        )
    return addresses
