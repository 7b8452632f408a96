"""The system calls that a sandbox refuses, as the classic BPF program that bubblewrap loads.

A read-only mount does not keep a program from connecting to a Unix socket on it, and sockets may be
anywhere. So none can be made, but for a connected pair."""

import errno
import socket
import struct
from typing import NamedTuple


class Numbers(NamedTuple):
    architecture: int
    socket: int
    socketpair: int
    keyring: tuple[int, ...]


NUMBERS = {
    "x86_64": Numbers(0xC000003E, 41, 53, (248, 249, 250)),
    "aarch64": Numbers(0xC00000B7, 198, 199, (217, 218, 219)),
}
# It can open sockets without the call.
IO_URING_SETUP = 425
X32_CALLS = 0x4000_0000
AF_NETLINK = 16

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_CALL, _ARCHITECTURE, _FIRST_ARGUMENT, _SECOND_ARGUMENT = 0, 4, 16, 24
_ALLOW, _ERROR = 0x7FFF_0000, 0x0005_0000


def program(machine: str) -> bytes:
    numbers = NUMBERS[machine]
    families = (socket.AF_INET, socket.AF_INET6, AF_NETLINK)
    # Each is a label, or an operation with its value and the label to go to if it holds.
    lines: list[str | tuple[int, int, str]] = [
        (_LOAD, _ARCHITECTURE, ""),
        (_IF_EQUAL, numbers.architecture, "native"),
        (_RETURN, _ERROR | errno.ENOSYS, ""),
        "native",
        (_LOAD, _CALL, ""),
        (_IF_AT_LEAST, X32_CALLS, "refuse"),
        *((_IF_EQUAL, call, "refuse") for call in (*numbers.keyring, IO_URING_SETUP)),
        (_IF_EQUAL, numbers.socket, "socket"),
        (_IF_EQUAL, numbers.socketpair, "pair"),
        (_RETURN, _ALLOW, ""),
        "socket",
        (_LOAD, _FIRST_ARGUMENT, ""),
        *((_IF_EQUAL, family, "allow") for family in families),
        (_RETURN, _ERROR | errno.EPERM, ""),
        "pair",
        # One of datagrams could send to any address.
        (_LOAD, _SECOND_ARGUMENT, ""),
        (_AND, 0xF, ""),
        *((_IF_EQUAL, kind, "allow") for kind in (socket.SOCK_STREAM, socket.SOCK_SEQPACKET)),
        "refuse",
        (_RETURN, _ERROR | errno.EPERM, ""),
        "allow",
        (_RETURN, _ALLOW, ""),
    ]
    places: dict[str, int] = {}
    operations: list[tuple[int, int, str]] = []
    for line in lines:
        if isinstance(line, str):
            places[line] = len(operations)
        else:
            operations.append(line)
    return b"".join(
        struct.pack("=HBBI", code, places[label] - at - 1 if label else 0, 0, value)
        for at, (code, value, label) in enumerate(operations)
    )
