"""Iterates over the application's windows and pages, and computes contrast ratios."""

from PySide6.QtGui import QColor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QTabWidget, QWidget

from support.editor_driver import click_button
from support.voices import start_mock_voice


def compute_contrast_ratio(*colors):
    """Return the WCAG contrast ratio of two `colors`, from 1 to 21."""

    def compute_luminance(color):
        color = QColor(color)
        red, green, blue = (
            channel / 12.92 if channel <= 0.04045 else ((channel + 0.055) / 1.055) ** 2.4
            for channel in (color.redF(), color.greenF(), color.blueF())
        )
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue

    dark, light = sorted(map(compute_luminance, colors))
    return (light + 0.05) / (dark + 0.05)


def iter_views(editor_driver):
    """Yield each window, once for each of its pages."""
    start_mock_voice(editor_driver)
    editor_driver.press_keys("Ctrl+F")
    yield editor_driver.window
    for menu_labels in (("Edit", "Settings"), ("Words", "My words")):
        editor_driver.trigger_menu(*menu_labels)
        dialog = QApplication.activeModalWidget()
        tabs = dialog.findChild(QTabWidget)
        for index in range(tabs.count()):
            tabs.setCurrentIndex(index)
            yield dialog
        dialog.reject()
    editor_driver.trigger_menu("Model", "Build")
    wizard = editor_driver.window.wizard
    for _ in range(3):
        yield wizard
        if wizard.currentPage() is wizard.recommendation_page:
            click_button(wizard, "Other choices")
        wizard.next()
    yield wizard


def find_visible_widgets(window, widget_type):
    # Qt updates one level of nested layouts per event loop iteration, regardless of elapsed time.
    for _ in range(6):
        QTest.qWait(4)
    return [
        widget
        for widget in window.findChildren(QWidget)
        if isinstance(widget, widget_type) and widget.isVisible()
    ]
