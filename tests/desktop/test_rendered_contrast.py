"""Measures the text contrast of every control type in every state, from rendered pixels."""

import numpy as np
from PySide6.QtCore import QMargins, QPoint, QRect, Qt
from PySide6.QtGui import QColor, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QCheckBox,
    QComboBox,
    QHeaderView,
    QLabel,
    QLineEdit,
    QMenu,
    QMenuBar,
    QPlainTextEdit,
    QPushButton,
    QRadioButton,
    QTabBar,
    QToolButton,
    QWidget,
)

from foreword.documents.encoding import AmbiguousEncodingError
from foreword.user_dictionary.store import EntryStatus
from foreword_desktop.chips.chip import Chip
from foreword_desktop.explorer.window import ExplorerDialog
from foreword_desktop.services.theme import THEMES
from foreword_desktop.widgets.encoding_dialog import EncodingDialog
from support.rendered_views import compute_contrast_ratio, find_visible_widgets, iter_views

MIN_CONTRAST_RATIO = 4.5
MIN_DISABLED_CONTRAST_RATIO = 3
BORDER_MARGINS = QMargins(5, 5, 5, 5)
"""Margins excluded from each measurement, so that frame pixels are not measured as text."""
ICON_WIDTH_PIXELS = 44


def measure_contrast(widget, rect):
    """Return the highest contrast of any pixel in `rect` against its most frequent color."""
    window = widget.window()
    area = QRect(widget.mapTo(window, rect.topLeft()), rect.size())
    image = window.grab(area).toImage().convertToFormat(QImage.Format.Format_RGB32)
    colors, counts = np.unique(np.frombuffer(image.constBits(), np.uint32), return_counts=True)
    background = QColor(int(colors[counts.argmax()]))
    return max(compute_contrast_ratio(QColor(int(color)), background) for color in colors)


def iter_pointer_states(widget):
    """Set each combination of hover and focus on `widget`, and yield the name of that state."""
    for has_focus in (False, True):
        widget.setFocus() if has_focus else widget.clearFocus()
        for is_hovered in (True, False):
            widget.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, is_hovered)
            yield f"focus={has_focus} hover={is_hovered}"
    widget.clearFocus()


def iter_button_states(button):
    rect = button.rect() - BORDER_MARGINS
    if isinstance(button, QCheckBox | QRadioButton):
        rect = button.rect().adjusted(ICON_WIDTH_PIXELS, 0, 0, 0)
    for state in iter_pointer_states(button):
        for is_down in (True, False):
            button.setDown(is_down)
            yield f"{state} down={is_down}", button, rect
    was_enabled = button.isEnabled()
    button.setEnabled(False)
    yield "disabled", button, rect
    button.setEnabled(was_enabled)


def iter_row_states(view):
    model = view.model()
    viewport = view.viewport()
    for row in range(min(model.rowCount(view.rootIndex()), 2)):
        indexes = (model.index(row, column, view.rootIndex()) for column in range(4))
        index = next((index for index in indexes if len(str(index.data() or "")) > 1), None)
        if index is None:
            continue
        icon_width = ICON_WIDTH_PIXELS if index.data(Qt.ItemDataRole.DecorationRole) else 0
        for state in iter_pointer_states(view):
            for is_selected in (False, True):
                view.setCurrentIndex(index) if is_selected else view.clearSelection()
                rect = (view.visualRect(index) & viewport.rect()) - BORDER_MARGINS
                yield (
                    f"{state} selected={is_selected}",
                    viewport,
                    rect.adjusted(icon_width, 0, 0, 0),
                )


def iter_menu_states(menu):
    for action in [action for action in menu.actions() if action.text()][:3]:
        for active_action in (None, action):
            menu.setActiveAction(active_action)
            state = f"active={bool(active_action)}" if action.isEnabled() else "disabled"
            yield state, menu, menu.actionGeometry(action) - BORDER_MARGINS
    menu.setActiveAction(None)


def iter_states(control):
    """Yield the name of each state of `control`, and the widget and rectangle with its text."""
    if isinstance(control, QComboBox):
        for state in iter_pointer_states(control):
            yield (
                state,
                control,
                (control.rect() - BORDER_MARGINS).adjusted(0, 0, -ICON_WIDTH_PIXELS, 0),
            )
        control.showPopup()
        yield from iter_row_states(control.view())
        control.hidePopup()
        control.window().activateWindow()
    elif isinstance(control, QAbstractButton):
        yield from iter_button_states(control)
    elif isinstance(control, QHeaderView):
        yield "header", control, control.rect() - BORDER_MARGINS
    elif isinstance(control, QAbstractItemView):
        yield from iter_row_states(control)
    elif isinstance(control, QTabBar):
        for state in iter_pointer_states(control):
            for index in range(min(control.count(), 2)):
                yield f"{state} tab={index}", control, control.tabRect(index) - 2 * BORDER_MARGINS
    elif isinstance(control, QMenuBar):
        yield from iter_menu_states(control)
        for menu in map(QMenu.menuInAction, control.actions()):
            menu.popup(QPoint())
            yield from iter_menu_states(menu)
            menu.hide()
    elif isinstance(control, QLineEdit):
        text_rect = QRect(0, 0, control.fontMetrics().horizontalAdvance("0" * 3), control.height())
        text_rect = text_rect.adjusted(8, 5, 0, -5)
        for state in iter_pointer_states(control):
            for select in (control.selectAll, control.deselect):
                select()
                yield f"{state} {select.__name__}", control, text_rect
    elif isinstance(control, QPlainTextEdit):
        yield "normal", control, control.rect() - BORDER_MARGINS
    else:
        yield "normal", control, control.rect()


