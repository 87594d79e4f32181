from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QAccessible
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox

from foreword.engine.candidate_list import PHRASE_SLOT, CandidateList
from foreword.engine.key_bindings import KEY_PRESETS
from foreword_desktop.chips.strip import compute_chip_edges
from foreword_desktop.widgets import accessibility


def get_global_rect(widget, rect=None):
    rect = rect or widget.rect()
    return QRect(widget.mapToGlobal(rect.topLeft()), rect.size())


@given(st.lists(st.integers(0, 400), min_size=1, max_size=9), st.integers(0, 200))
def test_every_chip_gets_its_required_width_when_the_total_fits(required_widths, left):
    default_edges = [left + 100 * edge for edge in range(len(required_widths) + 1)]
    edges = compute_chip_edges(default_edges, required_widths, 1100)
    widths = [right - left for left, right in pairwise(edges)]
    assert edges[0] >= 0
    assert edges[-1] <= 1100
    assert min(widths) >= 0
    assert sum(required_widths) > 1100 or all(
        map(int.__ge__, widths, required_widths, strict=False)
    )
    assert max(required_widths) > 100 or edges == default_edges


@pytest.mark.parametrize("zoom_percent", [100, 200])
def test_long_words_are_not_clipped_and_an_empty_slot_is_blank(editor_driver, zoom_percent):
    editor_driver.window.resize(1366, 740)
    editor_driver.services.settings.apply_values(zoom_percent=zoom_percent)
    QTest.qWait(10)
    chip_bar = editor_driver.window.chip_bar
    words = {0: "internationalists", 2: "internationalist", 4: "inter"}
    chip_bar.show_candidates(CandidateList(words, 2))
    for slot in words:
        assert chip_bar.chips[slot].width() >= chip_bar.chips[slot].required_width
        assert chip_bar.chips[slot].font().pointSizeF() == editor_driver.editor.font().pointSizeF()
    image = chip_bar.chips[PHRASE_SLOT].grab().toImage()
    assert len({image.pixel(x, image.height() // 2) for x in range(image.width())}) == 1


@pytest.mark.parametrize(("candidate_count", "expected_row_count"), [(5, 1), (7, 2), (9, 2)])
def test_zoomed_chips_wrap_into_rows_of_equal_width(
    editor_driver, candidate_count, expected_row_count
):
    editor_driver.window.resize(1366, 740)
    editor_driver.services.settings.apply_values(
        zoom_percent=200, candidate_count=candidate_count, font_family="DejaVu Sans"
    )
    QTest.qWait(10)
    chip_bar = editor_driver.window.chip_bar
    row_rects = {}
    chip_bar.show_candidates(CandidateList(dict.fromkeys(range(candidate_count), "a"), 0))
    for chip in chip_bar.chips[:candidate_count]:
        row_rects[chip.y()] = row_rects.get(chip.y(), QRect()) | chip.geometry()
        assert get_global_rect(chip_bar).contains(get_global_rect(chip))
    assert len(row_rects) == expected_row_count
    assert len({(row.left(), row.right()) for row in row_rects.values()}) == 1


@pytest.mark.parametrize("zoom_percent", [100, 200])
def test_floating_strip_never_overlaps_the_cursor_line(editor_driver, zoom_percent):
    editor = editor_driver.editor
    strip = editor_driver.window.chip_bar.strip
    editor_driver.services.settings.apply_values(
        candidates_at_cursor=True, zoom_percent=zoom_percent
    )
    sides = set()
    for keys in ["we went to the ", "sea and to the ", "\n\n"] * 10:
        editor_driver.type_text(keys)
        QApplication.processEvents()
        cursor_rect = get_global_rect(editor.viewport(), editor.cursorRect())
        strip_rect = get_global_rect(strip)
        assert strip.isVisible()
        assert get_global_rect(editor_driver.window).contains(strip_rect)
        assert (
            min(
                abs(strip_rect.top() - cursor_rect.bottom()),
                abs(cursor_rect.top() - strip_rect.bottom()),
            )
            < 12
        )
        assert strip_rect.top() > cursor_rect.bottom() or strip_rect.bottom() < cursor_rect.top()
        sides.add("below" if strip_rect.top() > cursor_rect.bottom() else "above")
    # At 100% zoom the strip always fits in the bottom margin below the last line.
    assert sides == ({"below"} if zoom_percent == 100 else {"below", "above"})
    word = editor_driver.candidates[1]
    QTest.mouseClick(editor_driver.get_chip(word), Qt.MouseButton.LeftButton)
    assert editor.get_text().endswith(f"{word} ")
    assert editor.hasFocus()
    editor_driver.press_keys("Esc")
    assert not strip.isVisible()
    editor_driver.services.settings.apply_values(candidates_at_cursor=False)
    QApplication.processEvents()
    assert get_global_rect(strip).bottom() < editor.mapToGlobal(QPoint()).y()


def test_laptop_key_preset_updates_bindings_and_chip_labels(editor_driver):
    editor_driver.window.show_settings("Keys")
    dialog = QApplication.activeModalWidget()
    [preset_combo_box] = [
        box for box in dialog.findChildren(QComboBox) if box.accessibleName() == "Set of keys"
    ]
    QTest.keyClick(preset_combo_box, Qt.Key.Key_Down)
    dialog.reject()
    assert (
        editor_driver.notification_text
        == "Press Tab to take the marked chip, Down to mark the next, or click one."
    )
    editor_driver.focus_editor()
    editor_driver.type_text("one of ")
    second_candidate = editor_driver.candidates[1]
    assert [chip.key_label for chip in editor_driver.window.chip_bar.chips[:3]] == [
        "Tab",
        "Down",
        "",
    ]
    editor_driver.press_keys("Down", "Return", "Return")
    assert editor_driver.text_with_cursor == f"one of {second_candidate}\n|"


def test_shift_arrow_selects_text_when_the_arrow_key_is_bound(editor_driver):
    editor_driver.services.settings.apply_values(key_bindings=KEY_PRESETS["right"].key_bindings)
    editor_driver.load_with_cursor("|one two")
    editor_driver.press_keys("Shift+Right")
    assert editor_driver.editor.textCursor().selectedText() == "o"


def test_next_candidate_page_is_shown_by_key_and_by_click(editor_driver):
    editor_driver.type_text("I saw the ")
    first_page = editor_driver.candidates
    editor_driver.press_keys("Ctrl+Down")
    second_page = editor_driver.candidates
    QTest.mouseClick(editor_driver.window.chip_bar.strip.more_button, Qt.MouseButton.LeftButton)
    assert len({*first_page, *second_page, *editor_driver.candidates}) == 15


def test_candidates_are_announced_by_default_only_when_accessibility_is_active(
    editor_driver, qtbot, monkeypatch
):
    announcements = []
    monkeypatch.setattr(accessibility, "USE_DESCRIPTION_FALLBACK", False)
    monkeypatch.setattr(
        QAccessible, "updateAccessibility", lambda event: announcements.append(event.message())
    )
    monkeypatch.setattr(QAccessible, "isActive", lambda: False)
    editor_driver.type_text("one o")
    qtbot.wait(600)
    assert not announcements
    monkeypatch.setattr(QAccessible, "isActive", lambda: True)
    editor_driver.type_text("f ")
    qtbot.waitUntil(lambda: bool(announcements))
    assert announcements[0].startswith(f"Tab takes the. F2 {editor_driver.candidates[1]}, ")


def test_accessible_description_fallback_updates_only_on_typing(editor_driver, qtbot, monkeypatch):
    monkeypatch.setattr(accessibility, "USE_DESCRIPTION_FALLBACK", True)
    monkeypatch.setattr(QAccessible, "isActive", lambda: True)
    editor_driver.type_text("one of ")
    qtbot.waitUntil(
        lambda: editor_driver.editor.accessibleDescription().startswith("Tab takes the.")
    )
    editor_driver.press_keys("Home")
    qtbot.wait(600)
    assert editor_driver.editor.accessibleDescription().startswith("Tab takes the.")
