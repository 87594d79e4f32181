"""Themes and the style sheet. Each foreground and background pair meets WCAG AA contrast.

The tests list the pairs.
"""

import ctypes
import sys
from dataclasses import dataclass, replace
from string import Template
from typing import Annotated

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPalette
from PySide6.QtWidgets import QApplication

import foreword_resources
from foreword.settings import Preferences, SettingsStore
from foreword.storage.records import StoredKey, encode_record


@dataclass(frozen=True)
class Theme:
    """Theme colors as "#rrggbb". Each stored key is a placeholder in the style sheet."""

    page_color: Annotated[str, StoredKey("page")]
    panel_color: Annotated[str, StoredKey("panel")]
    text_color: Annotated[str, StoredKey("text")]
    muted_color: Annotated[str, StoredKey("muted")]
    accent_color: Annotated[str, StoredKey("accent")]
    on_accent_color: Annotated[str, StoredKey("on_accent")]
    highlight_color: Annotated[str, StoredKey("tint")]
    """Background of the top candidate's chip, of notifications and of hovered controls."""
    border_color: Annotated[str, StoredKey("outline")]
    """Border color of controls."""
    separator_color: Annotated[str, StoredKey("rule")]
    """Color of separator lines. They are decorative, so no minimum contrast applies."""
    error_color: Annotated[str, StoredKey("error")]
    grammar_color: Annotated[str, StoredKey("grammar")]
    punctuation_color: Annotated[str, StoredKey("punctuation")]


THEMES = {
    "light": Theme(
        page_color="#fffefb",
        panel_color="#f5f3ee",
        text_color="#22252a",
        muted_color="#5b6068",
        accent_color="#1c5f8f",
        on_accent_color="#ffffff",
        highlight_color="#e2eef7",
        border_color="#868a90",
        separator_color="#e2dfd7",
        error_color="#b3261e",
        grammar_color="#1b6e3c",
        punctuation_color="#7a3fb0",
    ),
    "dark": Theme(
        page_color="#1c1e22",
        panel_color="#25282d",
        text_color="#e7e5e0",
        muted_color="#a9aeb6",
        accent_color="#8cc4ee",
        on_accent_color="#10202c",
        highlight_color="#26394a",
        border_color="#757b84",
        separator_color="#34383f",
        error_color="#ff9d94",
        grammar_color="#86d6a0",
        punctuation_color="#d3b0f7",
    ),
    "contrast": Theme(
        page_color="#000000",
        panel_color="#000000",
        text_color="#ffffff",
        muted_color="#e0e0e0",
        accent_color="#ffe600",
        on_accent_color="#000000",
        highlight_color="#262200",
        border_color="#ffffff",
        separator_color="#ffffff",
        error_color="#ff9a9a",
        grammar_color="#5cff8f",
        punctuation_color="#6ee7ff",
    ),
}

PAGE_TINT_COLORS = {
    "cream": "#f0c85a",
    "peach": "#ff9c6b",
    "yellow": "#fff04a",
    "green": "#72d08c",
    "blue": "#6db4ff",
    "rose": "#ff8fb4",
    "grey": "#a8acb2",
}
"""Tint colors by name. `apply_page_tint` blends one into the page color at a low weight."""
DEFAULT_FONT_FAMILY = "Atkinson Hyperlegible"

_WINDOWS_COLOR_INDICES = {"WINDOW": 5, "WINDOWTEXT": 8, "HIGHLIGHT": 13, "HIGHLIGHTTEXT": 14}
"""Indices for Win32's GetSysColor.

Qt exposes these colors only in the default palette, which the theme's palette replaces.
"""
_MIN_UI_FONT_POINTS = 10
_MAX_UI_SCALE = 1.7
_UI_GROWTH_RATIO = 0.6
"""UI growth relative to editor text growth. Below 1, so the longest menu fits a small screen."""

_SCALED_SIZES_PIXELS = {"icon_size": 16, "indicator_size": 14, "arrow_size": 12}
"""Style sheet sizes by placeholder name, before they are multiplied by the UI scale."""

