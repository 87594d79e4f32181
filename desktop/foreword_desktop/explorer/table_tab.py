"""One Explorer tab: query controls, a result table, charts and export buttons."""

import io
import os
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QBuffer, Qt, QTimer, SignalInstance
from PySide6.QtWidgets import (
    QAbstractItemView,
    QHBoxLayout,
    QHeaderView,
    QPushButton,
    QSplitter,
    QTableWidget,
    QTableWidgetItem,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from foreword.analysis.table import CellValue, Table, format_cell, write_csv
from foreword.analysis.worker import AnalysisQuery
from foreword.errors import ForewordError, format_error_cause
from foreword.storage.save import save_bytes
from foreword_desktop.explorer.charts import Chart
from foreword_desktop.explorer.worker_client import AnalysisClient
from foreword_desktop.widgets.dialogs import (
    create_label,
    get_documents_directory,
    prompt_save_path,
    set_accessible_name,
    show_message,
)

_DEBOUNCE_MS = 150


class TableTab(QWidget):
    def __init__(
        self, title: str, analysis_client: AnalysisClient, is_transposed: bool = False
    ) -> None:
        super().__init__()
        self.title = title
        self._analysis_client = analysis_client
        self._is_transposed = is_transposed
        self._create_query: Callable[[], AnalysisQuery | None] = lambda: None
        self.query_result: Table | None = None
        self._latest_query: AnalysisQuery | None = None
        self._plotters: list[tuple[Callable[[Table], None], AnalysisQuery | None]] = []
        self._debounce_timer = QTimer(self, singleShot=True, interval=_DEBOUNCE_MS)
        self._debounce_timer.timeout.connect(self.refresh_table)

        self.table_widget = set_accessible_name(QTableWidget(), title)
        self.table_widget.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.table_widget.setTabKeyNavigation(False)
        self.table_widget.setShowGrid(False)
        self.table_widget.setAlternatingRowColors(True)
        self.table_widget.verticalHeader().hide()
        self.table_widget.horizontalHeader().setSectionResizeMode(
            QHeaderView.ResizeMode.ResizeToContents
        )
        self.chart_tabs = set_accessible_name(QTabWidget(), "Charts")
        self.status_label = create_label(role="muted")
        self._control_layout = QHBoxLayout()
        self._control_layout.addStretch()
        self._save_chart_button = QPushButton("Save chart as &PNG…", autoDefault=False)
        self._save_chart_button.clicked.connect(self._save_png)
        self._save_table_button = QPushButton("Save table as &CSV…", autoDefault=False)
        self._save_table_button.clicked.connect(self._save_csv)
        self._set_saving_enabled(False)
        self._create_layout()

    def set_query_factory(self, create_query: Callable[[], AnalysisQuery | None]) -> None:
        """`create_query` returns the query for the controls' current values, or None to skip it."""
        self._create_query = create_query

    def add_control(
        self, label: str, control: QWidget, changed_signal: SignalInstance | None
    ) -> None:
        if label:
            self._control_layout.insertWidget(
                self._control_layout.count() - 1, create_label(label, word_wrap=False)
            )
            set_accessible_name(control, label)
        self._control_layout.insertWidget(self._control_layout.count() - 1, control)
        self._control_layout.insertSpacing(self._control_layout.count() - 1, 8)
        if changed_signal:
            changed_signal.connect(lambda: self._debounce_timer.start())

    def add_chart(self, title: str, chart: Chart, query: AnalysisQuery | None = None) -> None:
        """Add `chart`, which plots the result of `query`, or by default this tab's table."""
        self.chart_tabs.addTab(set_accessible_name(chart.widget, title), title)
        self._plotters.append((chart.plot_table, query))
        self.chart_tabs.show()
        self._save_chart_button.show()

    def refresh_table(self) -> None:
        query = self._create_query()
        if self.isVisible() and query and query != self._latest_query:
            self._latest_query = query
            self.status_label.setText("Working…")
            self._analysis_client.submit_query(partial(self._handle_result, query), query)

    def showEvent(self, _: object) -> None:
        self.refresh_table()

    def _create_layout(self) -> None:
        self.splitter = splitter = QSplitter()
        splitter.addWidget(self.table_widget)
        splitter.addWidget(self.chart_tabs)
        splitter.setSizes([2500, 3000])
        footer_layout = QHBoxLayout()
        footer_layout.addWidget(self.status_label, 1)
        footer_layout.addWidget(self._save_chart_button)
        footer_layout.addWidget(self._save_table_button)
        layout = QVBoxLayout(self)
        layout.addLayout(self._control_layout)
        layout.addWidget(splitter, 1)
        layout.addLayout(footer_layout)
        self.chart_tabs.hide()
        self._save_chart_button.hide()

    def _handle_result(self, query: AnalysisQuery, result: Table | BaseException) -> None:
        if query != self._latest_query:
            # The result is stale, because a newer query has been submitted.
            return
        if isinstance(result, BaseException):
            self._latest_query = None
            result = Table([], [], format_error_cause(result))
        self.query_result = result
        self._set_saving_enabled(True)
        self.status_label.setText(
            result.note if result.rows or result.note else "Nothing was found."
        )
        self._populate_table(
            result.transpose_table() if self._is_transposed and result.rows else result
        )
        for plot_table, chart_query in self._plotters:
            if chart_query is None:
                plot_table(result)
            else:
                self._analysis_client.submit_query(partial(_plot_result, plot_table), chart_query)

    def _populate_table(self, table: Table) -> None:
        self.table_widget.setRowCount(0)
        self.table_widget.setColumnCount(len(table.columns))
        self.table_widget.setHorizontalHeaderLabels(list(table.columns))
        for column, cell in enumerate(table.rows[0] if table.rows else ()):
            if header := self.table_widget.horizontalHeaderItem(column):
                header.setTextAlignment(_get_cell_alignment(cell))
        self.table_widget.setRowCount(len(table.rows))
        for row, cells in enumerate(table.rows):
            for column, cell in enumerate(cells):
                item = QTableWidgetItem(format_cell(cell))
                item.setTextAlignment(_get_cell_alignment(cell))
                self.table_widget.setItem(row, column, item)

    def _set_saving_enabled(self, is_enabled: bool) -> None:
        self._save_table_button.setEnabled(is_enabled)
        self._save_chart_button.setEnabled(is_enabled)

    def _save_csv(self) -> None:
        table = self.query_result or Table([], [])
        csv_buffer = io.StringIO(newline=os.linesep)
        write_csv(csv_buffer, table.columns, table.rows)
        # Excel needs the BOM to detect UTF-8.
        self._save_file(".csv", csv_buffer.getvalue().encode("utf-8-sig"))

    def _save_png(self) -> None:
        png_buffer = QBuffer()
        self.chart_tabs.currentWidget().grab().save(png_buffer, "PNG")
        self._save_file(".png", bytes(png_buffer.data().data()))

    def _save_file(self, suffix: str, data: bytes) -> None:
        suggested_path = get_documents_directory() / f"{self.title}{suffix}"
        if path := prompt_save_path(self, "Save", suggested_path):
            try:
                save_bytes(path, data)
            except ForewordError as error:
                show_message(self, str(error))


def _get_cell_alignment(cell: CellValue) -> Qt.AlignmentFlag:
    horizontal_alignment = (
        Qt.AlignmentFlag.AlignLeft if isinstance(cell, str) else Qt.AlignmentFlag.AlignRight
    )
    return horizontal_alignment | Qt.AlignmentFlag.AlignVCenter


def _plot_result(plot_table: Callable[[Table], None], result: Table | BaseException) -> None:
    if isinstance(result, Table):
        plot_table(result)
