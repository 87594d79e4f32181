"""Word cloud chart. Words are positioned along a spiral, the most frequent at the center."""

import math

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from foreword.analysis.table import Table
from foreword_desktop.services.theme import Theme

_MAX_WORDS = 60
_LAYOUT_RECT = QRectF(-450, -330, 900, 660)
"""Logical coordinates of the layout, which is computed once and scaled to the widget."""


class WordCloud(QWidget):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self._word_counts: list[tuple[str, float]] = []
        self._word_layout: list[tuple[str, QFont, QRectF]] | None = None

    @property
    def widget(self) -> QWidget:
        return self

    def plot_table(self, table: Table) -> None:
        self._word_counts = [(str(row[0]), float(row[1])) for row in table.rows[:_MAX_WORDS]]
        self._word_layout = None
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        self._word_layout = self._word_layout or self._compute_layout()
        colors = (self._theme.accent_color, self._theme.text_color, self._theme.muted_color)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(self._theme.page_color))
            painter.translate(self.rect().center())
            scale = min(self.width() / _LAYOUT_RECT.width(), self.height() / _LAYOUT_RECT.height())
            painter.scale(scale, scale)
            for rank, (text, font, rect) in enumerate(self._word_layout):
                painter.setFont(font)
                painter.setPen(QColor(colors[rank % len(colors)]))
                painter.drawText(
                    rect, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, text
                )

    def _compute_layout(self) -> list[tuple[str, QFont, QRectF]]:
        """Return the text, font and rectangle of each word that fits in _LAYOUT_RECT."""
        angles = (math.sqrt(step) * 2.6 for step in range(900))
        spiral = [
            QPointF(5.6 * angle * math.cos(angle), 4.1 * angle * math.sin(angle))
            for angle in angles
        ]
        word_layout: list[tuple[str, QFont, QRectF]] = []
        mean_length = sum(len(text) for text, _ in self._word_counts) / max(
            len(self._word_counts), 1
        )
        for text, count in self._word_counts:
            font = self.font()
            _, max_count = self._word_counts[0]
            font.setPixelSize(
                round(10 + 115 / math.sqrt(mean_length) * math.sqrt(count / max_count))
            )
            rect = QRectF(
                0, 0, QFontMetricsF(font).horizontalAdvance(text) + 12, font.pixelSize() * 1.2
            )
            obstacle = QRectF()
            for center in spiral:
                rect.moveCenter(center)
                if _LAYOUT_RECT.contains(rect) and not rect.intersects(obstacle):
                    obstacle = next(
                        (
                            other_rect
                            for _, _, other_rect in word_layout
                            if other_rect.intersects(rect)
                        ),
                        QRectF(),
                    )
                    if obstacle.isNull():
                        word_layout.append((text, font, rect))
                        break
        return word_layout
