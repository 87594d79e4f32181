"""The tab for text expansions (“Shortcuts”), which map abbreviations to arbitrary text."""

from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QTreeWidgetItem

from foreword.engine.model_selection import ModelManager
from foreword.user_dictionary.store import validate_expansion
from foreword_desktop.user_dictionary.base_tab import UserDictionaryTab
from foreword_desktop.widgets.dialogs import set_accessible_name

_MAX_PREVIEW_CHARS = 200


class ExpansionsTab(UserDictionaryTab):
    def __init__(self, model_manager: ModelManager) -> None:
        description = "Type a shortcut in your text, and its chip offers what it stands for."
        super().__init__(model_manager, "Shortcuts", description, ["Shortcut", "Stands for"])
        self._expansions: dict[str, str] = {}
        self.abbreviation_edit = set_accessible_name(
            QLineEdit(placeholderText="Shortcut, such as sig"), "Shortcut"
        )
        self.expansion_edit = set_accessible_name(
            QPlainTextEdit(placeholderText="What it stands for"), "Stands for"
        )
        self.expansion_edit.setTabChangesFocus(True)
        self.expansion_edit.setMaximumHeight(5 * self.fontMetrics().height())
        self.main_layout.addWidget(self.abbreviation_edit)
        self.main_layout.addWidget(self.expansion_edit)
        self.add_buttons(("&Save", self._save_expansion), ("&Remove", self._remove_expansion))
        self.table.itemSelectionChanged.connect(self._load_selected_expansion)
        self.setFocusProxy(self.abbreviation_edit)

    def reload_table(self) -> None:
        self._expansions = self.user_dictionary.get_expansions()
        self.table.clear()
        for abbreviation, expansion in self._expansions.items():
            preview = expansion[:_MAX_PREVIEW_CHARS].replace("\n", " ↵ ")
            self.table.addTopLevelItem(QTreeWidgetItem([abbreviation, preview]))

    def _load_selected_expansion(self) -> None:
        for item in self.table.selectedItems():
            self._set_fields(item.text(0), self._expansions[item.text(0)])

    def _save_expansion(self) -> None:
        abbreviation, expansion = validate_expansion(
            self.abbreviation_edit.text(), self.expansion_edit.toPlainText()
        )
        self.submit_write(
            lambda user_dictionary: user_dictionary.set_expansion(abbreviation, expansion)
        )
        self._set_fields("", "")

    def _remove_expansion(self) -> None:
        abbreviation = self.abbreviation_edit.text().strip()
        self.submit_write(lambda user_dictionary: user_dictionary.remove_expansion(abbreviation))
        self._set_fields("", "")

    def _set_fields(self, abbreviation: str, expansion: str) -> None:
        self.abbreviation_edit.setText(abbreviation)
        self.expansion_edit.setPlainText(expansion)
