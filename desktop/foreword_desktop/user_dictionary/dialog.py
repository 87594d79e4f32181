"""The user dictionary dialog, titled “My words”."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QTabWidget, QWidget

from foreword import Predictor
from foreword.engine.model_selection import ModelManager
from foreword_desktop.services.event_loop import connect_scoped
from foreword_desktop.user_dictionary.expansions_tab import ExpansionsTab
from foreword_desktop.user_dictionary.topics_tab import TopicsTab
from foreword_desktop.user_dictionary.words_tab import WordsTab
from foreword_desktop.widgets.dialogs import BaseDialog, set_accessible_name


class UserDictionaryDialog(BaseDialog):
    def __init__(self, model_manager: ModelManager, tab_title: str, parent: QWidget) -> None:
        tab_widget = set_accessible_name(QTabWidget(), "Parts of my words")
        super().__init__(parent, "My words", tab_widget, 34, 32)
        self.words_tab = WordsTab(model_manager)
        self.topics_tab = TopicsTab(model_manager)
        self.expansions_tab = ExpansionsTab(model_manager)
        tabs_by_title = {
            "Words": self.words_tab,
            "Topics": self.topics_tab,
            "Shortcuts": self.expansions_tab,
        }
        for title, tab in tabs_by_title.items():
            tab_widget.addTab(tab, title)
        tab_widget.setCurrentWidget(tabs_by_title[tab_title])
        self._model_selection = model_manager.selection
        self._tab_widget = tab_widget
        tab_widget.currentChanged.connect(self._focus_tab)
        tabs_by_title[tab_title].setFocus()
        connect_scoped(self, self._model_selection.changed, self._reload_tabs)
        # An empty write waits for earlier queued writes, such as the last learned sentence.
        self.words_tab.submit_write(lambda _: None)
        self._reload_tabs()

    def _focus_tab(self, index: int) -> None:
        tab = self._tab_widget.widget(index)
        # If the tab bar has the focus, it keeps it, so that arrow keys continue to switch tabs.
        if tab and not self._tab_widget.tabBar().hasFocus():
            tab.setFocus()

    def _reload_tabs(self) -> None:
        # `call_with_fallback` reports database corruption and switches to a fallback.
        self._model_selection.call_with_fallback(self._reload_tables)

    def _reload_tables(self, predictor: Predictor) -> None:
        if predictor.user_dictionary is None:
            # Closing is deferred, because the dialog may not be open yet.
            QTimer.singleShot(0, self, self.reject)
            return
        user_dictionary = predictor.user_dictionary
        previous_corrupt_path = user_dictionary.corrupt_file_path
        for tab in (self.words_tab, self.topics_tab, self.expansions_tab):
            tab.reload_table()
        # Corruption was detected during the reload, so some rows came from the corrupt file.
        if user_dictionary.corrupt_file_path != previous_corrupt_path:
            self._reload_tables(predictor)
