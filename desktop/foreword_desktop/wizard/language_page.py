"""The wizard's first page, which selects the language and the key binding preset."""

from typing import NamedTuple

from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QComboBox, QFormLayout

from foreword.languages import DEFAULT_LANGUAGE, LANGUAGES
from foreword.settings import SettingsStore
from foreword_desktop.settings.keys_page import KeyPresetComboBox
from foreword_desktop.widgets.dialogs import create_label, set_accessible_name
from foreword_desktop.wizard.base_page import BasePage


class _LanguageOption(NamedTuple):
    language: str
    spelling: str = ""
    """Spelling variant, or "" if the language has none."""


_LANGUAGE_OPTIONS = {
    "English (US spelling)": _LanguageOption(DEFAULT_LANGUAGE, "US"),
    "English (UK spelling)": _LanguageOption(DEFAULT_LANGUAGE, "UK"),
} | {name: _LanguageOption(code) for code, name in LANGUAGES.items() if code != DEFAULT_LANGUAGE}


class LanguagePage(BasePage):
    def __init__(self, settings: SettingsStore) -> None:
        super().__init__("Which language do you write in?")
        self._settings = settings
        self.language_combo_box = set_accessible_name(QComboBox(), "Language")
        self.language_combo_box.addItems(list(_LANGUAGE_OPTIONS))
        preferred_language = QLocale(settings.values.build_language or QLocale().name()).language()
        language = next(
            (code for code in LANGUAGES if QLocale(code).language() == preferred_language),
            DEFAULT_LANGUAGE,
        )
        for label, option in _LANGUAGE_OPTIONS.items():
            if option.language == language and option.spelling in ("", settings.values.spelling):
                self.language_combo_box.setCurrentText(label)
        self.preset_combo_box = KeyPresetComboBox(settings)
        form = QFormLayout()
        form.addRow("&Language", self.language_combo_box)
        form.addRow("&Keys", self.preset_combo_box)
        form.addRow("", self.preset_combo_box.hint_label)
        self.body_layout.addWidget(
            create_label(
                "Foreword offers the next word on chips, so that you type less and spell with "
                "ease. Nothing that you write ever leaves this computer."
            )
        )
        self.body_layout.addSpacing(6)
        self.body_layout.addLayout(form)
        self.body_layout.addStretch()

    @property
    def language(self) -> str:
        return _LANGUAGE_OPTIONS[self.language_combo_box.currentText()].language

    def validatePage(self) -> bool:
        # Store even a preselected spelling. Otherwise it would change with the system locale.
        if spelling := _LANGUAGE_OPTIONS[self.language_combo_box.currentText()].spelling:
            self._settings.apply_values(spelling=spelling)
        return True
