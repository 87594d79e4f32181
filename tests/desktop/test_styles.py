import re
import shutil
import subprocess

import docx
import pytest
from PySide6.QtGui import QFontInfo
from PySide6.QtWidgets import QApplication

from foreword_desktop.editor.positions import create_selection
from foreword_desktop.services.theme import DEFAULT_FONT_FAMILY, THEMES
from support.corpora import REPOSITORY_ROOT


@pytest.mark.parametrize(
    ("initial_text", "keys", "expected_text"),
    [
        ("a wo|rd", ["Ctrl+B"], "a **wo|rd**"),
        ("a **wo|rd**", ["Ctrl+B"], "a wo|rd"),
        ("a |", ["Ctrl+B", "Ctrl+I", "x"], "a ***x|***"),
        ("a |", ["Ctrl+I", "Ctrl+I"], "a |"),
        ("a **b |**", ["Ctrl+B"], "a **b** |"),
        ("😀 b|", ["Ctrl+2"], "## 😀 b|"),
        ("## b|", ["Ctrl+2"], "b|"),
        ("|", ["Ctrl+Shift+T"], "% |"),
        ("a\nb|", ["Ctrl+A", "Ctrl+Shift+N"], "1. a\n2. b|"),
        ("- a\n- b|", ["Ctrl+A", "Ctrl+I"], "- *a*\n- *b|*"),
        ("- a|", ["Return"], "- a\n- |"),
        ("- a\n- |", ["Return"], "- a\n\n|"),
        ("- a\n- |", ["Alt+Shift+Right"], "- a\n    - |"),
        ("- a\n    - |", ["Return"], "- a\n- |"),
        ("1. a|\n2. b", ["Return"], "1. a\n2. |\n3. b"),
        ("1. a|\n2. b\n3. c", ["Return", "Return"], "1. a\n\n|\n2. b\n3. c"),
        ("1. a|\n2. b", ["Return", "Backspace"], "1. a\n|\n2. b"),
        ("1. a|\n2. b", ["Return", "Ctrl+Shift+L"], "1. a\n- |\n2. b"),
        ("1. a|\n2. b", ["Return", "Alt+Shift+Right"], "1. a\n    1. |\n2. b"),
        ("4. a\n    1. b\n    2. |", ["Return"], "4. a\n    1. b\n5. |"),
        ("1. a\n2. b|\n    - x\n3. c", ["Ctrl+Shift+N"], "1. a\nb|\n    - x\n2. c"),
        ("1. a\nb|", ["Ctrl+Shift+N"], "1. a\n2. b|"),
        ("3. Mai\n17. Juni|\n9. Juli", ["Return"], "3. Mai\n17. Juni\n18. |\n9. Juli"),
        ("a |", ["Ctrl+B", "Backspace"], "a |"),
        ("a |", ["Ctrl+B", "Return"], "a \n|"),
        ("- a |", ["Ctrl+I", "Return"], "- a\n- |"),
        ("**a*|*", ["Backspace"], "**a|*"),
        ("## b|", ["Home", "a"], "## a|b"),
        ("- b|", ["Home", "Home"], "|- b"),
        ("1990. |", ["Backspace"], "1990.|"),
        ("- **a |**", ["Return"], "- **a**\n- |"),
        ("*a| b*", ["Return"], "*a*\n*|b*"),
    ],
)
def test_formatting_commands_apply_and_undo(editor_driver, initial_text, keys, expected_text):
    editor_driver.load_with_cursor(initial_text)
    for key in keys:
        if len(key) == 1:
            editor_driver.type_text(key)
        else:
            editor_driver.press_keys(key)
    assert editor_driver.text_with_cursor == expected_text
    editor_driver.press_keys(*["Ctrl+Z"] * len(keys))
    assert editor_driver.editor.get_text() == initial_text.replace("|", "")


def test_markdown_highlighting_does_not_modify_the_document(launch_app, tmp_path):
    (path := tmp_path / "a.md").write_text("# Big\nsmall")
    driver = launch_app(path)
    driver.editor.grab()
    document = driver.editor.document()
    heading_height, body_height = (
        document.findBlockByNumber(index).layout().lineAt(0).height() for index in (0, 1)
    )
    assert heading_height > 1.2 * body_height
    assert not (document.isModified() or document.isUndoAvailable())
    assert driver.window.toolbar.buttons["heading"].isChecked()
    driver.window.toolbar.buttons["bullets"].click()
    assert driver.editor.get_text() == "- Big\nsmall"


def test_txt_file_disables_markdown_formatting(launch_app, tmp_path):
    (path := tmp_path / "a.txt").write_text("- **a**")
    driver = launch_app(path)
    driver.press_keys("End", "Return", "Ctrl+B", "Ctrl+S")
    driver.editor.grab()
    assert path.read_text() == "- **a**\n"
    assert "plain text" in driver.notification_text
    assert not driver.editor.document().firstBlock().layout().formats()


def test_markdown_delimiters_are_stripped_before_prediction(editor_driver):
    editor_driver.type_text("It is one of **")
    assert "the" in editor_driver.candidates
    assert "The" not in editor_driver.candidates


def test_clipboard_contains_html_and_round_trips_markdown(editor_driver):
    editor_driver.load_with_cursor("# Hi\nso **very good**|")
    editor_driver.editor.setTextCursor(create_selection(editor_driver.editor.document(), 0, 14))
    editor_driver.press_keys("Ctrl+X")
    html = QApplication.clipboard().mimeData().html()
    assert "<h1>Hi</h1>" in html
    assert "<b>very</b>" in html
    editor_driver.press_keys("Ctrl+V")
    assert editor_driver.editor.get_text() == "# Hi\nso **very good**"
    QApplication.clipboard().clear()


