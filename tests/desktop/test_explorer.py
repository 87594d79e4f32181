import pytest
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QLineEdit, QPushButton

from support.editor_driver import click_button


@pytest.fixture
def explorer(editor_driver):
    editor_driver.trigger_menu("Model", "Explore")
    window = editor_driver.window.findChild(QDialog)
    yield window
    window.reject()


def open_tab(explorer, qtbot, title, configure_tab=lambda _: None):
    tab = explorer.tabs_by_title[title]
    tab.query_result = None if title != "Sources" else tab.query_result
    explorer.tab_widget.setCurrentWidget(tab)
    configure_tab(tab)
    qtbot.waitUntil(
        lambda: tab.query_result is not None and tab.status_label.text() != "Working…",
        timeout=30_000,
    )
    return tab


def test_every_tab_loads_and_the_editor_still_accepts_input(
    editor_driver, explorer, qtbot, dialog_responder, tmp_path
):
    def create_query_setter(text):
        return lambda tab: tab.findChild(QLineEdit).setText(text)

    def select_input_file(tab):
        (tmp_path / "mine.txt").write_text("One of the best.")
        dialog_responder(tmp_path / "mine.txt")
        click_button(tab, "Choose")

    for title, configure_tab, expected_first_cell in (
        ("Sources", lambda _: None, "Bytes"),
        ("Commonest", lambda _: None, "the"),
        ("Counts", lambda _: None, "Terms"),
        ("Coverage", lambda _: None, "1"),
        ("Look up", create_query_setter("rather"), "than"),
        ("Collocations", lambda _: None, "united states"),
        ("Associations", create_query_setter("united"), "states"),
        ("Try it", select_input_file, "Words"),
    ):
        assert (
            open_tab(explorer, qtbot, title, configure_tab).table_widget.item(0, 0).text()
            == expected_first_cell
        )
    editor_driver.focus_editor()
    editor_driver.type_text("rather ")
    assert editor_driver.candidates[0] == "than"


def test_save_buttons_are_disabled_until_the_query_completes(explorer, qtbot):
    buttons = explorer.tabs_by_title["Commonest"].findChildren(QPushButton)
    save_buttons = [button for button in buttons if button.text().startswith("Save")]
    assert [button.isEnabled() for button in save_buttons] == [False, False]
    open_tab(explorer, qtbot, "Commonest")
    assert [button.isEnabled() for button in save_buttons] == [True, True]


def test_filtered_table_and_chart_can_be_saved(explorer, qtbot, dialog_responder, tmp_path):
    def select_bigrams_without_stop_words(tab):
        tab.findChild(QComboBox).setCurrentText("2-grams")
        tab.findChild(QCheckBox).setChecked(True)
        tab.refresh_table()

    tab = open_tab(explorer, qtbot, "Commonest", select_bigrams_without_stop_words)
    tab.chart_tabs.setCurrentIndex(1)
    dialog_responder(tmp_path / "table", tmp_path / "cloud")
    click_button(tab, "Save table")
    click_button(tab, "Save chart")
    lines = (tmp_path / "table.csv").read_text(encoding="utf-8-sig").splitlines()
    assert lines[0] == "N-gram,Count"
    assert lines[1].startswith("united states,")
    image = QImage(tmp_path / "cloud.png")
    assert len({image.pixel(x, image.height() // 2) for x in range(image.width())}) > 2
