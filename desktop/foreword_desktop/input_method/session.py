"""The objects that exist only while the input method is enabled."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu, QSystemTrayIcon

from foreword.engine.candidate_list import PHRASE_SLOT
from foreword.input_method.backend import USES_LOOKUP_TABLE, run_relay
from foreword.input_method.supervisor import RelaySupervisor
from foreword.user_dictionary.store import EntryStatus
from foreword_desktop.input_method.candidate_window import CandidateWindow
from foreword_desktop.services.container import ServiceContainer
from foreword_desktop.widgets.dialogs import escape_mnemonics

_NOTIFICATION_DURATION_MS = 3000


class InputMethodSession(QObject):
    """Owns and connects the relay supervisor, the candidate window and the tray icon.

    `add_application_actions` appends the application-wide actions to a context menu.
    """

    def __init__(
        self, services: ServiceContainer, add_application_actions: Callable[[QMenu], None]
    ) -> None:
        super().__init__()
        self._services = services
        self._add_application_actions = add_application_actions
        self.supervisor = RelaySupervisor(
            services.engine, run_relay, USES_LOOKUP_TABLE, _has_local_focus
        )
        self._server = self.supervisor.candidate_server
        self.candidate_window = CandidateWindow(services.theme_manager, services.settings)
        self.candidate_window.chip_clicked.connect(self._server.commit_candidate)
        self.candidate_window.hover_changed.connect(self._on_hover_changed)
        self.candidate_window.menu_requested.connect(self._show_context_menu)
        self._tray_menu = QMenu()
        self._tray_icon = QSystemTrayIcon(QGuiApplication.windowIcon(), self)
        self._tray_icon.setContextMenu(self._tray_menu)
        self._application_name = ""
        self._notified_state = False, ""
        """The `is_paused` and `limitation` values of the last tray notification."""
        self._update_tray_icon()
        self._tray_icon.show()
        self._server.changed.connect(self._on_candidates_changed)
        self.supervisor.changed.connect(self._update_tray_icon)

    @property
    def status_text(self) -> str:
        if self.supervisor.is_ready:
            status = "paused" if self.supervisor.is_paused else "on"
            return f"Chips in other programs are {status}. {self.supervisor.limitation}".rstrip()
        return self.supervisor.error_message or "Starting…"

    def close(self) -> None:
        self.supervisor.close()
        self._tray_icon.hide()
        for qt_object in (self.candidate_window, self._tray_menu, self):
            qt_object.deleteLater()

    def _on_candidates_changed(self) -> None:
        candidates = self._server.candidates
        input_state = self._server.input_state
        if not USES_LOOKUP_TABLE:
            self.candidate_window.show_candidates(candidates, input_state.caret_rect)
        if candidates.words and input_state.application_name != self._application_name:
            self._application_name = input_state.application_name
            self._update_tray_icon()

    def _update_tray_icon(self) -> None:
        self._tray_icon.setToolTip(self.status_text)
        self._tray_menu.clear()
        self._add_common_actions(self._tray_menu)
        state = self.supervisor.is_paused, self.supervisor.limitation
        if self.supervisor.is_ready and state != self._notified_state:
            self._notified_state = state
            self._tray_icon.showMessage(
                "Foreword", self.status_text, msecs=_NOTIFICATION_DURATION_MS
            )

    def _on_hover_changed(self, is_hovered: bool, slot: int | None) -> None:
        self._server.set_hover(is_hovered, slot)
        word = self._server.candidates.get_word(slot)
        if word and self._services.settings.values.speak_on_hover:
            self._services.speech.speak_text(word)

    def _show_context_menu(self, slot: int | None, position: QPoint) -> None:
        services = self._services
        menu = QMenu()
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if word := self._server.candidates.get_word(slot):
            menu.addAction("&Speak", lambda: services.speech.speak_text(word))
            if slot != PHRASE_SLOT:
                block_word = partial(
                    services.model_manager.set_word_status, word, EntryStatus.BLOCKED
                )
                menu.addAction("&Don’t suggest this", lambda: block_word())
            menu.addSeparator()
        if services.settings.values.candidate_window_position:
            menu.addAction(
                "&Follow the cursor",
                lambda: services.settings.apply_values(candidate_window_position=""),
            )
        else:
            menu.addAction("&Keep the bar here", self.candidate_window.pin_position)
        self._add_common_actions(menu)
        # This reference prevents garbage collection. The menu has no parent, because the
        # candidate window may be hidden while the menu is open.
        self._context_menu = menu
        menu.popup(position)

    def _add_common_actions(self, menu: QMenu) -> None:
        """Append the actions that the tray menu and the context menu share to `menu`."""
        is_paused = self.supervisor.is_paused
        menu.addAction(
            "&Resume" if is_paused else "&Pause", lambda: self.supervisor.set_paused(not is_paused)
        )
        if application_name := self._application_name:
            menu.addAction(
                f"&No chips in {escape_mnemonics(application_name)}",
                lambda: self._exclude_application(application_name),
            )
        self._add_application_actions(menu)

    def _exclude_application(self, application_name: str) -> None:
        settings = self._services.settings
        names = {*settings.values.excluded_applications, application_name}
        settings.apply_values(excluded_applications=sorted(names))


def _has_local_focus() -> bool:
    """Return whether a window of this process has the keyboard focus."""
    return QGuiApplication.focusWindow() is not None
