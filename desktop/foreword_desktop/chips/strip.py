"""Layout of the chips. A chip's geometry changes only when a long candidate needs more width."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from PySide6.QtCore import QEvent, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QEnterEvent, QFont, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from foreword.engine.candidate_list import PHRASE_SLOT
from foreword_desktop.chips.chip import Chip, ChipFontMetrics
from foreword_desktop.services.theme import ThemeManager

MORE_LABEL = "More"

_GAP_PIXELS = 6
_PHRASE_WIDTH_COLUMNS = 1.5
"""Default width of the phrase chip, in word columns. A long phrase expands it."""
_MIN_WIDTH_FRACTION = 0.55
"""Minimum column width, relative to the default. Below it, frequent words shift adjacent chips."""
_FONT_SCALES = (1, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4)


def compute_chip_edges(
    default_edges: Sequence[int], required_widths: Sequence[int], available_width: int
) -> list[int]:
    """Return the x coordinates of one row's chip boundaries, shifted minimally from the defaults.

    `default_edges` has one more element than `required_widths`. All values are in pixels. A wide
    chip expands into the unused width of its neighbors and the margins. Only if the sum of
    `required_widths` exceeds `available_width` are all widths scaled down.
    """
    if (total_width := sum(required_widths)) > available_width:
        required_widths = [width * available_width // total_width for width in required_widths]
    edges = list(default_edges)
    for index, width in enumerate(required_widths):
        edges[index + 1] = max(edges[index + 1], edges[index] + width)
    edges[-1] = min(edges[-1], available_width)
    for index, width in reversed(list(enumerate(required_widths))):
        edges[index] = min(edges[index], edges[index + 1] - width)
    return edges


def split_into_rows(slot_count: int, row_count: int) -> list[range]:
    """Return the slot range of each row. Row lengths differ by at most one."""
    boundaries = [math.ceil(slot_count * index / row_count) for index in range(row_count + 1)]
    return [range(start, stop) for start, stop in pairwise(boundaries)]


class _ChipRow(NamedTuple):
    chips: list[Chip]
    default_edges: list[int]
    """Default x coordinates of the chip boundaries, in pixels; one more than there are chips."""
    top: int


class ChipStrip(QWidget):
    """Container that lays out one chip per slot, and the More button, in one or more rows."""

    hover_changed = Signal(bool)

    def __init__(self, theme_manager: ThemeManager, parent: QWidget) -> None:
        super().__init__(parent)
        self._theme_manager = theme_manager
        self.chips = [Chip(theme_manager) for _ in range(PHRASE_SLOT + 1)]
        self.more_button = Chip(theme_manager, is_flat=True)
        self.is_floating = False
        self._rows: list[_ChipRow] = []
        self._available_width = 0
        self._chip_height = 0
        self._geometry_by_chip: dict[Chip, QRect] = {}
        for chip in (*self.chips, self.more_button):
            chip.setParent(self)

    def attach_to_parent(self, parent: QWidget | None, is_floating: bool) -> None:
        """Reparent the strip to `parent`. If `is_floating`, it is initially hidden."""
        self.is_floating = is_floating
        self.setParent(parent)
        self.move(0, 0)
        self.setVisible(not is_floating)

    def compute_layout(
        self,
        slot_count: int,
        has_phrase: bool,
        more_key_label: str,
        font: QFont,
        available_size: QSize,
        left: int,
    ) -> None:
        """Compute the default geometry of `slot_count` word chips within `available_size`.

        It uses as few equal-width rows as possible, and scales `font` down only if they exceed the
        available height. The rows start at the x coordinate `left` if the width allows.
        """
        self._available_width = available_size.width() - _GAP_PIXELS
        phrase_columns = _PHRASE_WIDTH_COLUMNS if has_phrase else 0
        for scale in _FONT_SCALES:
            metrics = ChipFontMetrics(font, scale)
            cell_size = metrics.default_size + QSize(_GAP_PIXELS, _GAP_PIXELS)
            more_width = metrics.compute_chip_width(MORE_LABEL, more_key_label) + _GAP_PIXELS
            for row_count in range(1, slot_count + 1):
                word_columns = math.ceil(slot_count / row_count)
                total_columns = word_columns + phrase_columns
                # With several rows, the More button is above the phrase chip and adds no width.
                extra_width = 0 if has_phrase and row_count > 1 else more_width
                max_column_width = (self._available_width - extra_width) / total_columns
                column_width = min(cell_size.width(), max_column_width)
                if column_width >= cell_size.width() * _MIN_WIDTH_FRACTION:
                    break
            if row_count * cell_size.height() <= available_size.height():
                break
        words_width = round(word_columns * column_width)
        total_width = round(total_columns * column_width) + extra_width
        left = max(min(left, self._available_width - total_width), 0)
        self._rows = []
        self._chip_height = metrics.default_size.height()
        for row_index, slots in enumerate(split_into_rows(slot_count, row_count)):
            chips = [self.chips[slot] for slot in slots]
            edges = [left + words_width * index // len(slots) for index in range(len(slots) + 1)]
            if row_index == 0:
                chips.append(self.more_button)
                edges.append(edges[-1] + more_width)
            if row_index == row_count - 1 and has_phrase:
                chips.append(self.chips[PHRASE_SLOT])
                edges.append(left + total_width)
            self._rows.append(_ChipRow(chips, edges, _GAP_PIXELS + row_index * cell_size.height()))
        for chip in (*self.chips, self.more_button):
            chip.set_chip_metrics(metrics)
            # WA_OpaquePaintEvent avoids repainting the parent. Polish first, because applying the
            # style sheet clears that attribute.
            chip.ensurePolished()
            chip.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
            chip.setVisible(any(chip in row.chips for row in self._rows))
            chip.update()
        self.resize(available_size.width(), row_count * cell_size.height() + _GAP_PIXELS)
        self.update_chip_geometry()

    def update_chip_geometry(self) -> None:
        """Fit the chips to their current words. Only chips whose geometry differs are moved."""
        content_rect = QRect()
        for chips, default_edges, top in self._rows:
            widths = [chip.required_width + _GAP_PIXELS if chip.word else 0 for chip in chips]
            if sum(widths) > self._available_width and self.more_button in chips:
                # Let the More button collapse. Its key binding remains active.
                widths[chips.index(self.more_button)] = 0
            if chips[-1] is self.chips[PHRASE_SLOT]:
                edges = self._compute_phrase_row_edges(default_edges, widths)
            else:
                edges = compute_chip_edges(default_edges, widths, self._available_width)
            for chip, left, right in zip(chips, edges, edges[1:], strict=False):
                width = max(right - left - _GAP_PIXELS, 0)
                geometry = QRect(left + _GAP_PIXELS, top, width, self._chip_height)
                if self._geometry_by_chip.get(chip) != geometry:
                    self._geometry_by_chip[chip] = geometry
                    chip.setGeometry(geometry)
                if chip.word:
                    content_rect |= geometry
        if self.is_floating:
            self.resize(
                content_rect.right() + 1 + _GAP_PIXELS, content_rect.bottom() + 1 + _GAP_PIXELS
            )

    def _compute_phrase_row_edges(
        self, default_edges: list[int], required_widths: list[int]
    ) -> list[int]:
        """Return the edges of the row that ends with the phrase chip.

        A long phrase expands only into unused width, and shifts no word chip during a hover.
        """
        *word_widths, phrase_width = required_widths
        *_, phrase_left, phrase_right = default_edges
        reserved_width = sum(word_widths)
        if self.underMouse():
            reserved_width = max(reserved_width, phrase_left)
        max_phrase_width = max(self._available_width - reserved_width, phrase_right - phrase_left)
        widths = [*word_widths, min(phrase_width, max_phrase_width)]
        return compute_chip_edges(default_edges, widths, self._available_width)

    def enterEvent(self, event: QEnterEvent) -> None:
        self.hover_changed.emit(True)

    def leaveEvent(self, event: QEvent) -> None:
        self.hover_changed.emit(False)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.is_floating:
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(self._theme_manager.theme.separator_color)
                painter.setBrush(QColor(self._theme_manager.theme.panel_color))
                painter.drawRoundedRect(self.rect().toRectF().adjusted(0.5, 0.5, -0.5, -0.5), 9, 9)
