"""The Explorer dialog. Each tab submits a query to the analysis workers and shows the result."""

import sys
from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFileDialog,
    QLineEdit,
    QPushButton,
    QSpinBox,
    QTabWidget,
    QWidget,
)

from foreword.analysis.collocations import ASSOCIATION_MEASURES, CollocationAnalyzer
from foreword.analysis.ngram_queries import NgramFilter
from foreword.analysis.statistics import ModelStatistics
from foreword.analysis.table import Table
from foreword.analysis.worker import FileEvaluator, create_query
from foreword.ngram.model import NgramModel
from foreword_desktop.explorer.charts import BarChart, BoxPlot, CoverageChart, RankFrequencyChart
from foreword_desktop.explorer.table_tab import TableTab
from foreword_desktop.explorer.word_cloud import WordCloud
from foreword_desktop.explorer.worker_client import AnalysisClient
from foreword_desktop.services.theme import Theme
from foreword_desktop.widgets.dialogs import BaseDialog, set_accessible_name

_MAX_SPIN_BOX_VALUE = 2**31 - 1


class ExplorerDialog(BaseDialog):
    def __init__(
        self, model: NgramModel, analysis_client: AnalysisClient, theme: Theme, parent: QWidget
    ) -> None:
        tab_widget = set_accessible_name(QTabWidget(), "Views")
        super().__init__(parent, f"Explorer – {model.path.stem}", tab_widget, 60, 40)
        self.tab_widget = tab_widget
        self._analysis_client = analysis_client
        self._theme = theme
        self.tabs_by_title: dict[str, TableTab] = {}
        self.show_filtered_checkbox = QCheckBox("Show &filtered words")
        tab_widget.setCornerWidget(self.show_filtered_checkbox)
        self.finished.connect(analysis_client.close)
        self._add_sources_tab()
        self._add_top_ngrams_tab(model)
        self._add_distribution_tabs()
        self._add_lookup_tab("Look up", "Phrase", CollocationAnalyzer.find_successors)
        self._add_collocations_tab()
        self._add_lookup_tab("Associations", "Word", CollocationAnalyzer.find_cooccurrences)
        self._add_evaluation_tab()

    def _add_tab(self, title: str, is_transposed: bool = False) -> TableTab:
        self.tabs_by_title[title] = tab = TableTab(title, self._analysis_client, is_transposed)
        self.show_filtered_checkbox.toggled.connect(tab.refresh_table)
        self.tab_widget.addTab(tab, title)
        return tab

    def _add_sources_tab(self) -> None:
        tab = self._add_tab("Sources", is_transposed=True)
        tab.set_query_factory(
            lambda: create_query(ModelStatistics, ModelStatistics.get_source_table)
        )
        tab.add_chart("Words", BarChart(self._theme, value_column=3))
        tab.splitter.setSizes([3000, 2000])

    def _add_top_ngrams_tab(self, model: NgramModel) -> None:
        tab = self._add_tab("Commonest")
        order_combo_box = QComboBox()
        source_combo_box = QComboBox()
        stop_words_checkbox = QCheckBox("&Hide stop words")
        order_combo_box.addItems([f"{order}-grams" for order in range(1, model.info.order + 1)])
        source_combo_box.addItem("all")
        for (name,) in model.execute_query("SELECT name FROM sources"):
            source_combo_box.addItem(name, name)
        min_count_spin_box = QSpinBox(minimum=1, maximum=_MAX_SPIN_BOX_VALUE)
        max_count_spin_box = QSpinBox(maximum=_MAX_SPIN_BOX_VALUE)
        max_count_spin_box.setSpecialValueText("any")
        tab.add_control("Order", order_combo_box, order_combo_box.currentIndexChanged)
        tab.add_control("Source", source_combo_box, source_combo_box.currentIndexChanged)
        tab.add_control("Least count", min_count_spin_box, min_count_spin_box.valueChanged)
        tab.add_control("Most", max_count_spin_box, max_count_spin_box.valueChanged)
        tab.add_control("", stop_words_checkbox, stop_words_checkbox.toggled)
        tab.set_query_factory(
            lambda: create_query(
                ModelStatistics,
                ModelStatistics.get_top_ngram_table,
                NgramFilter(
                    order=order_combo_box.currentIndex() + 1,
                    source=source_combo_box.currentData(),
                    hide_stop_words=stop_words_checkbox.isChecked(),
                    show_filtered=self.show_filtered_checkbox.isChecked(),
                    min_count=min_count_spin_box.value(),
                    max_count=max_count_spin_box.value() or sys.maxsize,
                ),
            )
        )
        tab.add_chart("Bar chart", BarChart(self._theme, value_column=1))
        tab.add_chart("Word cloud", WordCloud(self._theme))

    def _add_distribution_tabs(self) -> None:
        counts_tab = self._add_tab("Counts", is_transposed=True)
        counts_tab.set_query_factory(
            lambda: create_query(ModelStatistics, ModelStatistics.get_distribution_table)
        )
        counts_tab.add_chart("Box plots", BoxPlot(self._theme))
        counts_tab.add_chart(
            "Rank and frequency",
            RankFrequencyChart(self._theme),
            create_query(ModelStatistics, ModelStatistics.get_rank_frequency_table),
        )
        coverage_tab = self._add_tab("Coverage")
        coverage_tab.set_query_factory(
            lambda: create_query(ModelStatistics, ModelStatistics.get_coverage_table)
        )
        coverage_tab.add_chart("Coverage curve", CoverageChart(self._theme))

    def _add_lookup_tab(
        self, title: str, label: str, method: Callable[[CollocationAnalyzer, str, bool], Table]
    ) -> None:
        tab = self._add_tab(title)
        line_edit = QLineEdit()
        tab.add_control(label, line_edit, line_edit.textChanged)
        tab.status_label.setText(f"Type a {label.lower()}.")
        tab.set_query_factory(
            lambda: (
                create_query(
                    CollocationAnalyzer,
                    method,
                    line_edit.text(),
                    self.show_filtered_checkbox.isChecked(),
                )
                if line_edit.text().strip()
                else None
            )
        )
        tab.add_chart("Bar chart", BarChart(self._theme, value_column=2))

    def _add_collocations_tab(self) -> None:
        tab = self._add_tab("Collocations")
        measure_combo_box = QComboBox()
        stop_words_checkbox = QCheckBox("&Hide stop words")
        measure_combo_box.addItems(list(ASSOCIATION_MEASURES))
        stop_words_checkbox.setChecked(True)
        tab.add_control("Measure", measure_combo_box, measure_combo_box.currentIndexChanged)
        tab.add_control("", stop_words_checkbox, stop_words_checkbox.toggled)
        tab.set_query_factory(
            lambda: create_query(
                CollocationAnalyzer,
                CollocationAnalyzer.find_collocations,
                measure_combo_box.currentText(),
                NgramFilter(
                    order=2,
                    hide_stop_words=stop_words_checkbox.isChecked(),
                    show_filtered=self.show_filtered_checkbox.isChecked(),
                ),
            )
        )
        tab.add_chart("Bar chart", BarChart(self._theme, value_column=2))

    def _add_evaluation_tab(self) -> None:
        tab = self._add_tab("Try it")
        button = QPushButton("Choose a &text file…", autoDefault=False)

        def prompt_evaluation_file() -> None:
            title = "Choose a text that the model has not read"
            file_name, _ = QFileDialog.getOpenFileName(self, title)
            if file_name:
                tab.set_query_factory(
                    lambda: create_query(
                        FileEvaluator, FileEvaluator.evaluate_file, Path(file_name)
                    )
                )
                tab.refresh_table()

        button.clicked.connect(prompt_evaluation_file)
        tab.add_control("", button, None)
        tab.status_label.setText("Foreword types your text, taking every right chip, and counts.")
