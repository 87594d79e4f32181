"""Creates menu actions and records their keyboard shortcuts."""

from collections.abc import Callable

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu

StandardKey = QKeySequence.StandardKey
_CANDIDATE_KEYS = {f"{shift}F{number}" for number in range(1, 11) for shift in ("", "Shift+")}


class ActionRegistry:
    def __init__(self) -> None:
        self.labels_by_shortcut: dict[str, str] = {}
        """Maps each action's primary shortcut to the label of its menu item."""

    def add_action(
        self, menu: QMenu, label: str, callback: Callable[[], object], *keys: StandardKey | str
    ) -> QAction:
        """Add an action that calls `callback` to `menu`, and return it.

        `keys` are shortcut strings or platform standard keys. Shortcuts that are reserved for
        candidates (_CANDIDATE_KEYS) are omitted.
        """
        bindings = (
            QKeySequence.keyBindings(key) if isinstance(key, StandardKey) else [QKeySequence(key)]
            for key in keys
        )
        shortcuts = dict.fromkeys(
            sequence.toString() for sequences in bindings for sequence in sequences
        )
        available_shortcuts = [
            shortcut for shortcut in shortcuts if shortcut not in _CANDIDATE_KEYS
        ]
        action = menu.addAction(label, lambda: callback())
        action.setShortcuts([QKeySequence(shortcut) for shortcut in available_shortcuts])
        self.labels_by_shortcut |= dict.fromkeys(
            available_shortcuts[:1], label.replace("&", "").rstrip("…")
        )
        return action
