"""The Android body, put together. Its `shell_` tools come and go with adb."""

import asyncio
import logging
import os
from typing import Any, NoReturn

from bodies.android import adb, files, handset, termux
from bodies.android.shell import Shell
from vagus import Body, VagusError
from vagus.sdk import until_one_fails

LOOK_SECONDS = 3.0
TERMUX_API = "in Termux, run `pkg install termux-api` and add the Termux:API app"

log = logging.getLogger(__name__)


class Phone(Body):
    def __init__(self, name: str, serial: str | None = None, **joining: Any) -> None:
        super().__init__(name, **joining)
        self._adb = adb.Adb(serial)
        self._shell = Shell(self._adb)
        self._standing = ""
        if termux.is_installed():
            handset.add_tools(self)
            files.add_tools(self)
        elif not adb.is_installed():
            raise VagusError(
                f"No phone can be reached from here. Either install adb ({adb.INSTALL}), "
                f"or, {TERMUX_API}."
            )
        elif "TERMUX_VERSION" in os.environ:
            log.warning("For the camera, files and location: %s.", TERMUX_API)

    async def serve(self) -> None:
        await self._look()
        await until_one_fails(self._keep_looking(), super().serve())

    async def adb_status(self) -> str:
        """Say why the phone's screen and apps cannot be used now, and how to fix that."""
        return self._standing

    async def _keep_looking(self) -> NoReturn:
        while True:
            await asyncio.sleep(LOOK_SECONDS)
            await self._look()

    async def _look(self) -> None:
        await self._adb.look()
        standing = self._adb.trouble or f"adb is connected to {self._adb.serial}."
        if standing == self._standing:
            return
        self._standing = standing
        log.info("%s", standing)
        status = {self.adb_status: {"effect": "read"}}
        shell = self._shell.tools
        offered, withdrawn = (shell, status) if self._adb.serial else (status, shell)
        for tool in withdrawn:
            self.remove_tool(tool.__name__)
        for tool, options in offered.items():
            self.tool(tool, **options)
