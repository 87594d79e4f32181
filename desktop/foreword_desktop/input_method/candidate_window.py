"""The floating window that displays candidates over another application."""

from functools import partial

from PySide6.QtCore import QEvent, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QEnterEvent, QGuiApplication, QMouseEvent
from PySide6.QtWidgets import QApplication, QFrame, QHBoxLayout, QLayout, QToolButton

from foreword.actions import KeyAction
from foreword.engine.candidate_list import PHRASE_SLOT, CandidateList
from foreword.engine.key_bindings import ACTION_BY_SLOT
from foreword.input_method.key_bindings import is_key_active, resolve_key_bindings
from foreword.input_method.protocol import Rect
from foreword.settings import MAX_CANDIDATE_COUNT, SettingsStore
from foreword_desktop.chips.chip import Chip, ChipFontMetrics
from foreword_desktop.services.event_loop import connect_scoped
from foreword_desktop.services.theme import ThemeManager
from foreword_desktop.widgets.dialogs import create_label, set_accessible_name

_SPACING_PIXELS = 4
_CONTROL_WIDTH_PIXELS = 24
_PHRASE_COLUMN_SPAN = 2
_FONT_SCALE = 0.85
"""The font size of the chips, relative to the editor's font size."""
_MAX_COORDINATE_CHARS = 6
_WINDOW_FLAGS = (
    Qt.WindowType.Tool
    | Qt.WindowType.FramelessWindowHint
    | Qt.WindowType.WindowStaysOnTopHint
    | Qt.WindowType.X11BypassWindowManagerHint
    | Qt.WindowType.WindowDoesNotAcceptFocus
)