_STYLE_SHEET_TEMPLATE = Template("""
QDialogButtonBox { dialogbuttonbox-buttons-have-icons: 0; }
QMessageBox { messagebox-warning-icon: url("$icons/note.svg");
    messagebox-question-icon: url("$icons/note.svg");
    messagebox-critical-icon: url("$icons/note.svg");
    messagebox-information-icon: url("$icons/note.svg"); }
QFileDialog QToolButton { border: none; padding: 4px; qproperty-iconSize: $icon_size; }
#backButton { qproperty-icon: url("$icons/back.svg"); }
#forwardButton { qproperty-icon: url("$icons/forward.svg"); }
#toParentButton { qproperty-icon: url("$icons/parent.svg"); }
#newFolderButton { qproperty-icon: url("$icons/new-folder.svg"); }
#listModeButton { qproperty-icon: url("$icons/grid.svg"); }
#detailModeButton { qproperty-icon: url("$icons/bullets.svg"); }
#toolbar { background: $panel; }
#toolbar QToolButton { border: none; border-radius: 6px; padding: 4px; background: $panel; }
#toolbar QToolButton:hover, #toolbar QToolButton:checked { background: $tint; }
#toolbar #close { qproperty-icon: url("$icons/close.svg"); qproperty-iconSize: $icon_size;
    padding: 0; margin-right: 5px; background: transparent; }
#toolbar #close:hover { background: $tint; }
#documents::tab { padding: 5px 4px 5px 12px; margin: 3px 2px; border: 1px solid transparent;
    border-radius: 7px; }
#documents::tab:selected { background: $page; border-color: $rule; }
#documents::tab:focus { border-color: $accent; }
#documents::tear { width: 0; }
#documents::scroller { width: 48px; }
#documents QToolButton::left-arrow { image: url("$icons/back.svg"); }
#documents QToolButton::right-arrow { image: url("$icons/forward.svg"); }
QMenuBar { background: $panel; padding: 3px 6px; }
QMenuBar::item { padding: 4px 10px; border-radius: 5px; background: transparent; }
QMenu { menu-scrollable: 1; background: $page; border: 1px solid $outline; padding: 5px; }
QMenu::item { padding: 5px 22px 5px 14px; border-radius: 4px; }
QMenu::item:disabled { color: $disabled; }
QMenuBar::item:selected, QMenu::item:selected { background: $accent; color: $on_accent; }
QMenu::separator { height: 1px; background: $rule; margin: 5px 8px; }
QStatusBar { background: $panel; color: $muted; border-top: 1px solid $rule; }
QStatusBar::item { border: none; }
QStatusBar QLabel { color: $muted; padding: 4px 10px; }
QStatusBar QToolButton { color: $muted; border: 1px solid transparent; padding: 3px 8px;
    border-radius: 5px; }
QStatusBar QToolButton:hover, QStatusBar QToolButton:focus { background: $tint;
    border-color: $accent; }
QToolButton::menu-indicator { image: none; }
QLabel[role="muted"] { color: $muted; }
QLabel[role="error"] { color: $error; }
QLabel[role="heading"] { font-weight: 600; }
#chips { background: $panel; border-bottom: 1px solid $rule; }
#find { background: $panel; border-top: 1px solid $rule; }
#notice { background: $tint; border-top: 1px solid $rule; }
#card { background: $page; border: 1px solid $rule; border-radius: 8px; }
QPushButton { background: $page; border: 1px solid $outline; border-radius: 6px;
    padding: 6px 16px; }
QPushButton:hover { background: $tint; }
QPushButton:default { background: $accent; color: $on_accent; border-color: $accent; }
QPushButton:focus { border: 2px solid $text; padding: 5px 15px; }
QPushButton:disabled { background: $panel; color: $disabled; border-color: $disabled_outline; }
QLineEdit { background: $page; border: 1px solid $outline; border-radius: 5px; padding: 4px 6px; }
QLineEdit { lineedit-clear-button-icon: url("$icons/close.svg"); }
QLineEdit:focus { border: 2px solid $accent; padding: 3px 5px; }
QComboBox, QSpinBox { background: $page; border: 1px solid $outline; border-radius: 5px;
    padding: 4px 6px; }
/* Use the scrolling list popup. The menu-style popup paints its current row by QComboBox's rule. */
QComboBox { combobox-popup: 0; }
QComboBox QAbstractItemView { background: $page; border: 1px solid $outline; outline: 0;
    selection-background-color: $accent; selection-color: $on_accent; }
QComboBox QAbstractItemView::item { padding: 4px; }
QComboBox QAbstractItemView::item:selected { background: $accent; color: $on_accent; }
QComboBox:focus, QSpinBox:focus { border-color: $accent; background: $tint; }
QComboBox::drop-down, QSpinBox::up-button, QSpinBox::down-button { border: none; width: 24px; }
QComboBox::down-arrow, QSpinBox::down-arrow { image: url("$icons/down.svg"); width: $arrow_size; }
QSpinBox::up-arrow { image: url("$icons/up.svg"); width: $arrow_size; }
QCheckBox, QRadioButton { spacing: 8px; }
QCheckBox:focus, QRadioButton:focus { color: $accent; text-decoration: underline; }
QCheckBox::indicator, QRadioButton::indicator, QAbstractItemView::indicator {
    width: $indicator_size; height: $indicator_size; background: $page;
    border: 2px solid $outline; border-radius: 4px; }
QRadioButton::indicator { border-radius: $radio_radius; }
QCheckBox::indicator:checked, QAbstractItemView::indicator:checked { background: $accent;
    border-color: $accent; image: url("$icons/$check_icon"); }
QRadioButton::indicator:checked { border-color: $accent; background: qradialgradient(cx: 0.5,
    cy: 0.5, radius: 0.5, fx: 0.5, fy: 0.5, stop: 0.5 $accent, stop: 0.6 $page); }
QSlider::groove { height: 4px; background: $outline; border-radius: 2px; }
QSlider::sub-page { background: $accent; border-radius: 2px; }
QSlider::handle { width: 14px; margin: -7px 0; background: $page; border: 2px solid $accent;
    border-radius: 9px; }
QSlider::handle:focus { background: $accent; }
QSlider { min-height: 20px; }
QProgressBar { background: $page; border: 1px solid $outline; border-radius: 5px;
    max-height: 10px; }
QProgressBar::chunk { background: $accent; border-radius: 4px; }
QTabWidget::pane { border: none; border-top: 1px solid $rule; }
QTabBar::tab { background: transparent; color: $muted; padding: 8px 14px;
    border-bottom: 3px solid transparent; }
QTabBar::tab:selected { color: $text; border-bottom-color: $accent; }
QTabBar::tab:focus { background: $tint; }
QTableView, QTreeView { border: 1px solid $rule; }
QTableView::item, QTreeView::item { padding: 2px 7px; }
QHeaderView { background: $panel; }
QHeaderView::section { background: $panel; color: $muted; border: none; padding: 5px 8px;
    border-bottom: 1px solid $rule; }
QScrollBar { background: transparent; }
QScrollBar:vertical { width: 14px; }
QScrollBar:horizontal { height: 14px; }
QScrollBar::handle { background: $outline; border-radius: 3px; margin: 4px; }
QScrollBar::handle:vertical { min-height: 36px; }
QScrollBar::handle:horizontal { min-width: 36px; }
QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: transparent; }
QToolTip { background: $page; color: $text; border: 1px solid $outline; }
""")


