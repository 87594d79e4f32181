"""The settings dialog. Each change is applied immediately."""

from collections.abc import Callable, Mapping

from PySide6.QtGui import QFont
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFontComboBox,
    QFormLayout,
    QFrame,
    QScrollArea,
    QSpinBox,
    QTabWidget,
    QWidget,
)

from foreword.settings import (
    CANDIDATE_COUNT_BOUNDS,
    FONT_SIZE_BOUNDS,
    LETTER_SPACING_BOUNDS,
    LINE_SPACING_BOUNDS,
    PAGE_WIDTH_BOUNDS,
    Bounds,
)
from foreword_desktop.services.container import ServiceContainer
from foreword_desktop.services.theme import DEFAULT_FONT_FAMILY, PAGE_TINT_COLORS
from foreword_desktop.settings.keys_page import KeyBindingsPage
from foreword_desktop.settings.neural_page import NeuralModelPage
from foreword_desktop.speech.controls import SpeechRateSlider, VoiceComboBox
from foreword_desktop.widgets.dialogs import BaseDialog, create_label, set_accessible_name

_THEME_LABELS = {
    "system": "Follow the system",
    "light": "Light",
    "dark": "Dark",
    "contrast": "High contrast",
}
_TINT_LABELS = {tint: tint.capitalize() for tint in ("none", *PAGE_TINT_COLORS)}
_SPELLING_LABELS = {"US": "US English (color)", "UK": "UK English (colour)"}
_VOICE_SAMPLES_BY_LANGUAGE = {
    "en": "This is how I sound.",
    "de": "So klinge ich.",
    "fi": "Tältä minä kuulostan.",
    "ru": "Так звучит мой голос.",
}