class CandidateWindow(QFrame):
    """A frameless row of chips, at the caret or at a pinned position, that never takes focus."""

    chip_clicked = Signal(int)
    hover_changed = Signal(bool, object)
    """Emitted with whether the pointer is over the window, and the hovered slot or None."""
    menu_requested = Signal(object, QPoint)
    """Emitted with the slot (None for the menu button) and the menu's global position."""

    def __init__(self, theme_manager: ThemeManager, settings: SettingsStore) -> None:
        super().__init__(None, _WINDOW_FLAGS)
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.setWindowTitle("Foreword chips")
        self.setAccessibleName("Suggestions")
        self.setFrameShape(QFrame.Shape.StyledPanel)
        self._settings = settings
        self._caret_rect = Rect()
        self._was_dragged = False
        self._drag_offset: QPoint | None = None
        self.chips = [Chip(theme_manager) for _ in range(MAX_CANDIDATE_COUNT + 1)]
        drag_handle = create_label("⋮⋮", "muted", word_wrap=False)
        drag_handle.setCursor(Qt.CursorShape.SizeAllCursor)
        menu_button = set_accessible_name(QToolButton(autoRaise=True), "Choices")
        menu_button.setText("⋯")
        menu_button.clicked.connect(
            lambda: self.menu_requested.emit(None, menu_button.mapToGlobal(QPoint()))
        )
        self._layout = layout = QHBoxLayout(self)
        layout.setContentsMargins(
            2 * _SPACING_PIXELS, _SPACING_PIXELS, _SPACING_PIXELS, _SPACING_PIXELS
        )
        layout.setSpacing(_SPACING_PIXELS)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        for control in (drag_handle, menu_button):
            control.setFixedWidth(_CONTROL_WIDTH_PIXELS)
            layout.addWidget(control)
        for slot, chip in enumerate(self.chips):
            layout.addWidget(chip)
            chip.clicked.connect(partial(self._on_chip_clicked, slot))
            chip.hovered.connect(partial(self.hover_changed.emit, True, slot))
            chip.customContextMenuRequested.connect(partial(self._on_context_menu_requested, slot))
        self._apply_settings()
        connect_scoped(self, settings.changed, self._apply_settings)

    def show_candidates(self, candidates: CandidateList, caret_rect: Rect) -> None:
        """Show `candidates` near `caret_rect`, or hide the window if there are none."""
        if not candidates.words:
            self.hide()
            return
        prefix = candidates.prefix
        for slot, slot_key in self._key_by_slot.items():
            is_best = slot == candidates.best_slot
            key_names = (self._best_key, slot_key) if is_best else (slot_key,)
            key_label = next((name for name in key_names if is_key_active(name, prefix)), "")
            self.chips[slot].set_word(candidates.words.get(slot), prefix, key_label, is_best)
        self.chips[PHRASE_SLOT].setVisible(PHRASE_SLOT in candidates.words)
        # Within a line, the window moves only between words, and only while it is not hovered.
        is_new_line = caret_rect.y != self._caret_rect.y
        is_new_word = caret_rect != self._caret_rect and not prefix
        if not self.isVisible() or is_new_line or (is_new_word and not self.underMouse()):
            self._caret_rect = caret_rect
            self._update_position()
        self.show()

    def enterEvent(self, event: QEnterEvent) -> None:
        self.hover_changed.emit(True, None)

    def leaveEvent(self, event: QEvent) -> None:
        self.hover_changed.emit(False, None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        is_on_drag_handle = event.position().x() < self.chips[0].x()
        self._drag_offset = event.position().toPoint() if is_on_drag_handle else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._drag_offset is not None:
            self.move(event.globalPosition().toPoint() - self._drag_offset)
            self._was_dragged = True

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._drag_offset is not None and self._was_dragged:
            self.pin_position()
        self._drag_offset = None
        self._was_dragged = False

    def pin_position(self) -> None:
        """Store the current position in the settings, so the window stops tracking the caret."""
        self._settings.apply_values(candidate_window_position=f"{self.x()},{self.y()}")

    def _apply_settings(self) -> None:
        values = self._settings.values
        visible_slots = list(range(values.candidate_count))
        column_count = values.candidate_count
        if values.phrases_enabled:
            visible_slots.append(PHRASE_SLOT)
            column_count += _PHRASE_COLUMN_SPAN
        key_bindings = resolve_key_bindings(values.input_method_key_bindings)
        self._key_by_slot = {slot: key_bindings[ACTION_BY_SLOT[slot]] for slot in visible_slots}
        self._best_key = key_bindings[KeyAction.COMMIT_BEST]
        font = QApplication.font()
        font.setFamily(values.font_family or font.family())
        font.setPointSizeF(max(values.font_size * _FONT_SCALE, font.pointSizeF()))
        metrics = ChipFontMetrics(font)
        reserved_width = 2 * _CONTROL_WIDTH_PIXELS + 6 * _SPACING_PIXELS
        available_width = self.screen().availableGeometry().width() - reserved_width
        column_width = min(
            metrics.default_size.width(), available_width // column_count - _SPACING_PIXELS
        )
        for slot, chip in enumerate(self.chips):
            chip.set_chip_metrics(metrics)
            chip.setFixedWidth(column_width * (_PHRASE_COLUMN_SPAN if slot == PHRASE_SLOT else 1))
            chip.setVisible(slot in visible_slots)
        self._layout.activate()
        # This size includes the phrase chip, so that showing it does not move the other chips.
        self._full_size = self.sizeHint()
        phrase_chip = self.chips[PHRASE_SLOT]
        phrase_chip.setVisible(values.phrases_enabled and phrase_chip.word is not None)
        self._update_position()

    def _update_position(self) -> None:
        """Move the window to its pinned position or to the caret, clamped to the screen."""
        caret_rect = _convert_to_logical_pixels(self._caret_rect)
        position = QPoint(
            caret_rect.left() - self.chips[0].x(), caret_rect.bottom() + _SPACING_PIXELS
        )
        x_text, _, y_text = self._settings.values.candidate_window_position.partition(",")
        is_pinned = x_text.removeprefix("-").isdecimal() and y_text.removeprefix("-").isdecimal()
        if is_pinned:
            position = QPoint(
                int(x_text[:_MAX_COORDINATE_CHARS]), int(y_text[:_MAX_COORDINATE_CHARS])
            )
        anchor_point = position if is_pinned else caret_rect.topLeft()
        screen_rect = (QGuiApplication.screenAt(anchor_point) or self.screen()).availableGeometry()
        max_x = screen_rect.right() - self._full_size.width() + 1
        max_y = screen_rect.bottom() - self._full_size.height() + 1
        if position.y() > max_y and not is_pinned:
            position.setY(caret_rect.top() - _SPACING_PIXELS - self._full_size.height())
        self.move(
            max(min(position.x(), max_x), screen_rect.left()),
            max(min(position.y(), max_y), screen_rect.top()),
        )

    def _on_chip_clicked(self, slot: int, _checked: bool = False) -> None:
        self.chip_clicked.emit(slot)

    def _on_context_menu_requested(self, slot: int, position: QPoint) -> None:
        self.menu_requested.emit(slot, self.chips[slot].mapToGlobal(position))


def _convert_to_logical_pixels(caret_rect: Rect) -> QRect:
    """Return `caret_rect` in logical pixels. Qt scales each screen from its top-left corner."""
    for screen in QGuiApplication.screens():
        origin = screen.geometry().topLeft()
        pixel_ratio = screen.devicePixelRatio()
        top_left = origin + (QPoint(caret_rect.x, caret_rect.y) - origin) / pixel_ratio
        if screen.geometry().contains(top_left):
            return QRect(top_left.x(), top_left.y(), 1, round(caret_rect.height / pixel_ratio) + 1)
    return QRect(caret_rect.x, caret_rect.y, caret_rect.width, caret_rect.height)