class ThemeManager(QObject):
    """Applies the selected or system theme to the application, and scales the UI with the text."""

    changed = Signal()

    def __init__(self, application: QApplication, settings: SettingsStore) -> None:
        super().__init__()
        self._application = application
        self._settings = settings
        if not QFontDatabase.hasFamily(DEFAULT_FONT_FAMILY):
            for font_path in (foreword_resources.RESOURCE_DIRECTORY / "fonts").glob("*.ttf"):
                QFontDatabase.addApplicationFont(str(font_path))
        QIcon.setThemeSearchPaths([str(foreword_resources.ICON_PATH.parent)])
        QIcon.setThemeName("files")
        self.theme, self.ui_scale = self._compute_theme_and_scale()
        """Scale factor of menus and dialogs, from 1 to _MAX_UI_SCALE."""
        self._apply_theme()
        style_hints = application.styleHints()
        settings.changed.connect(self._update_theme)
        style_hints.colorSchemeChanged.connect(self._update_theme)
        style_hints.accessibility().contrastPreferenceChanged.connect(self._update_theme)
        # Neither style hint signal is emitted on a switch between two Windows contrast themes.
        application.applicationStateChanged.connect(self._update_theme)

    def _compute_theme_and_scale(self) -> tuple[Theme, float]:
        style_hints = self._application.styleHints()
        preferences = self._settings.values
        contrast = style_hints.accessibility().contrastPreference()
        theme = resolve_theme(preferences.theme, style_hints.colorScheme(), contrast)
        text_growth = (
            preferences.font_size * preferences.zoom_percent / (Preferences.font_size * 100) - 1
        )
        scale = min(1 + max(text_growth, 0) * _UI_GROWTH_RATIO, _MAX_UI_SCALE)
        return apply_page_tint(theme, preferences.page_tint), scale

    def _update_theme(self) -> None:
        if self._compute_theme_and_scale() != (self.theme, self.ui_scale):
            self.theme, self.ui_scale = self._compute_theme_and_scale()
            self._apply_theme()
            self.changed.emit()

    def _apply_theme(self) -> None:
        check_icon = "tick-light.svg" if _is_light(self.theme.on_accent_color) else "tick-dark.svg"
        icon_directory = foreword_resources.ICON_PATH.parent.as_posix()
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.GeneralFont)
        font.setPointSizeF(max(font.pointSizeF(), _MIN_UI_FONT_POINTS) * self.ui_scale)
        self._application.setFont(font)
        self._application.setPalette(_create_palette(self.theme))
        sizes = {
            name: f"{2 * round(size * self.ui_scale / 2)}px"
            for name, size in _SCALED_SIZES_PIXELS.items()
        }
        indicator_size = _SCALED_SIZES_PIXELS["indicator_size"]
        sizes["radio_radius"] = f"{round(indicator_size * self.ui_scale / 2) + 2}px"
        icons = {"icons": icon_directory, "check_icon": check_icon}
        colors = encode_record(self.theme) | _get_disabled_colors(self.theme)
        self._application.setStyleSheet(_STYLE_SHEET_TEMPLATE.substitute(colors | sizes | icons))


