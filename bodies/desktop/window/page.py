"""The window, which shows the brain's own pages and no others."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode

from PySide6.QtCore import QByteArray, QSettings, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWebEngineCore import (
    QWebEngineDownloadRequest,
    QWebEngineNavigationRequest,
    QWebEnginePermission,
    QWebEngineProfile,
    QWebEngineProfileBuilder,
    QWebEngineSettings,
)
from PySide6.QtWebEngineWidgets import QWebEngineView
from PySide6.QtWidgets import QApplication, QFileDialog

from vagus import VagusError

GRANTED = (
    QWebEnginePermission.PermissionType.MediaAudioCapture,
    QWebEnginePermission.PermissionType.ClipboardReadWrite,
)


class Window:
    def __init__(self, sign_in_link: Callable[[], str], folder: Path) -> None:
        self._sign_in_link = sign_in_link
        self._home = QUrl(sign_in_link())
        self._memory = QSettings(str(folder / "window.ini"), QSettings.Format.IniFormat)
        builder = QWebEngineProfileBuilder()
        builder.setPersistentStoragePath(str(folder / "storage"))
        builder.setHttpCacheType(QWebEngineProfile.HttpCacheType.MemoryHttpCache)
        # Each start signs in afresh, so the session need not lie on disk.
        builder.setPersistentCookiesPolicy(
            QWebEngineProfile.PersistentCookiesPolicy.NoPersistentCookies
        )
        self._profile = builder.createProfile("vagus", QApplication.instance())
        self._profile.downloadRequested.connect(self._save)
        self._view = view = QWebEngineView(self._profile)
        settings = QWebEngineSettings.WebAttribute
        view.settings().setAttribute(settings.JavascriptCanAccessClipboard, True)
        view.settings().setAttribute(settings.PlaybackRequiresUserGesture, False)
        view.page().navigationRequested.connect(self._stay_home)
        view.page().newWindowRequested.connect(lambda asked: self._open(asked.requestedUrl()))
        view.page().permissionRequested.connect(self._decide)
        view.setWindowTitle("Vagus")
        last = self._memory.value("geometry")
        if not (isinstance(last, QByteArray) and view.restoreGeometry(last)):
            view.resize(view.screen().availableSize() * 0.85)
        view.load(self._home)

    def show(self) -> None:
        if self._view.isMinimized():
            self._view.showNormal()
        self._view.show()
        self._view.raise_()
        self._view.activateWindow()

    def close(self) -> None:
        self._memory.setValue("geometry", self._view.saveGeometry())
        self._memory.sync()
        # The page has to go before its profile.
        del self._view

    def _is_home(self, url: QUrl) -> bool:
        home = self._home
        return bool(url.scheme() == home.scheme() and url.authority() == home.authority())

    def _stay_home(self, asked: QWebEngineNavigationRequest) -> None:
        if not self._is_home(asked.url()):
            asked.reject()
            _in_browser(asked.url())

    def _open(self, url: QUrl) -> None:
        """The browser has no session of this window's, and Temporal's Web UI needs one."""
        if self._is_home(url) and url.path().startswith("/temporal"):
            with suppress(VagusError):
                path, url = url.path(), QUrl(self._sign_in_link())
                url.setQuery(urlencode({"next": path}))
        _in_browser(url)

    def _decide(self, asked: QWebEnginePermission) -> None:
        if self._is_home(asked.origin()) and asked.permissionType() in GRANTED:
            asked.grant()
        else:
            asked.deny()

    def _save(self, download: QWebEngineDownloadRequest) -> None:
        suggested = Path(download.downloadDirectory(), download.downloadFileName())
        if chosen := QFileDialog.getSaveFileName(self._view, dir=str(suggested))[0]:
            download.setDownloadDirectory(str(Path(chosen).parent))
            download.setDownloadFileName(Path(chosen).name)
            download.accept()


def _in_browser(url: QUrl) -> None:
    if url.scheme() in ("http", "https", "mailto"):
        QDesktopServices.openUrl(url)
