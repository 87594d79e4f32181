"""The base class and shared widgets of the wizard's pages."""

from enum import IntEnum

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QFormLayout,
    QFrame,
    QLabel,
    QScrollArea,
    QStyle,
    QVBoxLayout,
    QWidget,
    QWizardPage,
)

from foreword_desktop.widgets.dialogs import create_label, set_accessible_name

_INDICATOR_SPACING_PIXELS = 8


class WizardPageId(IntEnum):
    """Page IDs, in the order in which the pages are added to the wizard."""

    LANGUAGE = 0
    RECOMMENDATION = 1
    SOURCE = 2
    OPTIONS = 3
    PROGRESS = 4
    SUMMARY = 5


class BasePage(QWizardPage):
    """Page with a heading and a `body_layout`. It fits a small screen up to 200%, then scrolls."""

    def __init__(self, heading: str) -> None:
        super().__init__()
        self.setAccessibleName(heading)
        self.heading_label = create_label(heading, "heading")
        font = self.heading_label.font()
        font.setPointSizeF(font.pointSizeF() * 1.5)
        self.heading_label.setFont(font)
        content = QWidget()
        self.body_layout = QVBoxLayout(content)
        self.body_layout.setContentsMargins(14, 6, 14, 0)
        self.body_layout.setSpacing(8)
        self.body_layout.addWidget(self.heading_label)
        scroll_area = set_accessible_name(QScrollArea(widgetResizable=True), heading)
        scroll_area.setFrameShape(QFrame.Shape.NoFrame)
        scroll_area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll_area.setWidget(content)
        outer_layout = QVBoxLayout(self)
        outer_layout.setContentsMargins(0, 0, 0, 0)
        outer_layout.addWidget(scroll_area)

    def add_option_button(self, button: QAbstractButton, description: str = "") -> QLabel:
        """Add `button` with a label for `description` below it, and return that label."""
        description_label = create_label(description, "muted")
        option_layout = QVBoxLayout()
        indicator_width = self.style().pixelMetric(
            QStyle.PixelMetric.PM_IndicatorWidth, None, button
        )
        description_label.setContentsMargins(indicator_width + _INDICATOR_SPACING_PIXELS, 0, 0, 0)
        button.setAccessibleDescription(description)
        option_layout.setSpacing(1)
        option_layout.addWidget(button)
        option_layout.addWidget(description_label)
        self.body_layout.addLayout(option_layout)
        return description_label


class PropertyPanel(QFrame):
    """Framed panel of label and value pairs. It is hidden while empty."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("card")
        self._form = QFormLayout(self)
        self._form.setContentsMargins(14, 8, 14, 8)
        self._form.setHorizontalSpacing(24)
        self.values_by_label: dict[str, str] = {}

    def set_values(self, values_by_label: dict[str, str]) -> None:
        self.values_by_label = values_by_label
        while self._form.rowCount():
            self._form.removeRow(0)
        for label, value in values_by_label.items():
            self._form.addRow(create_label(label, "muted", word_wrap=False), create_label(value))
        self.setVisible(bool(values_by_label))
