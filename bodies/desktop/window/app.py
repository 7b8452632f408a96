"""Runs the window and the tray until the owner quits."""

import os
import signal
import sys
import threading
from collections.abc import Callable

from PySide6.QtCore import QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtGui import QPixmap
from PySide6.QtNetwork import QLocalServer, QLocalSocket
from PySide6.QtWidgets import QApplication, QSystemTrayIcon

from bodies.desktop.window.page import Window
from bodies.desktop.window.standing import Standing
from bodies.desktop.window.tray import Tray
from vagus import VagusError
from vagus.host import Client, TaskInfo
from vagus.sdk import ApprovalInfo, digest, one_line

LOOK_SECONDS = 2
TICK_MILLISECONDS = 250


def run(client: Client, sign_in_link: Callable[[], str]) -> None:
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        # Chromium's sandbox does not start as root.
        os.environ["QTWEBENGINE_DISABLE_SANDBOX"] = "1"
    qInstallMessageHandler(_on_message)
    app = QApplication(["Vagus"])
    folder = client.settings.cache / "windows" / digest(str(client.settings.home), client.url)
    if not (second_starts := _claim(f"vagus-{folder.name}")):
        return
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    window, watch = Window(sign_in_link, folder), _Watch(client)
    app.setWindowIcon(mark := _mark(client))
    tray = Tray(mark, window.show, watch.answer)
    second_starts.newConnection.connect(window.show)
    shown = Standing()

    def tick() -> None:
        nonlocal shown
        # With no tray, a closed window could not be opened again.
        app.setQuitOnLastWindowClosed(not QSystemTrayIcon.isSystemTrayAvailable())
        if watch.standing != shown:
            shown = watch.standing
            tray.show(shown)
        while watch.refusals:
            tray.tell("Vagus", watch.refusals.pop())

    # Python's signal handlers run only when Python does, which this also sees to.
    timer = QTimer(interval=TICK_MILLISECONDS)
    timer.timeout.connect(tick)
    timer.start()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: app.exit(0))
    window.show()
    app.exec()
    window.close()
    second_starts.close()


class _Watch:
    """Talks to the brain in threads, so that a slow one cannot freeze the window."""

    def __init__(self, client: Client) -> None:
        self.standing = Standing()
        self.refusals: list[str] = []
        self._client = client
        self._look_now = threading.Event()
        threading.Thread(target=self._keep_looking, daemon=True).start()

    def answer(self, approval: ApprovalInfo, answer: str) -> None:
        def send() -> None:
            try:
                self._client.send("approvals", approval.id, body={"answer": answer})
            except VagusError as error:
                self.refusals.append(str(error))
            self._look_now.set()

        threading.Thread(target=send).start()

    def _keep_looking(self) -> None:
        while True:
            self._look_now.clear()
            try:
                tasks = self._client.get(list[TaskInfo], "tasks", ended=0)
                self.standing = Standing.of(
                    tasks, self._client.get(list[ApprovalInfo], "approvals")
                )
            except VagusError:
                self.standing = Standing(online=False)
            self._look_now.wait(LOOK_SECONDS)


def _mark(client: Client) -> QPixmap:
    """The web app's own icon."""
    mark = QPixmap()
    try:
        mark.loadFromData(client.web_app_file("icons/192.png"))
    except OSError as error:
        raise VagusError(f"{client.url} serves no web app ({error}). Try `vagus doctor`.") from None
    return mark


def _claim(name: str) -> QLocalServer | None:
    """None if this brain has a window already, which the attempt brings to the front."""
    earlier = QLocalSocket()
    earlier.connectToServer(name)
    if earlier.waitForConnected(1_000):
        return None
    QLocalServer.removeServer(name)
    server = QLocalServer()
    server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
    server.listen(name)
    return server


def _on_message(kind: QtMsgType, _: object, text: str) -> None:
    """Qt would abort, leaving a core dump."""
    if kind == QtMsgType.QtFatalMsg:
        fix = "Check the display, and the libraries that docs/desktop.md lists."
        print(
            f"Error: No window could be opened ({one_line(text.split('. ')[0])}). {fix}",
            file=sys.stderr,
        )
        os._exit(1)
