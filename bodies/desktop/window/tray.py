"""The tray icon: what Vagus is doing, and the approvals that it waits for."""

import html
import sys
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QLocale, QPointF, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPen, QPixmap
from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QDialogButtonBox,
    QLabel,
    QMenu,
    QPlainTextEdit,
    QSystemTrayIcon,
    QVBoxLayout,
)

from bodies.desktop.window.standing import WORDS, Mood, Standing, heading, particulars
from vagus.sdk import ApprovalInfo

LISTED = 8
DOTS: dict[Mood, str] = {"working": "#22c55e", "asking": "#f59e0b"}
SIDE = 64
HINT = QPainter.RenderHint

OnAnswer = Callable[[ApprovalInfo, str], None]


def say(key: str, *values: object) -> str:
    return WORDS[key][QLocale.system().language() == QLocale.Language.Chinese].format(*values)


def _icon(mark: QPixmap, mood: Mood) -> QIcon:
    picture = QPixmap(SIDE, SIDE)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        painter.setRenderHints(HINT.Antialiasing | HINT.SmoothPixmapTransform)
        painter.setOpacity(0.35 if mood == "offline" else 1)
        painter.drawPixmap(picture.rect(), mark)
        if mood in DOTS:
            painter.setPen(QPen(QColor("white"), 3))
            painter.setBrush(QColor(DOTS[mood]))
            painter.drawEllipse(QPointF(SIDE - 15, 15), 13, 13)
    return QIcon(picture)


class Tray:
    def __init__(self, mark: QPixmap, on_open: Callable[[], None], on_answer: OnAnswer) -> None:
        self._mark, self._on_open, self._on_answer = mark, on_open, on_answer
        self._known: set[str] = set()
        self._questions: dict[str, QDialog] = {}
        self._menu = QMenu()
        self._icon = QSystemTrayIcon()
        self._icon.setContextMenu(self._menu)
        self._icon.activated.connect(self._clicked)
        self._icon.messageClicked.connect(on_open)
        self.show(Standing())
        self._icon.show()

    def show(self, standing: Standing) -> None:
        status = say(standing.mood, standing.number)
        self._icon.setIcon(_icon(self._mark, standing.mood))
        self._icon.setToolTip(f"Vagus: {status}")
        self._fill_menu(status, standing)
        if standing.online:
            waiting = {approval.id: approval for approval in standing.approvals}
            for new in sorted(waiting.keys() - self._known)[:1]:
                self.tell(say("may"), heading(waiting[new]))
            for answered in self._questions.keys() - waiting.keys():
                self._questions.pop(answered).close()
            self._known = set(waiting)

    def tell(self, title: str, text: str) -> None:
        # Linux's notification servers read markup.
        self._icon.showMessage(title, text.replace("<", "‹"), QIcon(self._mark))

    def _fill_menu(self, status: str, standing: Standing) -> None:
        menu = self._menu
        menu.clear()
        menu.addAction(status).setEnabled(False)
        for goal, _ in standing.tasks[:LISTED]:
            menu.addAction(_unmarked(goal), self._on_open)
        menu.addSeparator()
        for approval in standing.approvals[:LISTED]:
            label = _unmarked(say("approve", heading(approval)))
            menu.addAction(f"{label}…", partial(self._ask, approval))
        menu.addSeparator()
        menu.addAction(say("open"), self._on_open)
        menu.addAction(say("quit"), lambda: QApplication.exit(0))

    def _clicked(self, how: QSystemTrayIcon.ActivationReason) -> None:
        # On macOS a click opens the menu.
        if how == QSystemTrayIcon.ActivationReason.EventPattern and sys.platform != "darwin":
            self._on_open()

    def _ask(self, approval: ApprovalInfo) -> None:
        """In a dialog, since a menu has no room for the whole of a command."""
        if approval.id not in self._questions:
            self._questions[approval.id] = _question(approval, self._on_answer)
        self._questions[approval.id].show()
        self._questions[approval.id].activateWindow()


def _question(approval: ApprovalInfo, on_answer: OnAnswer) -> QDialog:
    dialog = QDialog()
    dialog.setWindowTitle(say("may"))
    dialog.resize(520, 280)
    why = QLabel(f"<h3>{html.escape(heading(approval))}</h3>{html.escape(approval.reason)}")
    why.setWordWrap(True)
    call = QPlainTextEdit(particulars(approval))
    call.setReadOnly(True)
    buttons = QDialogButtonBox()
    buttons.clicked.connect(dialog.hide)
    for answer in ("allow", "deny"):
        button = buttons.addButton(say(answer), QDialogButtonBox.ButtonRole.ActionRole)
        button.clicked.connect(lambda _=False, answer=answer: on_answer(approval, answer))
    later = buttons.addButton(say("later"), QDialogButtonBox.ButtonRole.RejectRole)
    layout = QVBoxLayout(dialog)
    for widget in (why, call, buttons):
        layout.addWidget(widget)
    # An Enter that was meant for another window allows nothing.
    later.setDefault(True)
    return dialog


def _unmarked(text: str) -> str:
    return text.replace("&", "&&")
