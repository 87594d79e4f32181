"""The bar that hosts the chip strip, docked or floating, and assigns each chip its key label."""

from functools import partial

from PySide6.QtCore import QPoint, QRect, QSize, Signal
from PySide6.QtGui import QFont, QResizeEvent
from PySide6.QtWidgets import QFrame

from foreword.actions import KeyAction
from foreword.engine.candidate_list import CandidateList
from foreword.engine.key_bindings import ACTION_BY_SLOT
from foreword.settings import DEFAULT_KEY_BINDINGS, Preferences
from foreword_desktop.chips.strip import MORE_LABEL, ChipStrip
from foreword_desktop.services.key_bindings import get_key_name, requires_navigation
from foreword_desktop.services.theme import ThemeManager

_MAX_WINDOW_HEIGHT_FRACTION = 0.3
_MARGIN_PIXELS = 6


class ChipBar(QFrame):
    """Docks the `ChipStrip` above the editor, or floats it at the cursor and hides itself."""

    chip_clicked = Signal(int)
    chip_hovered = Signal(int)
    more_requested = Signal()
    hover_changed = Signal(bool)
    """Emitted with True when the pointer enters the strip, and with False when it leaves."""
    menu_requested = Signal(int, QPoint)
    layout_updated = Signal()

    def __init__(self, theme_manager: ThemeManager) -> None:
        super().__init__()
        self.setObjectName("chips")
        self.strip = ChipStrip(theme_manager, self)
        self.strip.setAccessibleName("Suggestions")
        self.chips = self.strip.chips
        self._preferences = Preferences()
        self._font = self.font()
        self._page_width = 0
        self._key_names = dict.fromkeys(DEFAULT_KEY_BINDINGS, "")
        self._more_key_requires_navigation = False
        self._has_candidates = False
        self.strip.hover_changed.connect(self.hover_changed)
        self.strip.more_button.clicked.connect(self.more_requested)
        for slot, chip in enumerate(self.chips):
            chip.clicked.connect(partial(self._on_chip_clicked, slot))
            chip.hovered.connect(partial(self.chip_hovered.emit, slot))
            chip.customContextMenuRequested.connect(partial(self._on_menu_requested, slot))

    def apply_preferences(self, preferences: Preferences, font: QFont, page_width: int) -> None:
        """Update the key names and layout. `page_width` is the text column's width in pixels."""
        self._preferences = preferences
        self._font = font
        self._page_width = page_width
        self._key_names = {
            action: get_key_name(action, preferences) for action in DEFAULT_KEY_BINDINGS
        }
        self._more_key_requires_navigation = requires_navigation(KeyAction.SHOW_MORE, preferences)
        if (is_floating := preferences.candidates_at_cursor) != self.strip.is_floating:
            self.strip.attach_to_parent(self.parentWidget() if is_floating else self, is_floating)
            self.setVisible(not is_floating)
        self.update_layout()

    def show_candidates(self, candidates: CandidateList) -> None:
        self._has_candidates = bool(candidates.words)
        best_slot = candidates.best_slot
        key_names = self._key_names
        if not (candidates.prefix or candidates.is_navigating):
            # In this state a character key such as "2" inserts its character, so omit its label.
            key_names = {
                action: "" if len(name.removeprefix("Shift+")) == 1 else name
                for action, name in key_names.items()
            }
        extra_key_by_slot = {best_slot: key_names[KeyAction.COMMIT_BEST]}
        if key_names[KeyAction.SELECT_NEXT] and best_slot is not None:
            for next_slot in candidates.list_slots_from(best_slot)[1:2]:
                extra_key_by_slot[next_slot] = key_names[KeyAction.SELECT_NEXT]
        for slot, chip in enumerate(self.chips):
            slot_keys = key_names[ACTION_BY_SLOT[slot]], extra_key_by_slot.get(slot)
            key_label = " · ".join(filter(None, slot_keys))
            chip.set_word(
                candidates.words.get(slot),
                candidates.prefix,
                key_label,
                is_highlighted=slot == best_slot,
            )
        is_more_key_active = candidates.is_navigating or not self._more_key_requires_navigation
        self.strip.more_button.set_word(
            MORE_LABEL if candidates.has_more else None,
            prefix="",
            key_label=key_names[KeyAction.SHOW_MORE] if is_more_key_active else "",
            is_highlighted=False,
        )
        self.strip.update_chip_geometry()

    def move_to_line(self, line_rect: QRect | None, viewport_rect: QRect) -> None:
        """Position the floating strip below `line_rect`, or above it if it does not fit.

        Both rectangles are in the coordinates of the strip's parent. None hides the strip.
        """
        strip = self.strip
        if line_rect:
            y_below = line_rect.bottom() + _MARGIN_PIXELS
            y_above = line_rect.top() - _MARGIN_PIXELS - strip.height()
            is_below = y_below + strip.height() <= viewport_rect.bottom() or y_above < 0
            max_x = self.window().width() - strip.width() - _MARGIN_PIXELS
            x = max(min(line_rect.left() - 2 * _MARGIN_PIXELS, max_x), _MARGIN_PIXELS)
            strip.move(x, y_below if is_below else y_above)
        should_show = line_rect is not None and self._has_candidates
        if strip.isHidden() == should_show:
            strip.setVisible(should_show)
            strip.raise_()

    def get_hovered_slot(self) -> int | None:
        return next((slot for slot, chip in enumerate(self.chips) if chip.underMouse()), None)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self.update_layout()

    def update_layout(self) -> None:
        """Lay out the strip. If docked, it aligns with the text column where the width allows."""
        window = self.window()
        if self.strip.is_floating:
            width = window.width() - 2 * _MARGIN_PIXELS
            left = 0
        else:
            width = self.width()
            left = max((width - self._page_width) // 2 - 2 * _MARGIN_PIXELS, _MARGIN_PIXELS)
        self.strip.compute_layout(
            self._preferences.candidate_count,
            self._preferences.phrases_enabled,
            self._key_names[KeyAction.SHOW_MORE],
            self._font,
            QSize(width, round(window.height() * _MAX_WINDOW_HEIGHT_FRACTION)),
            left,
        )
        self.setFixedHeight(self.strip.height() + 2)
        self.layout_updated.emit()

    def _on_chip_clicked(self, slot: int, _checked: bool = False) -> None:
        self.chip_clicked.emit(slot)

    def _on_menu_requested(self, slot: int, position: QPoint) -> None:
        self.menu_requested.emit(slot, self.chips[slot].mapToGlobal(position))
