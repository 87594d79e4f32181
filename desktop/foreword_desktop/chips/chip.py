"""The button that displays one candidate.

It paints its own text, so Qt cannot interpret a candidate as rich text or as a mnemonic.
"""

import math
from functools import lru_cache
from typing import NamedTuple

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QEnterEvent,
    QFont,
    QFontMetricsF,
    QPainter,
    QPaintEvent,
    QPen,
    QPixmap,
)
from PySide6.QtWidgets import QAbstractButton, QSizePolicy
from rapidfuzz.distance import Prefix

from foreword.text.tokenizer import normalize_word
from foreword_desktop.services.theme import Theme, ThemeManager
from foreword_desktop.widgets.icons import create_pixmap, open_painter

_KEY_FONT_SCALE = 0.62
_MIN_FONT_SCALE = 0.6
_DEFAULT_WIDTH_CHARS = 13
_HEIGHT_LINES = 2.1
_WIDTH_SAMPLE_TEXT = "the quick fox "
# Baseline offsets from the top of the frame, as fractions of its height.
_WORD_BASELINE_FRACTION = 0.55
_KEY_BASELINE_FRACTION = 0.88
_FRAME_INSET_PIXELS = 1.5
_OPAQUE_ATTRIBUTE = Qt.WidgetAttribute.WA_OpaquePaintEvent


class FontFace:
    """A scaled font with its metrics. `measure_width(text)` returns a cached width in pixels."""

    def __init__(self, font: QFont, scale: float = 1, is_bold: bool = False) -> None:
        self.font = QFont(font)
        self.font.setPointSizeF(font.pointSizeF() * scale)
        self.font.setWeight(QFont.Weight.DemiBold if is_bold else QFont.Weight.Normal)
        self.metrics = QFontMetricsF(self.font)
        self.measure_width = lru_cache(maxsize=1024)(self._measure_uncached_width)

    def elide_text(self, text: str, max_width: float) -> str:
        return self.metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, max_width)

    def _measure_uncached_width(self, text: str) -> float:
        return self.metrics.horizontalAdvance(text)


class ChipFontMetrics:
    """The font faces and pixel dimensions that all chips of one strip share."""

    def __init__(self, font: QFont, scale: float = 1) -> None:
        self.regular_face = FontFace(font, scale)
        self.bold_face = FontFace(font, scale, is_bold=True)
        self.key_face = FontFace(font, scale * _KEY_FONT_SCALE)
        sample_width = self.regular_face.measure_width(_WIDTH_SAMPLE_TEXT)
        self.average_char_width = sample_width / len(_WIDTH_SAMPLE_TEXT)
        self.horizontal_padding = math.ceil(1.3 * self.average_char_width)
        """Sum of the left and right padding, in pixels."""
        width = round(_DEFAULT_WIDTH_CHARS * self.average_char_width) + self.horizontal_padding
        height = round(self.regular_face.metrics.height() * _HEIGHT_LINES)
        self.default_size = QSize(width, height)

    def compute_chip_width(self, word: str, key_label: str) -> int:
        """Return the minimum width, in pixels, of a chip that displays `word` and `key_label`."""
        text_width = max(self.bold_face.measure_width(word), self.key_face.measure_width(key_label))
        return math.ceil(text_width) + self.horizontal_padding


class _BackgroundStyle(NamedTuple):
    """The chip state that determines its background pixmap. It is part of the cache key."""

    key_label: str
    is_highlighted: bool
    is_active: bool
    """Whether the chip is highlighted or hovered."""
    is_flat: bool
    is_opaque: bool


