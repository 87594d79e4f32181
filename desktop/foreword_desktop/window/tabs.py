"""The document tabs: opens and closes them, and saves and restores the session."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtWidgets import QStackedWidget, QTabBar, QToolButton

from foreword.documents.session import TabState, read_session, write_session
from foreword.storage import paths
from foreword.storage.journaled_write import recover_interrupted_saves
from foreword_desktop.editor.autosave import AutosaveFile, claim_orphaned_autosaves
from foreword_desktop.editor.document import Document
from foreword_desktop.editor.text_edit import Editor
from foreword_desktop.services.container import ServiceContainer
from foreword_desktop.services.event_loop import connect_scoped
from foreword_desktop.widgets.dialogs import escape_mnemonics, set_accessible_name
from foreword_desktop.window.tab import DocumentTab

_RECOVERED_ONE_MESSAGE = "This text was not saved when Foreword last stopped. Here it is again."
_RECOVERED_MANY_MESSAGE = "{} texts were not saved when Foreword last stopped. Here they are again."
_MIN_TAB_WIDTH_LINES = 7
_MAX_TAB_WIDTH_LINES = 13
"""Tab widths are in line heights of the tab bar's font."""


class _DocumentTabBar(QTabBar):
    def tabSizeHint(self, index: int) -> QSize:
        size = super().tabSizeHint(index)
        max_width = _MAX_TAB_WIDTH_LINES * self.fontMetrics().height()
        return size.boundedTo(QSize(max_width, size.height()))

    def minimumTabSizeHint(self, index: int) -> QSize:
        """Return the size below which the bar scrolls, so that elided names stay readable."""
        size = self.tabSizeHint(index)
        min_width = _MIN_TAB_WIDTH_LINES * self.fontMetrics().height()
        return size.boundedTo(QSize(min_width, size.height()))