def test_docx_with_unsupported_features_is_saved_as_a_copy(launch_app, dialog_responder, tmp_path):
    original_path = next(
        (REPOSITORY_ROOT / "tests" / "fixtures").rglob("boxes-and-tracked-changes.docx")
    )
    driver = launch_app(shutil.copy(original_path, tmp_path / "task.docx"))
    assert "tracked changes" in driver.notification_text
    driver.type_text("Mine ")
    dialog_responder(tmp_path / "task.docx", "Yes", "Save elsewhere", tmp_path / "mine")
    driver.press_keys("Ctrl+S")
    driver.type_text("too ")
    driver.press_keys("Ctrl+S")
    assert (tmp_path / "task.docx").read_bytes() == original_path.read_bytes()
    assert docx.Document(tmp_path / "mine.docx").paragraphs[0].text.startswith("Mine too")


def test_cursor_line_keeps_a_margin_from_the_viewport_bottom(editor_driver):
    editor = editor_driver.editor
    for _ in range(40):
        editor_driver.type_text("a\n")
        cursor_rect = editor.cursorRect()
        assert editor.viewport().height() - cursor_rect.bottom() >= 1.5 * cursor_rect.height()


def test_font_letter_spacing_tint_and_zoom_settings_are_applied(editor_driver):
    def get_page_width():
        QApplication.processEvents()
        return editor_driver.editor.page_width

    def get_menu_font_height():
        QApplication.processEvents()
        return editor_driver.window.menuBar().fontMetrics().height()

    assert QFontInfo(editor_driver.editor.font()).family() == DEFAULT_FONT_FAMILY
    initial_page_width = get_page_width()
    initial_menu_height = get_menu_font_height()
    editor_driver.services.settings.apply_values(letter_spacing=20, page_tint="blue", theme="light")
    assert get_page_width() > 1.1 * initial_page_width
    page_color = editor_driver.editor.viewport().grab().toImage().pixelColor(1, 1)
    assert page_color.name() != THEMES["light"].page_color
    assert page_color.blue() > page_color.red()
    editor_driver.services.settings.apply_values(zoom_percent=200)
    assert get_menu_font_height() > 1.4 * initial_menu_height


def test_wrapped_list_item_has_a_hanging_indent(editor_driver):
    editor_driver.load_with_cursor("12. " + "a long item " * 60 + "|")
    for _ in range(30):
        editor_driver.type_text("on ")
        block = editor_driver.editor.textCursor().block()
        first_line, *wrapped_lines = map(block.layout().lineAt, range(block.layout().lineCount()))
        assert {round(line.x()) for line in wrapped_lines} == {round(first_line.cursorToX(4)[0])}
        assert (
            max(line.naturalTextRect().right() for line in wrapped_lines)
            <= first_line.rect().right() + 1
        )
        assert block.lineCount() == 1 + len(wrapped_lines)
    editor_driver.click_at(400)
    assert editor_driver.editor.textCursor().position() == 400


def test_default_file_name_is_derived_from_the_title(editor_driver):
    editor_driver.load_with_cursor("% Rain/snow: **why** it falls?\nText|")
    assert editor_driver.document.get_sibling_path(".docx").name == "Rain snow why it falls.docx"
    editor_driver.load_with_cursor("Dear Sir|")
    assert editor_driver.document.get_sibling_path(".txt").name == "Untitled.txt"


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler's pdftotext")
def test_pdf_export_renders_styles_without_markdown_delimiters(
    editor_driver, dialog_responder, tmp_path
):
    editor_driver.load_with_cursor("% Title\n# Heading\nSome **bold**\n1. item|")
    dialog_responder(pdf_path := tmp_path / "a.pdf")
    editor_driver.trigger_menu("File", "Export as PDF")
    bbox_xml = subprocess.check_output(["pdftotext", "-bbox", pdf_path, "-"], text=True)
    word_boxes = re.findall(r'yMin="(.*?)".*yMax="(.*?)">(.*)</word>', bbox_xml)
    heights = {word: float(bottom) - float(top) for top, bottom, word in word_boxes}
    assert heights.keys() == {"Title", "Heading", "Some", "bold", "1.", "item", "1"}
    assert heights["Title"] > 1.1 * heights["Heading"] > 1.3 * heights["Some"]


def test_docx_with_blank_lines_is_never_overwritten(launch_app, dialog_responder, tmp_path):
    document = docx.Document()
    for text in ("Question one", "", "Question two"):
        document.add_paragraph(text)
    document.save(path := tmp_path / "task.docx")
    original_bytes = path.read_bytes()
    driver = launch_app(path)
    assert "blank lines" in driver.notification_text
    driver.type_text("x")
    dialog_responder(path, "Yes", "Cancel")
    driver.press_keys("Ctrl+S")
    assert path.read_bytes() == original_bytes
    assert driver.document.is_unsaved


def test_docx_written_by_the_editor_is_saved_in_place(editor_driver, dialog_responder, tmp_path):
    editor_driver.load_with_cursor("```\na\n\n  b\n```\n|")
    dialog_responder(path := tmp_path / "a.docx")
    editor_driver.press_keys("Ctrl+S")
    editor_driver.type_text("More")
    editor_driver.press_keys("Ctrl+S")
    assert docx.Document(path).paragraphs[-1].text == "More"