class SettingsDialog(BaseDialog):
    def __init__(
        self, services: ServiceContainer, menu_shortcuts: Mapping[str, str], parent: QWidget
    ) -> None:
        """`menu_shortcuts` maps each menu shortcut to the label of its menu item."""
        tab_widget = set_accessible_name(QTabWidget(), "Kinds of settings")
        super().__init__(parent, "Settings", tab_widget, 42, 30)
        self._settings = services.settings
        self.tab_widget = tab_widget
        self._add_appearance_controls(self.add_page("Appearance"))
        self._add_suggestion_controls(self.add_page("Suggestions"))
        self._add_proofreading_controls(self.add_page("Proofreading"), services)
        self.neural_page = NeuralModelPage(services.neural_controller)
        self.add_page("Deep context").addRow(self.neural_page)
        self._add_speech_controls(self.add_page("Speech"), services)
        self.add_page("Keys").addRow(KeyBindingsPage(services.settings, menu_shortcuts))

    def show_page(self, title: str) -> None:
        titles = list(map(self.tab_widget.tabText, range(self.tab_widget.count())))
        self.tab_widget.setCurrentIndex(titles.index(title))

    def add_page(self, title: str) -> QFormLayout:
        page = QWidget()
        form = QFormLayout(page)
        form.setContentsMargins(14, 16, 14, 10)
        form.setSpacing(10)
        form.setRowWrapPolicy(QFormLayout.RowWrapPolicy.WrapLongRows)
        scroll_area = set_accessible_name(QScrollArea(widgetResizable=True), title)
        scroll_area.setFrameShape(QFrame.Shape.NoFrame)
        scroll_area.setWidget(page)
        self.tab_widget.addTab(scroll_area, title)
        return form

    def _add_appearance_controls(self, form: QFormLayout) -> None:
        settings = self._settings
        preferences = self._settings.values
        _add_combo_box(
            form,
            "Theme",
            preferences.theme,
            lambda value: settings.apply_values(theme=value),
            _THEME_LABELS,
        )
        _add_combo_box(
            form,
            "Page tint",
            preferences.page_tint,
            lambda value: settings.apply_values(page_tint=value),
            _TINT_LABELS,
        )
        font_combo_box = set_accessible_name(QFontComboBox(), "Font")
        font_combo_box.setEditable(False)
        font_combo_box.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        font_combo_box.setCurrentFont(QFont(preferences.font_family or DEFAULT_FONT_FAMILY))
        font_combo_box.currentFontChanged.connect(
            lambda font: settings.apply_values(font_family=font.family())
        )
        form.addRow("Font", font_combo_box)
        _add_spin_box(
            form,
            "Text size",
            preferences.font_size,
            lambda value: settings.apply_values(font_size=value),
            FONT_SIZE_BOUNDS,
            " pt",
        )
        _add_spin_box(
            form,
            "Line spacing",
            preferences.line_spacing,
            lambda value: settings.apply_values(line_spacing=value),
            LINE_SPACING_BOUNDS,
            "%",
            step=10,
        )
        _add_spin_box(
            form,
            "Letter spacing",
            preferences.letter_spacing,
            lambda value: settings.apply_values(letter_spacing=value),
            LETTER_SPACING_BOUNDS,
            "%",
            step=2,
        )
        _add_spin_box(
            form,
            "Page width",
            preferences.page_width,
            lambda value: settings.apply_values(page_width=value),
            PAGE_WIDTH_BOUNDS,
            " characters",
            step=2,
        )

    def _add_suggestion_controls(self, form: QFormLayout) -> None:
        settings = self._settings
        preferences = self._settings.values
        _add_spin_box(
            form,
            "Number of chips",
            preferences.candidate_count,
            lambda value: settings.apply_values(candidate_count=value),
            CANDIDATE_COUNT_BOUNDS,
        )
        _add_combo_box(
            form,
            "Spelling",
            preferences.spelling,
            lambda value: settings.apply_values(spelling=value),
            _SPELLING_LABELS,
        )
        _add_check_box(
            form,
            "Learn from what I write",
            preferences.learning_enabled,
            lambda is_checked: settings.apply_values(learning_enabled=is_checked),
        )
        _add_check_box(
            form,
            "Offer phrases on an extra chip",
            preferences.phrases_enabled,
            lambda is_checked: settings.apply_values(phrases_enabled=is_checked),
        )
        _add_check_box(
            form,
            "Add a space after a chip",
            preferences.auto_space,
            lambda is_checked: settings.apply_values(auto_space=is_checked),
        )
        _add_check_box(
            form,
            "Show the best word at the cursor",
            preferences.ghost_text,
            lambda is_checked: settings.apply_values(ghost_text=is_checked),
        )
        _add_check_box(
            form,
            "Put the chips by the cursor",
            preferences.candidates_at_cursor,
            lambda is_checked: settings.apply_values(candidates_at_cursor=is_checked),
        )

    def _add_proofreading_controls(self, form: QFormLayout, services: ServiceContainer) -> None:
        settings = self._settings
        preferences = self._settings.values
        _add_check_box(
            form,
            "Check spelling and capitals (wavy or double line)",
            preferences.spelling_check_enabled,
            lambda is_checked: settings.apply_values(spelling_check_enabled=is_checked),
        )
        _add_check_box(
            form,
            "Check grammar (dashed line)",
            preferences.grammar_check_enabled,
            lambda is_checked: settings.apply_values(grammar_check_enabled=is_checked),
        )
        _add_check_box(
            form,
            "Check punctuation (dotted line)",
            preferences.punctuation_check_enabled,
            lambda is_checked: settings.apply_values(punctuation_check_enabled=is_checked),
        )
        if notice := services.model_selection.predictor.components.proofreader.get_grammar_notice():
            form.addRow(create_label(notice, role="error"))
        _add_check_box(
            form,
            "Underline mistakes while I write",
            preferences.underlines_enabled,
            lambda is_checked: settings.apply_values(underlines_enabled=is_checked),
        )
        form.addRow(create_label("Without underlines, Proofread still finds them.", role="muted"))

    def _add_speech_controls(self, form: QFormLayout, services: ServiceContainer) -> None:
        settings = self._settings
        preferences = self._settings.values
        speech = services.speech
        for label, control in (
            ("Voice", VoiceComboBox(services)),
            ("Speed", SpeechRateSlider(services)),
        ):
            control.setting_changed.connect(
                lambda: speech.speak_text(_VOICE_SAMPLES_BY_LANGUAGE[speech.locale[:2]])
            )
            form.addRow(label, control)
        _add_check_box(
            form,
            "Say each word when I finish it",
            preferences.echo_words,
            lambda is_checked: settings.apply_values(echo_words=is_checked),
        )
        _add_check_box(
            form,
            "Say each sentence when I finish it",
            preferences.echo_sentences,
            lambda is_checked: settings.apply_values(echo_sentences=is_checked),
        )
        _add_check_box(
            form,
            "Speak the chip that I point at or step to",
            preferences.speak_on_hover,
            lambda is_checked: settings.apply_values(speak_on_hover=is_checked),
        )
        _add_check_box(
            form,
            "Announce chips when a screen reader is running",
            preferences.announce_candidates,
            lambda is_checked: settings.apply_values(announce_candidates=is_checked),
        )


def _add_combo_box(
    form: QFormLayout,
    label: str,
    value: str,
    on_change: Callable[[str], None],
    labels_by_value: Mapping[str, str],
) -> None:
    combo_box = set_accessible_name(QComboBox(), label)
    for item_value, item_label in labels_by_value.items():
        combo_box.addItem(item_label, item_value)
    combo_box.setCurrentIndex(max(combo_box.findData(value), 0))
    combo_box.currentIndexChanged.connect(lambda: on_change(combo_box.currentData()))
    form.addRow(label, combo_box)


def _add_spin_box(
    form: QFormLayout,
    label: str,
    value: int,
    on_change: Callable[[int], None],
    bounds: Bounds,
    suffix: str = "",
    step: int = 1,
) -> None:
    spin_box = set_accessible_name(QSpinBox(suffix=suffix, singleStep=step), label)
    spin_box.setRange(*bounds)
    spin_box.setValue(value)
    spin_box.valueChanged.connect(on_change)
    form.addRow(label, spin_box)


def _add_check_box(
    form: QFormLayout, label: str, is_checked: bool, on_change: Callable[[bool], None]
) -> None:
    check_box = QCheckBox(label)
    check_box.setChecked(is_checked)
    check_box.toggled.connect(on_change)
    form.addRow(check_box)