class Chip(QAbstractButton):
    """A button for one candidate slot. If `word` is None, it is blank but retains its geometry."""

    hovered = Signal()

    def __init__(self, theme_manager: ThemeManager, is_flat: bool = False) -> None:
        """Create an empty chip. If `is_flat`, it has a frame only while it is hovered."""
        super().__init__()
        self._theme_manager = theme_manager
        self.word: str | None = None
        self.key_label = ""
        self.is_highlighted = False
        self.is_flat = is_flat
        self._display_text = ""
        self._prefix_length = 0
        self._chip_metrics: ChipFontMetrics | None = None
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.setAccessibleName("Empty chip")
        self.setEnabled(False)

    @property
    def chip_metrics(self) -> ChipFontMetrics:
        self._chip_metrics = self._chip_metrics or ChipFontMetrics(self.font())
        return self._chip_metrics

    def set_chip_metrics(self, chip_metrics: ChipFontMetrics) -> None:
        self.setFont(chip_metrics.regular_face.font)
        self._chip_metrics = chip_metrics

    @property
    def required_width(self) -> int:
        """Width in pixels at which the text needs no scaling; 0 if the chip is empty."""
        if not self.word:
            return 0
        return self.chip_metrics.compute_chip_width(self._display_text, self.key_label)

    def set_word(self, word: str | None, prefix: str, key_label: str, is_highlighted: bool) -> None:
        """Display `word`, of which the user has typed `prefix`. Repaint only on a change."""
        prefix_length = Prefix.similarity(normalize_word(word or ""), normalize_word(prefix))
        old_state = self.word, self.key_label, self.is_highlighted, self._prefix_length
        if (word, key_label, is_highlighted, prefix_length) == old_state:
            return
        self.word = word
        self.key_label = key_label
        self.is_highlighted = is_highlighted
        self._prefix_length = prefix_length
        self._display_text = (word or "").replace("\n", " ↵ ")
        self.setEnabled(word is not None)
        self.setAccessibleName(word or "Empty chip")
        self.setAccessibleDescription(f"Suggestion, {key_label}".rstrip(", ") if word else "")
        self.update()

    def sizeHint(self) -> QSize:
        return self.chip_metrics.default_size

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self._chip_metrics = None
        super().changeEvent(event)

    def enterEvent(self, event: QEnterEvent) -> None:
        super().enterEvent(event)
        self.hovered.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = self._theme_manager.theme
        is_opaque = self.testAttribute(_OPAQUE_ATTRIBUTE)
        with QPainter(self) as painter:
            if self.word and not (self.is_flat and self.width() < self.required_width):
                is_active = self.is_highlighted or self.underMouse()
                style = _BackgroundStyle(
                    self.key_label, self.is_highlighted, is_active, self.is_flat, is_opaque
                )
                key_face = self.chip_metrics.key_face
                background = _render_background(
                    self.width(), self.height(), self.devicePixelRatio(), style, key_face, theme
                )
                painter.drawPixmap(0, 0, background)
                self._paint_word(painter, _get_frame_rect(self.size()))
            elif is_opaque:
                painter.fillRect(self.rect(), theme.panel_color)

    def _paint_word(self, painter: QPainter, frame_rect: QRectF) -> None:
        """Paint the typed prefix in the regular face, and the completion in the bold face.

        Text that is too wide is scaled down to at least _MIN_FONT_SCALE, and then elided.
        """
        theme = self._theme_manager.theme
        metrics = self.chip_metrics
        text = self._display_text
        available_width = self.width() - metrics.horizontal_padding * 0.75
        scale = available_width / max(metrics.bold_face.measure_width(text), 1)
        if scale < 1:
            metrics = ChipFontMetrics(self.font(), max(scale, _MIN_FONT_SCALE))
        if scale < _MIN_FONT_SCALE:
            text = metrics.bold_face.elide_text(text, available_width)
        prefix_length = len(text) if self.is_flat else self._prefix_length
        prefix = text[:prefix_length]
        completion = text[prefix_length:]
        prefix_width = metrics.regular_face.measure_width(prefix)
        text_width = prefix_width + metrics.bold_face.measure_width(completion)
        x = frame_rect.center().x() - text_width / 2
        y = frame_rect.top() + frame_rect.height() * _WORD_BASELINE_FRACTION
        _draw_text(painter, prefix, metrics.regular_face, theme.muted_color, x, y)
        _draw_text(painter, completion, metrics.bold_face, theme.text_color, x + prefix_width, y)


@lru_cache(maxsize=48)
def _render_background(
    width: int,
    height: int,
    pixel_ratio: float,
    style: _BackgroundStyle,
    key_face: FontFace,
    theme: Theme,
) -> QPixmap:
    """Return a pixmap of a chip's frame and key label, without the candidate text."""
    size = QSize(width, height)
    pixmap = create_pixmap(size, pixel_ratio, theme.panel_color if style.is_opaque else "")
    frame_rect = _get_frame_rect(size)
    with open_painter(pixmap) as painter:
        if style.is_active or not style.is_flat:
            outline_color = theme.accent_color if style.is_active else theme.border_color
            outline_width = 2 if style.is_highlighted else 1
            corner_radius = frame_rect.height() / 5
            painter.setPen(QPen(QColor(outline_color), outline_width))
            painter.setBrush(QColor(theme.highlight_color if style.is_active else theme.page_color))
            painter.drawRoundedRect(frame_rect, corner_radius, corner_radius)
        x = frame_rect.center().x() - key_face.measure_width(style.key_label) / 2
        y = frame_rect.top() + frame_rect.height() * _KEY_BASELINE_FRACTION
        key_color = theme.accent_color if style.is_highlighted else theme.muted_color
        _draw_text(painter, style.key_label, key_face, key_color, x, y)
    return pixmap


def _get_frame_rect(size: QSize) -> QRectF:
    inset = _FRAME_INSET_PIXELS
    return QRectF(inset, inset, size.width() - 2 * inset, size.height() - 2 * inset)


def _draw_text(
    painter: QPainter, text: str, face: FontFace, color: str, x: float, baseline_y: float
) -> None:
    if text:
        painter.setFont(face.font)
        painter.setPen(color)
        painter.drawText(QPointF(x, baseline_y), text)
