"""The tab that lists, adds, blocks and deletes user dictionary words."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QAbstractItemView, QFileDialog, QLineEdit, QTreeWidgetItem

from foreword.documents.encoding import AmbiguousEncodingError
from foreword.engine.model_selection import ModelManager
from foreword.errors import UserDictionaryError
from foreword.text.tokenizer import normalize_word
from foreword.user_dictionary.import_export import export_words, read_import
from foreword.user_dictionary.store import EntryStatus, UserDictionary, UserDictionaryEntry
from foreword.user_dictionary.word_list_parser import format_skipped_entries
from foreword_desktop.user_dictionary.base_tab import UserDictionaryTab
from foreword_desktop.user_dictionary.busy_dialog import create_busy_handler
from foreword_desktop.widgets.dialogs import (
    CANCEL_LABEL,
    create_label,
    get_documents_directory,
    prompt_save_path,
    prompt_user,
    set_accessible_name,
    show_message,
)
from foreword_desktop.widgets.encoding_dialog import prompt_encoding

_IMPORT_NAME_FILTERS = (
    "Exports and word lists (*.json *.txt *.csv *.tsv *.dic *.pws *.zip *.docx);;All files (*)"
)
_MAX_ROWS = 1000


def run_import_dialog(parent: UserDictionaryTab) -> None:
    """Prompt for an export or a word list, and import it into the user dictionary."""
    file_name, _ = QFileDialog.getOpenFileName(parent, "Import words", "", _IMPORT_NAME_FILTERS)
    if not file_name:
        return
    try:
        word_list, apply_import = read_import(Path(file_name))
    except AmbiguousEncodingError as error:
        if not (encoding := prompt_encoding(parent, error)):
            return
        word_list, apply_import = read_import(Path(file_name), encoding)
    parent.submit_write(apply_import)
    if word_list and word_list.skipped_entries:
        word_count = len(word_list.words)
        noun = "word" if word_count == 1 else "words"
        skipped_text = format_skipped_entries(word_list.skipped_entries)
        show_message(parent, f"Imported {word_count:,} {noun}. {skipped_text}")


class WordsTab(UserDictionaryTab):
    def __init__(self, model_manager: ModelManager) -> None:
        description = (
            "These stay on this computer. Type a word, or choose some in the list. "
            "“Allow” lets a word past the profanity filter."
        )
        super().__init__(model_manager, "Words", description, ["Word", "Kind", "Uses"])
        self._entries: list[UserDictionaryEntry] = []
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.search_edit = set_accessible_name(
            QLineEdit(placeholderText="Search, or type a new word"), "Word"
        )
        self.search_edit.textChanged.connect(self._show_matches)
        self.search_edit.returnPressed.connect(
            partial(self.run_action, partial(self._set_word_status, EntryStatus.ADDED))
        )
        self.count_label = create_label(role="muted")
        self.main_layout.insertWidget(1, self.search_edit)
        self.main_layout.addWidget(self.count_label)
        self.setTabOrder(self.search_edit, self.table)
        self.add_buttons(
            ("&Add", partial(self._set_word_status, EntryStatus.ADDED)),
            ("&Block", partial(self._set_word_status, EntryStatus.BLOCKED)),
            ("A&llow", partial(self._set_word_status, EntryStatus.ALLOWED)),
            ("&Forget", self._delete_words),
        )
        self.add_buttons(
            ("&Import…", lambda: run_import_dialog(self)),
            ("&Export…", self._export_words),
            ("E&rase everything…", self._delete_all_data),
        )
        self.setFocusProxy(self.search_edit)

    def reload_table(self) -> None:
        self._entries = self.user_dictionary.list_entries()
        self._show_matches()

    def _show_matches(self) -> None:
        query = normalize_word(self.search_edit.text().strip())
        matches = [entry for entry in self._entries if query in entry.spelling.lower()]
        self.table.clear()
        rows = (
            [entry.spelling, entry.status.capitalize(), f"{entry.occurrence_count:,}"]
            for entry in matches[:_MAX_ROWS]
        )
        self.table.addTopLevelItems([QTreeWidgetItem(row) for row in rows])
        count_text = f"{len(matches):,} of {len(self._entries):,} words"
        if len(matches) > _MAX_ROWS:
            count_text += f"; the first {_MAX_ROWS:,} are shown"
        self.count_label.setText(count_text)

    def _get_selected_words(self) -> list[str]:
        """Return the words of the selected rows, or else those in the search field."""
        selected_words = [item.text(0) for item in self.table.selectedItems()]
        words = selected_words or self.search_edit.text().split()
        if not words:
            raise UserDictionaryError("Type a word, or choose one in the list.")
        return words

    def _set_word_status(self, status: EntryStatus) -> None:
        self.track_write(
            self.user_dictionary.set_word_statuses_async(self._get_selected_words(), status)
        )

    def _delete_words(self) -> None:
        words = self._get_selected_words()
        self.model_manager.words_deleted.emit()
        self.submit_write(lambda store: store.delete_words(*words))

    def _export_words(self) -> None:
        suggested_path = get_documents_directory() / "My words.json"
        if path := prompt_save_path(self, "Export my words", suggested_path):
            with create_busy_handler(self) as busy_handler:
                export_words(self.user_dictionary, path, busy_handler)

    def _delete_all_data(self) -> None:
        prompt = "Erase all of your words, topics and shortcuts? This cannot be undone."
        if prompt_user(self, prompt, "Erase everything", default_to_cancel=True) != CANCEL_LABEL:
            self.model_manager.words_deleted.emit()
            self.submit_write(UserDictionary.delete_all_data)