def has_text(control):
    if isinstance(control, QToolButton):
        return bool(control.text()) and control.icon().isNull() and not control.arrowType().value
    if isinstance(control, QLineEdit):
        return bool(control.text() or control.placeholderText())
    if isinstance(control, QAbstractButton | QLabel):
        return bool(control.text().strip() or (isinstance(control, Chip) and control.word))
    if isinstance(control, QHeaderView):
        return bool(control.count())
    if isinstance(control, QPlainTextEdit):
        return bool(control.toPlainText())
    return isinstance(control, QComboBox | QAbstractItemView | QTabBar | QMenuBar)


def get_style_key(control):
    """Return a key shared by controls that match the same style rules. One per key is measured."""
    is_checked = isinstance(control, QAbstractButton) and control.isChecked()
    is_default = isinstance(control, QPushButton) and control.isDefault()
    names = type(control).__name__, type(control.parent()).__name__, control.objectName()
    return (*names, control.property("role"), is_checked, is_default, control.isEnabled())


def iter_windows(driver):
    driver.services.model_manager.user_dictionary.set_word_status("Okonkwo", EntryStatus.ADDED)
    driver.load_with_cursor("My frend came to the |")
    yield driver.window
    driver.focus_editor()
    driver.press_keys("Ctrl+J")
    driver.qtbot.waitUntil(lambda: not driver.window.proofreading.session.is_busy)
    driver.window.notification_bar.post_message("A notice.")
    yield driver.window
    driver.focus_editor()
    yield from iter_views(driver)
    driver.window.wizard.reject()
    driver.trigger_menu("Model", "Explore")
    explorer = driver.window.findChild(ExplorerDialog)
    driver.qtbot.waitUntil(
        lambda: explorer.tabs_by_title["Sources"].query_result is not None, timeout=60_000
    )
    encoding_dialog = EncodingDialog(
        driver.window, AmbiguousEncodingError("a.txt", "UTF-8", b"Some text")
    )
    for dialog in (explorer, encoding_dialog):
        dialog.show()
        yield dialog
        dialog.reject()


def test_every_control_state_meets_the_minimum_contrast_in_every_theme(editor_driver):
    settings = editor_driver.services.settings
    failures = []
    measured_keys = set()
    # At 100% zoom, antialiasing leaves no pixel of a thin stroke at the full text color.
    settings.apply_values(zoom_percent=200)
    for window in iter_windows(editor_driver):
        controls = {
            get_style_key(widget): widget
            for widget in find_visible_widgets(window, QWidget)
            if widget.window() is window and has_text(widget)
        }
        controls = {
            key: control
            for key, control in controls.items()
            if key not in measured_keys and control.visibleRegion().rectCount()
        }
        measured_keys |= controls.keys()
        for theme in THEMES if controls else ():
            settings.apply_values(theme=theme)
            window.activateWindow()
            QTest.qWait(10)
            for key, control in controls.items():
                for state, widget, rect in iter_states(control):
                    is_disabled = state == "disabled" or not control.isEnabled()
                    ratio = measure_contrast(widget, rect)
                    if ratio < (MIN_DISABLED_CONTRAST_RATIO if is_disabled else MIN_CONTRAST_RATIO):
                        failures.append(f"{theme} {key} {state}: {ratio:.1f}")
    assert not failures, "\n".join(failures)
    assert {type_name for type_name, *_ in measured_keys} >= {
        *("KeyPresetComboBox", "QFontComboBox", "VoiceComboBox"),
        *("QPushButton", "QCheckBox", "QRadioButton", "QMenuBar", "QTabBar", "QLineEdit"),
        *("QListWidget", "ReplacementList", "Chip", "QHeaderView"),
    }


def test_disabled_button_is_dimmed_in_each_theme(launch_app):
    driver = launch_app()
    button = QPushButton("Skip", driver.window)
    button.show()
    for theme in THEMES:
        driver.services.settings.save_values(theme=theme)
        button.setEnabled(True)
        enabled_contrast = measure_contrast(button, button.rect())
        button.setEnabled(False)
        assert measure_contrast(button, button.rect()) < enabled_contrast / 2, theme
