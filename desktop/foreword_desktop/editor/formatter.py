"""Applies Markdown formatting commands to the selected blocks, each as one undo step."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby

from PySide6.QtGui import QTextBlock, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit
from rapidfuzz.distance import Postfix, Prefix

from foreword.editing import markdown_commands
from foreword.editing.markdown_commands import LineSelection
from foreword.text import markdown_scanner
from foreword_desktop.editor.positions import count_utf16_units, create_selection, get_text_range


def get_styles_at_cursor(view: QPlainTextEdit) -> set[tuple[str, int]]:
    """Return the active styles as (kind, level) pairs. The level is 0 except for headings."""
    block = view.textCursor().block()
    text = block.text() if block.length() <= markdown_scanner.MAX_STYLED_LINE_CHARS else ""
    parsed_line = markdown_scanner.scan_line(text)
    level = parsed_line.level if parsed_line.kind == markdown_scanner.HEADING else 0
    styles = {(parsed_line.kind, level)}
    if parsed_line.spans:
        selection = _get_line_selection(view, block)
        styles |= {
            (span.kind, 0)
            for span in parsed_line.spans
            if span.start <= selection.start and selection.end <= span.end
        }
    return styles


def toggle_emphasis(view: QPlainTextEdit, kind: str) -> None:
    """Add the emphasis `kind` to the selected lines that lack it, or remove it if none does."""
    blocks = _get_selected_blocks(view)
    old_selections = [_get_line_selection(view, block) for block in blocks]
    non_blank_selections = [
        selection
        for selection in old_selections
        if selection.line[selection.start : selection.end].strip()
    ] or old_selections[:1]
    target_selections = {
        selection
        for selection in non_blank_selections
        if not markdown_commands.find_emphasis_span(*selection, kind)
    } or set(non_blank_selections)
    new_selections = [
        markdown_commands.toggle_emphasis(selection, kind)
        if selection in target_selections
        else selection
        for selection in old_selections
    ]
    _replace_lines(view, blocks, [selection.line for selection in new_selections])
    first = new_selections[0]
    last = new_selections[-1]
    start = blocks[0].position() + count_utf16_units(first.line[: first.start])
    end = blocks[-1].position() + count_utf16_units(last.line[: last.end])
    view.setTextCursor(create_selection(view.document(), start, end))


def toggle_block_style(view: QPlainTextEdit, kind: str, level: int = 0) -> None:
    blocks = _get_selected_blocks(view)
    lines = markdown_commands.toggle_block_kind([block.text() for block in blocks], kind, level)
    _replace_lines_and_renumber(view, blocks, lines)


def indent_selection(view: QPlainTextEdit, level_delta: int) -> None:
    """Indent the selected list items by `level_delta` levels. A negative value outdents them."""
    blocks = _get_selected_blocks(view)
    lines = [markdown_commands.indent_list_item(block.text(), level_delta) for block in blocks]
    _replace_lines_and_renumber(view, blocks, lines)


@contextmanager
def preserve_list_numbering(view: QPlainTextEdit) -> Iterator[None]:
    """Renumber the list at the cursor after the enclosed edit, in the same undo step.

    A list whose numbers were not consecutive, such as a list of dates or years, is not changed.
    """
    blocks = _get_selected_blocks(view)
    old_first_line = blocks[0].text()
    preceding_items = _collect_list_items(blocks[0].previous(), QTextBlock.previous)[::-1]
    following_items = _collect_list_items(blocks[-1].next(), QTextBlock.next)
    old_lines = (block.text() for block in (*preceding_items, *blocks, *following_items))
    old_lists = [
        list(lines)
        for is_list, lines in groupby(old_lines, markdown_commands.is_list_item)
        if is_list
    ]
    yield
    if old_lists and all(
        markdown_commands.renumber_list_items(lines) == lines for lines in old_lists
    ):
        last_block = _get_selected_blocks(view)[-1]
        preceding_items = _collect_list_items(last_block, QTextBlock.previous)[::-1]
        items = preceding_items + _collect_list_items(last_block.next(), QTextBlock.next)
        removed_line = "" if preceding_items else old_first_line
        lines = markdown_commands.renumber_list_items([item.text() for item in items], removed_line)
        _replace_lines(view, items, lines, join_previous_undo_step=True)


def get_selected_markdown(view: QPlainTextEdit) -> str:
    """Return the selected Markdown, with delimiters added for emphasis spans that it splits."""
    blocks = _get_selected_blocks(view)
    cursor = view.textCursor()
    first = _get_line_selection(view, blocks[0])
    last = _get_line_selection(view, blocks[-1])
    text = get_text_range(view.document(), cursor.selectionStart(), cursor.selectionEnd())
    opening, _ = markdown_commands.get_enclosing_delimiters(first.line, first.start)
    _, closing = markdown_commands.get_enclosing_delimiters(last.line, last.end)
    return opening + text.strip() + closing


def _collect_list_items(
    block: QTextBlock, get_next_block: Callable[[QTextBlock], QTextBlock]
) -> list[QTextBlock]:
    """Return the consecutive list items from `block`, in the direction of `get_next_block`."""
    items = []
    while block.isValid() and markdown_commands.is_list_item(block.text()):
        items.append(block)
        block = get_next_block(block)
    return items


def _get_selected_blocks(view: QPlainTextEdit) -> list[QTextBlock]:
    """Return the blocks of the selection, excluding a later block at whose start it ends."""
    cursor = view.textCursor()
    blocks = [view.document().findBlock(cursor.selectionStart())]
    while (block := blocks[-1].next()).isValid() and block.position() < cursor.selectionEnd():
        blocks.append(block)
    return blocks


def _get_line_selection(view: QPlainTextEdit, block: QTextBlock) -> LineSelection:
    """Return the selection of `view` clamped to `block`, as character offsets in its text."""
    block_start = block.position()
    block_end = block_start + block.length() - 1

    def get_offset(position: int) -> int:
        clamped_position = min(max(position, block_start), block_end)
        return len(get_text_range(view.document(), block_start, clamped_position))

    cursor = view.textCursor()
    return LineSelection(
        block.text(), get_offset(cursor.selectionStart()), get_offset(cursor.selectionEnd())
    )


def _replace_lines_and_renumber(
    view: QPlainTextEdit, blocks: list[QTextBlock], lines: list[str]
) -> None:
    if [block.text() for block in blocks] != lines:
        with preserve_list_numbering(view):
            _replace_lines(view, blocks, lines)


def _replace_lines(
    view: QPlainTextEdit,
    blocks: Sequence[QTextBlock],
    lines: Sequence[str],
    join_previous_undo_step: bool = False,
) -> None:
    """Set the text of `blocks` to `lines`.

    Only the differing range of each block is replaced, which preserves the cursor position.
    """
    changes = [
        (block, line) for block, line in zip(blocks, lines, strict=True) if block.text() != line
    ]
    if not changes:
        return
    cursor = QTextCursor(view.document())
    if join_previous_undo_step:
        cursor.joinPreviousEditBlock()
    else:
        cursor.beginEditBlock()
    for block, new_text in changes:
        old_text = block.text()
        suffix_length = Postfix.similarity(old_text, new_text)
        old_text = old_text[: len(old_text) - suffix_length]
        new_text = new_text[: len(new_text) - suffix_length]
        common_prefix = old_text[: Prefix.similarity(old_text, new_text)]
        cursor.setPosition(block.position() + count_utf16_units(common_prefix))
        # A no-op format change stops Qt merging adjacent typing into this undo step.
        cursor.setBlockFormat(cursor.blockFormat())
        cursor.setPosition(
            block.position() + count_utf16_units(old_text), QTextCursor.MoveMode.KeepAnchor
        )
        cursor.insertText(new_text[len(common_prefix) :])
    cursor.setBlockFormat(cursor.blockFormat())
    cursor.endEditBlock()