def _get_disabled_colors(theme: Theme) -> dict[str, str]:
    """Return the text and border colors of disabled controls, by style sheet placeholder."""
    if theme.border_color != theme.text_color:
        return {"disabled": theme.border_color, "disabled_outline": theme.separator_color}
    # A contrast theme has one color for text, borders and separators.
    dimmed_color = _blend_colors(theme.text_color, theme.panel_color, 0.5)
    return {"disabled": dimmed_color, "disabled_outline": dimmed_color}


def create_editor_font(preferences: Preferences) -> QFont:
    font = QFont(preferences.font_family or DEFAULT_FONT_FAMILY)
    font.setPointSizeF(preferences.font_size * preferences.zoom_percent / 100)
    if preferences.letter_spacing:
        font.setLetterSpacing(QFont.SpacingType.PercentageSpacing, 100 + preferences.letter_spacing)
    return font


def apply_page_tint(theme: Theme, tint: str) -> Theme:
    """Return `theme` with the color named `tint` blended in. Contrast themes are unchanged."""
    if tint not in PAGE_TINT_COLORS or theme not in (THEMES["light"], THEMES["dark"]):
        return theme
    weight = 0.2 if _is_light(theme.page_color) else 0.05
    return replace(
        theme,
        page_color=_blend_colors(theme.page_color, PAGE_TINT_COLORS[tint], weight),
        panel_color=_blend_colors(theme.panel_color, PAGE_TINT_COLORS[tint], weight / 2),
    )


def _is_light(color: str) -> bool:
    return QColor(color).lightness() > 128


def _blend_colors(color: str, other_color: str, weight: float) -> str:
    """Interpolate linearly from `color` (`weight` 0) to `other_color` (`weight` 1)."""
    channel_pairs = zip(bytes.fromhex(color[1:]), bytes.fromhex(other_color[1:]), strict=True)
    return (
        "#"
        + bytes(
            round(channel + (other_channel - channel) * weight)
            for channel, other_channel in channel_pairs
        ).hex()
    )


def resolve_theme(name: str, scheme: Qt.ColorScheme, contrast: Qt.ContrastPreference) -> Theme:
    """Return the theme called `name`, or else the one for the system's `scheme` and `contrast`."""
    if name in THEMES:
        return THEMES[name]
    if contrast == Qt.ContrastPreference.HighContrast:
        return _get_contrast_theme()
    return THEMES["dark" if scheme == Qt.ColorScheme.Dark else "light"]


def _get_contrast_theme() -> Theme:
    # On Windows the user selects the high-contrast colors, which may be dark on light.
    if sys.platform == "win32":
        colors = map(ctypes.windll.user32.GetSysColor, _WINDOWS_COLOR_INDICES.values())
        return _create_contrast_theme(
            *("#" + color.to_bytes(3, "little").hex() for color in colors)
        )
    return THEMES["contrast"]


def _create_contrast_theme(page: str, text: str, accent: str, on_accent: str) -> Theme:
    base_theme = THEMES["light" if _is_light(page) else "contrast"]
    return Theme(
        page_color=page,
        panel_color=page,
        text_color=text,
        muted_color=text,
        accent_color=accent,
        on_accent_color=on_accent,
        highlight_color=_blend_colors(page, accent, 0.15),
        border_color=text,
        separator_color=text,
        error_color=base_theme.error_color,
        grammar_color=base_theme.grammar_color,
        punctuation_color=base_theme.punctuation_color,
    )


def _create_palette(theme: Theme) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(theme.page_color), QColor(theme.panel_color))
    for color, roles in (
        (theme.page_color, [role.Base, role.ToolTipBase]),
        (theme.panel_color, [role.AlternateBase]),
        (theme.text_color, [role.Text, role.WindowText, role.ButtonText, role.ToolTipText]),
        (theme.muted_color, [role.PlaceholderText]),
        (theme.accent_color, [role.Highlight, role.Accent, role.Link]),
        (theme.on_accent_color, [role.HighlightedText]),
        (theme.separator_color, [role.Mid]),
    ):
        for color_role in roles:
            palette.setColor(color_role, QColor(color))
    for color_role in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, color_role, QColor(theme.border_color))
    return palette
