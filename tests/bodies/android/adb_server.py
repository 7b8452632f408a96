"""The adb server's side of its protocol, in front of a fake phone, for the real adb client."""

import asyncio
import contextlib
import struct

VERSION = 41
STDOUT, STDERR, EXIT = 1, 2, 3


def _counted(data):
    return b"%04x%s" % (len(data), data)


@contextlib.asynccontextmanager
async def adb_server(phone):
    """Gives ADB_SERVER_SOCKET. By a numeric address, the client never starts a server itself."""

    async def answer(request, writer):
        """Whether another request follows, for the phone."""
        devices = (phone.state / "devices").read_text()
        service, _, line = request.partition(":")
        if request == "host:version":
            writer.write(b"OKAY" + _counted(b"%04x" % VERSION))
        elif request == "host:devices":
            writer.write(b"OKAY" + _counted(devices.encode()))
        elif service.startswith("host"):
            serial = line.removesuffix(":features").removeprefix("tport:serial:")
            if f"{serial}\tdevice" not in devices:
                writer.write(b"FAIL" + _counted(f"device '{serial}' not found".encode()))
            elif line.endswith(":features"):
                writer.write(b"OKAY" + _counted(b"shell_v2,cmd"))
            else:
                writer.write(b"OKAY" + struct.pack("<Q", 1))
                return True
        else:
            pipe, is_raw = asyncio.subprocess.PIPE, service == "exec"
            shell = await asyncio.create_subprocess_exec(
                phone.state / "shell",
                line,
                stdout=pipe,
                stderr=asyncio.subprocess.STDOUT if is_raw else pipe,
            )
            output, errors = await shell.communicate()
            writer.write(b"OKAY" + (output if is_raw else b""))
            packets = {STDOUT: output, STDERR: errors, EXIT: bytes([shell.returncode])}
            for kind, data in {} if is_raw else packets.items():
                writer.write(struct.pack("<BI", kind, len(data)) + data)
        return False

    async def serve(reader, writer):
        with contextlib.closing(writer), contextlib.suppress(asyncio.IncompleteReadError):
            while True:
                request = await reader.readexactly(int(await reader.readexactly(4), 16))
                if not await answer(request.decode(), writer):
                    break
            await writer.drain()

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        yield f"tcp:127.0.0.1:{server.sockets[0].getsockname()[1]}"
