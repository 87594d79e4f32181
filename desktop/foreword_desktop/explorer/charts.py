"""Charts of analysis tables, drawn with PyQtGraph."""

from typing import Protocol

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from foreword.analysis.table import Table
from foreword_desktop.services.theme import Theme

_MAX_BARS = 20
_LINE_STYLES = (
    Qt.PenStyle.SolidLine,
    Qt.PenStyle.DashLine,
    Qt.PenStyle.DotLine,
    Qt.PenStyle.DashDotLine,
)


class Chart(Protocol):
    @property
    def widget(self) -> QWidget: ...

    def plot_table(self, table: Table) -> None: ...


class _BaseChart:
    def __init__(self, theme: Theme, x_label: str = "", y_label: str = "") -> None:
        self._theme = theme
        self.widget = pg.PlotWidget(background=theme.page_color, enableMenu=False)
        self.widget.setAntialiasing(True)
        self.widget.setMouseEnabled(x=False, y=False)
        self.widget.hideButtons()
        self.widget.getPlotItem().setContentsMargins(12, 14, 22, 10)
        for side, label in (("bottom", x_label), ("left", y_label)):
            axis = self.widget.getAxis(side)
            axis.setPen(theme.border_color)
            axis.setTextPen(theme.text_color)
            axis.enableAutoSIPrefix(False)
            if label:
                axis.setLabel(label)

    def _set_log_ticks(self, side: str) -> None:
        self.widget.getAxis(side).setTicks([[(power, f"{10**power:,}") for power in range(10)]])


class BarChart(_BaseChart):
    """Bars for the first _MAX_BARS rows, with labels from column 0, values from `value_column`."""

    def __init__(self, theme: Theme, value_column: int) -> None:
        super().__init__(theme)
        self._value_column = value_column
        self.widget.invertY(True)

    def plot_table(self, table: Table) -> None:
        rows = [
            row
            for row in table.rows[:_MAX_BARS]
            if row[0] != "total" or "Source" not in table.columns
        ]
        self.widget.clear()
        self.widget.getAxis("left").setTicks([[(y, str(row[0])) for y, row in enumerate(rows)]])
        if rows:
            widths = [float(row[self._value_column]) for row in rows]
            bars = pg.BarGraphItem(x0=0, y=range(len(rows)), width=widths, height=0.7)
            bars.setOpts(brush=self._theme.accent_color, pen=pg.mkPen(None))
            self.widget.addItem(bars)
            self.widget.setLabel("bottom", table.columns[self._value_column])
            self.widget.getAxis("bottom").tickStrings = lambda values, *_: [
                *map(_format_si_number, values)
            ]


def _format_si_number(number: float) -> str:
    """Format `number` with a k or M suffix, because long axis labels would overlap."""
    for factor, prefix in ((1e6, "M"), (1e3, "k")):
        if number >= factor:
            return f"{number / factor:g}{prefix}"
    return f"{number:g}"


class BoxPlot(_BaseChart):
    """Box plot for each order: quartiles, whiskers to the minimum and 99th percentile.

    A dot shows the maximum.
    """

    def __init__(self, theme: Theme) -> None:
        super().__init__(theme, "Order", "Count")
        self._set_log_ticks("left")

    def plot_table(self, table: Table) -> None:
        self.widget.clear()
        pen = pg.mkPen(self._theme.accent_color, width=2)
        for order, _total, _mean, *quantiles in table.rows:
            x = int(order)
            minimum, q1, median, q3, p99, maximum = np.log10(np.array(quantiles, float))
            self.widget.plot(
                [x, x], [minimum, p99], pen=pen, symbol="_", symbolPen=pen, symbolSize=24
            )
            box = pg.BarGraphItem(
                x=[x], y0=[q1], y1=[q3], width=0.5, pen=pen, brush=self._theme.highlight_color
            )
            self.widget.addItem(box)
            self.widget.plot(
                [x - 0.25, x + 0.25], [median] * 2, pen=pg.mkPen(self._theme.text_color, width=3)
            )
            self.widget.plot(
                [x], [maximum], symbol="o", symbolBrush=self._theme.accent_color, symbolPen=None
            )
        self.widget.getAxis("bottom").setTicks(
            [[(int(order), f"{order}-grams") for order, *_ in table.rows]]
        )


class RankFrequencyChart(_BaseChart):
    def __init__(self, theme: Theme) -> None:
        super().__init__(theme, "Rank", "Count")
        self._set_log_ticks("left")
        self._set_log_ticks("bottom")
        self.widget.addLegend(offset=(-10, 10), labelTextColor=theme.text_color)

    def plot_table(self, table: Table) -> None:
        self.widget.clear()
        orders, ranks, counts = np.array(table.rows, float).reshape(-1, 3).T
        colors = (
            self._theme.accent_color,
            self._theme.error_color,
            self._theme.text_color,
            self._theme.muted_color,
        )
        for order, (color, line_style) in enumerate(zip(colors, _LINE_STYLES, strict=True), 1):
            if (order_mask := orders == order).any():
                pen = pg.mkPen(color, width=2, style=line_style)
                self.widget.plot(
                    np.log10(ranks[order_mask]),
                    np.log10(counts[order_mask]),
                    pen=pen,
                    name=f"{order}-grams",
                )


class CoverageChart(_BaseChart):
    def __init__(self, theme: Theme) -> None:
        super().__init__(theme, "Commonest words", "Per cent of the text")
        self._set_log_ticks("bottom")
        self.widget.setYRange(0, 100)

    def plot_table(self, table: Table) -> None:
        self.widget.clear()
        word_counts, coverage = np.array(table.rows, float).reshape(-1, 2).T
        self.widget.plot(
            np.log10(word_counts), coverage, pen=pg.mkPen(self._theme.accent_color, width=3)
        )
        for percent in (50, 90) if len(word_counts) else ():
            index = coverage.searchsorted(percent)
            x = np.log10(word_counts[index])
            y = coverage[index]
            self.widget.plot(
                [x], [y], symbol="o", symbolBrush=self._theme.error_color, symbolPen=None
            )
            label = pg.TextItem(
                f"{percent}%: {word_counts[index]:,.0f} words",
                self._theme.text_color,
                anchor=(-0.08, 0),
            )
            label.setPos(x, y)
            self.widget.addItem(label)