class DocumentTabs(QStackedWidget):
    """Stack of document tabs. After the first `add_tab` call, it always has at least one."""

    tab_added = Signal(DocumentTab)
    tab_switched = Signal()
    notification_posted = Signal(str)

    def __init__(self, services: ServiceContainer) -> None:
        super().__init__()
        self._services = services
        self._tabs: list[DocumentTab] = []
        self._current_tab: DocumentTab | None = None
        self._saved_states: list[TabState] | None = None
        self._save_session_timer = QTimer(self, singleShot=True)
        self._save_session_timer.timeout.connect(self.save_session)
        self.tab_bar = tab_bar = set_accessible_name(
            _DocumentTabBar(movable=True, expanding=False, drawBase=False), "Documents"
        )
        tab_bar.setObjectName("documents")
        tab_bar.setElideMode(Qt.TextElideMode.ElideMiddle)
        tab_bar.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        tab_bar.currentChanged.connect(self._sync_current_tab)
        tab_bar.tabMoved.connect(self._move_tab)

    def __iter__(self) -> Iterator[DocumentTab]:
        return iter(self._tabs.copy())

    @property
    def current_tab(self) -> DocumentTab:
        assert self._current_tab, "current_tab was read before the first add_tab call"
        return self._current_tab

    @property
    def editor(self) -> Editor:
        """The current tab's editor."""
        return self.current_tab.editor

    @property
    def document(self) -> Document:
        """The current tab's document."""
        return self.current_tab.document

    def add_tab(
        self, autosave_file: AutosaveFile | None = None, state: TabState | None = None
    ) -> DocumentTab:
        autosave_file = autosave_file or AutosaveFile.create_unique(paths.get_autosave_directory())
        tab = DocumentTab(self._services, autosave_file, state or TabState(), self._find_tab, self)
        tab.document.state_changed.connect(partial(self._update_tab_label, tab))
        connect_scoped(tab, tab.model_selection.changed, self._save_session_timer.start)
        self._tabs.append(tab)
        self.addWidget(tab)
        self.tab_added.emit(tab)
        close_button = QToolButton()
        close_button.setObjectName("close")
        close_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        close_button.setToolTip("Close")
        close_button.clicked.connect(lambda: self.close_tab(tab))
        self.tab_bar.setTabButton(
            self.tab_bar.addTab(""), QTabBar.ButtonPosition.RightSide, close_button
        )
        self._update_tab_label(tab)
        self.select_tab(tab)
        return tab

    def select_tab(self, tab: DocumentTab) -> None:
        self.tab_bar.setCurrentIndex(self._tabs.index(tab))

    def cycle_tabs(self, offset: int) -> None:
        self.tab_bar.setCurrentIndex((self.tab_bar.currentIndex() + offset) % self.count())

    def open_file(self, file: Path, missing_ok: bool = False) -> None:
        """Select the tab that has `file` open, or else open it in a blank or new tab.

        With `missing_ok`, a nonexistent `file` opens as an empty document with that path.
        """
        if existing_tab := self._find_tab(file):
            self.select_tab(existing_tab)
            return
        previous_tab = self.current_tab
        tab = previous_tab if previous_tab.is_blank else self.add_tab()
        if missing_ok and _is_missing(file):
            tab.document.reset_content(file.absolute())
        else:
            tab.document.open_file(file)
        # A new tab that is still blank means that the file could not be opened.
        if tab.is_blank and tab is not previous_tab:
            self.select_tab(previous_tab)
            self._remove_tab(tab)

    def close_tab(self, tab: DocumentTab) -> None:
        if self._confirm_close(tab):
            if self.count() == 1:
                self.add_tab()
            self._remove_tab(tab)

    def close_all_tabs(self) -> bool:
        """Save the session and close every document. Return False if the user cancels."""
        selected_tab = self.current_tab
        if not all(map(self._confirm_close, self)):
            return False
        self.select_tab(selected_tab)
        self.save_session()
        for tab in self:
            tab.close_document()
        return True

    def restore_session(self, include_saved: bool) -> None:
        """Restore orphaned autosaves, and with `include_saved` the session's other tabs too."""
        messages = list(recover_interrupted_saves())
        owned_paths = {tab.document.autosave_path for tab in self}
        orphans = claim_orphaned_autosaves(
            paths.get_autosave_directory(), owned_paths, messages.append
        )
        autosaves = {
            autosave_file.original_name: (autosave_file, record)
            for autosave_file, record in orphans
        }
        blank_tabs = [tab for tab in self if tab.is_blank]
        session = [
            state
            for state in self._read_last_session()
            if include_saved or state.autosave_name in autosaves
        ]
        unlisted_names = autosaves.keys() - {state.autosave_name for state in session}
        unsaved_paths = {str(record.path) for _, record in autosaves.values()}
        recovered_tabs = []
        selected_tab = None
        for state in (*session, *(TabState(autosave_name=name) for name in sorted(unlisted_names))):
            if state.autosave_name in autosaves:
                autosave_file, record = autosaves.pop(state.autosave_name)
                tab = self.add_tab(autosave_file, state)
                recovered_tabs.append(tab)
                tab.document.restore_autosave(record)
            elif not state.path or state.path in unsaved_paths or self._find_tab(Path(state.path)):
                continue
            else:
                tab = self.add_tab(state=state)
                if message := tab.document.reopen_file(state):
                    messages.append(message)
                    self._remove_tab(tab)
                    continue
            if state.is_current:
                selected_tab = tab
        for tab in blank_tabs if self.count() > len(blank_tabs) else ():
            self._remove_tab(tab)
        if recovered_tabs:
            selected_tab = selected_tab if selected_tab in recovered_tabs else recovered_tabs[-1]
            if len(recovered_tabs) == 1:
                messages.insert(0, _RECOVERED_ONE_MESSAGE)
            else:
                messages.insert(0, _RECOVERED_MANY_MESSAGE.format(len(recovered_tabs)))
        self.select_tab(selected_tab or self.current_tab)
        for message in messages:
            self.notification_posted.emit(message)

    def save_session(self) -> None:
        self._save_session_timer.stop()
        states = [tab.get_state(is_current=tab is self._current_tab) for tab in self]
        if states != self._saved_states:
            self._saved_states = states
            write_session(paths.get_session_path(), states)

    def _read_last_session(self) -> list[TabState]:
        session = read_session(paths.get_session_path())
        preferences = self._services.settings.values
        # Version 1 had no session file, and stored its one document in the settings.
        if session is None and Path(preferences.last_file).is_file():
            return [TabState(preferences.last_file, preferences.last_cursor_position)]
        return session or []

    def _find_tab(self, file: Path) -> DocumentTab | None:
        return next((tab for tab in self if tab.has_file(file)), None)

    def _confirm_close(self, tab: DocumentTab) -> bool:
        if tab.document.is_only_copy:
            self.select_tab(tab)
        return tab.document.confirm_discard()

    def _remove_tab(self, tab: DocumentTab) -> None:
        index = self._tabs.index(tab)
        del self._tabs[index]
        self.tab_bar.removeTab(index)
        self._sync_current_tab()
        self.removeWidget(tab)
        tab.close_document()
        tab.model_selection.close()
        tab.deleteLater()

    def _update_tab_label(self, tab: DocumentTab) -> None:
        index = self._tabs.index(tab)
        document = tab.document
        tab_text = escape_mnemonics(document.display_name)
        accessible_name = document.display_name
        if document.is_unsaved:
            tab_text += " •"
            accessible_name += ", not saved"
        self.tab_bar.setTabText(index, tab_text)
        self.tab_bar.setAccessibleTabName(index, accessible_name)
        if close_button := self.tab_bar.tabButton(index, QTabBar.ButtonPosition.RightSide):
            close_button.setAccessibleName(f"Close {document.display_name}")
        self._save_session_timer.start()

    def _move_tab(self, old_index: int, new_index: int) -> None:
        self._tabs.insert(new_index, self._tabs.pop(old_index))
        self._save_session_timer.start()

    def _sync_current_tab(self) -> None:
        self._save_session_timer.start()
        if (tab := self._tabs[self.tab_bar.currentIndex()]) is self._current_tab:
            return
        self._current_tab = tab
        self._services.model_manager.activate_selection(tab.model_selection)
        self.setCurrentWidget(tab)
        self.setFocusProxy(tab.editor)
        # Reporting the cursor switches the neural model's context to this document.
        tab.editor.report_cursor()
        if not self.tab_bar.hasFocus():
            tab.editor.setFocus()
        self.tab_switched.emit()


def _is_missing(file: Path) -> bool:
    try:
        file.stat()
    except OSError as error:
        # Any other OSError is reported when the file is opened.
        return isinstance(error, FileNotFoundError)
    return False
