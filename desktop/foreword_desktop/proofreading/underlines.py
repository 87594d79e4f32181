"""Draws underlines: dashed for grammar, dotted for punctuation, wavy or double for spelling."""

from collections.abc import Iterator
from functools import lru_cache
from typing import cast

from PySide6.QtCore import QLineF, QPointF, QRect, QRectF, QSize
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, QPixmap
from PySide6.QtWidgets import QPlainTextEdit

from foreword.engine.finding_store import DocumentFinding
from foreword.proofreading.finding import FindingKind
from foreword_desktop.services.theme import Theme
from foreword_desktop.widgets.icons import create_pixmap, open_painter

# Dimensions of the wavy underline, as multiples of the base line width.
_HALF_PERIOD_WIDTH = 3.5
_WAVE_PEN_WIDTH = 1.2
_WAVE_MARGIN = 3

_WAVE_AMPLITUDE_RATIO = 0.7
"""Vertical offset of each curve's control point, as a fraction of the half period."""

# Dimensions of the dashed and dotted underlines, as multiples of the base line width.
_DASH_PERIOD = 10
_DASH_GAP = 3.5
_DASH_THICKNESS = 1.8
_DOT_PERIOD = 5
_DOT_DIAMETER = 2.8


class UnderlinePainter:
    """Draws underlines during one paint event. Call `seek_paragraph` before each paragraph."""

    def __init__(self, view: QPlainTextEdit, painter: QPainter, theme: Theme) -> None:
        self._view = view
        self._painter = painter
        self._theme = theme
        self._line_width = max(view.fontMetrics().height() / 20, 1)
        self._block = view.firstVisibleBlock()
        self._block_origin = QPointF()

    def seek_paragraph(self, paragraph_index: int, area: QRect) -> bool:
        """Select the paragraph to draw in, and return whether it intersects `area`."""
        self._block = self._view.document().findBlockByNumber(paragraph_index)
        block_rect = self._view.blockBoundingGeometry(self._block).translated(
            self._view.contentOffset()
        )
        self._block_origin = block_rect.topLeft()
        return block_rect.top() <= area.bottom() and area.top() <= block_rect.bottom()

    def draw_underline(self, finding: DocumentFinding, start: int, end: int) -> None:
        kind = finding.finding.kind
        painter = self._painter
        line_width = self._line_width
        is_wavy = kind == FindingKind.MISSPELLING or (
            kind == FindingKind.SPACING and " " not in finding.source_text
        )
        for segment in self._iter_underline_segments(start, end):
            if kind == FindingKind.GRAMMAR:
                self._draw_dashes(segment)
            elif kind == FindingKind.PUNCTUATION:
                self._draw_dots(segment)
            elif is_wavy:
                pixel_ratio = self._view.devicePixelRatio()
                margin = round(_WAVE_MARGIN * line_width)
                wave = _render_wave(
                    round(segment.dx()), margin, line_width, self._theme.error_color, pixel_ratio
                )
                painter.drawPixmap(round(segment.x1()) - margin, round(segment.y1()) - margin, wave)
            else:
                painter.setPen(QPen(QColor(self._theme.accent_color), round(line_width)))
                painter.drawLines(
                    [segment.translated(0, sign * round(line_width)) for sign in (-1, 1)]
                )

    def _draw_dashes(self, segment: QLineF) -> None:
        """Draw whole dashes from end to end of `segment`, and at least two."""
        dash_count = max(round(segment.dx() / (_DASH_PERIOD * self._line_width)), 2)
        gap = min(_DASH_GAP * self._line_width, segment.dx() / 4)
        period = (segment.dx() + gap) / dash_count
        thickness = round(_DASH_THICKNESS * self._line_width)
        top = round(segment.y1() - thickness / 2)
        color = QColor(self._theme.grammar_color)
        for index in range(dash_count):
            left = round(segment.x1() + index * period)
            self._painter.fillRect(QRectF(left, top, round(period - gap), thickness), color)

    def _draw_dots(self, segment: QLineF) -> None:
        """Draw round dots along `segment`, and at least two."""
        dot_count = max(round(segment.dx() / (_DOT_PERIOD * self._line_width)), 2)
        radius = _DOT_DIAMETER * self._line_width / 2
        path = QPainterPath()
        for index in range(dot_count):
            path.addEllipse(segment.pointAt((index + 0.5) / dot_count), radius, radius)
        self._painter.save()
        self._painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._painter.fillPath(path, QColor(self._theme.punctuation_color))
        self._painter.restore()

    def _iter_underline_segments(self, start: int, end: int) -> Iterator[QLineF]:
        """Yield a segment for each display line of the document span from `start` to `end`."""
        block_start = self._block.position()
        layout = self._block.layout()
        start = start - block_start
        end = end - block_start
        while start < end and (line := layout.lineForTextPosition(start)).isValid():
            segment_end = min(end, max(line.textStart() + line.textLength(), start + 1))
            y = line.y() + line.ascent() + line.descent() * 0.8
            x_coordinates = (
                cast(tuple[float, int], line.cursorToX(offset))[0]
                for offset in (start, segment_end)
            )
            left, right = sorted(x_coordinates)
            yield QLineF(left, y, right, y).translated(self._block_origin)
            start = segment_end


@lru_cache(maxsize=200)
def _render_wave(
    width: int, margin: int, line_width: float, color: str, pixel_ratio: float
) -> QPixmap:
    path = QPainterPath(QPointF(margin, margin))
    half_period_count = max(round(width / (_HALF_PERIOD_WIDTH * line_width)), 2)
    half_period = width / half_period_count
    for index in range(half_period_count):
        x = margin + index * half_period
        amplitude = _HALF_PERIOD_WIDTH * line_width * _WAVE_AMPLITUDE_RATIO * (-1) ** index
        path.quadTo(x + half_period / 2, margin + amplitude, x + half_period, margin)
    pixmap = create_pixmap(QSize(width + 2 * margin, 2 * margin), pixel_ratio)
    with open_painter(pixmap) as painter:
        painter.strokePath(path, QPen(QColor(color), _WAVE_PEN_WIDTH * line_width))
    return pixmap
