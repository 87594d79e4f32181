"""The toolbar above the chip bar: the tab bar, and buttons for the most frequent actions."""

import math

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QFrame, QHBoxLayout, QTabBar, QToolButton

from foreword_desktop.services.theme import ThemeManager
from foreword_desktop.widgets.icons import create_themed_icon

_GROUP_SPACING_PIXELS = 14


class ToolBar(QFrame):
    def __init__(self, tab_bar: QTabBar, theme_manager: ThemeManager) -> None:
        super().__init__()
        self.setObjectName("toolbar")
        self.setAccessibleName("Toolbar")
        self._theme_manager = theme_manager
        self.buttons: dict[str, QToolButton] = {}
        """The tool buttons, keyed by icon name."""
        self._layout = QHBoxLayout(self)
        self._layout.setContentsMargins(8, 0, 10, 0)
        self._layout.setSpacing(2)
        self._layout.addWidget(tab_bar)
        theme_manager.changed.connect(self._update_icons)

    def add_action_groups(
        self, tab_actions: dict[str, QAction], *groups: dict[str, QAction]
    ) -> None:
        """Add `tab_actions` beside the tab bar, and `groups` at the right edge.

        Each dictionary maps icon names to actions.
        """
        for group in (tab_actions, *groups):
            for icon_name, action in group.items():
                self._layout.addWidget(self._create_button(icon_name, action))
            if group is tab_actions:
                self._layout.addStretch(1)
            elif group is not groups[-1]:
                self._layout.addSpacing(_GROUP_SPACING_PIXELS)
        self._update_icons()

    def _create_button(self, icon_name: str, action: QAction) -> QToolButton:
        label = action.text().replace("&", "").rstrip("…")
        shortcut = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(f"{label} ({shortcut})" if shortcut else label)
        action.setIconVisibleInMenu(False)
        self.buttons[icon_name] = button = QToolButton()
        button.setDefaultAction(action)
        button.setAccessibleName(label)
        # Keyboard users reach the same actions through the menus.
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        return button

    def _update_icons(self) -> None:
        icon_size = round(20 * self._theme_manager.ui_scale)
        device_pixels = math.ceil(icon_size * self.devicePixelRatioF())
        for icon_name, button in self.buttons.items():
            button.defaultAction().setIcon(
                create_themed_icon(icon_name, self._theme_manager.theme, device_pixels)
            )
            button.setIconSize(QSize(icon_size, icon_size))
