"""Reports the blocks that each edit replaces, so per-edit cost is independent of text length."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QTextDocument

from foreword.text.markdown_scanner import count_words
from foreword_desktop.editor.positions import get_text_range


class BlockTracker(QObject):
    """Converts `contentsChange` signals to block replacements, and maintains `word_count`."""

    blocks_replaced = Signal(object, object, int)
    """Arguments: the slice of replaced block indices, their new text, and its UTF-16 position."""
    word_count_changed = Signal()

    def __init__(self, document: QTextDocument) -> None:
        super().__init__(document)
        self._document = document
        self._block_word_counts = [0]
        self.word_count = 0
        document.contentsChange.connect(self._on_contents_change)

    def _on_contents_change(self, position: int, _removed_length: int, added_length: int) -> None:
        document = self._document
        first_block = document.findBlock(position)
        last_block = document.findBlock(min(position + added_length, document.characterCount() - 1))
        end = last_block.position() + last_block.length() - 1
        text = get_text_range(document, first_block.position(), end)
        word_counts = list(map(count_words, text.split("\n")))
        trailing_block_count = document.blockCount() - 1 - last_block.blockNumber()
        old_slice = slice(
            first_block.blockNumber(), len(self._block_word_counts) - trailing_block_count
        )
        word_count_delta = sum(word_counts) - sum(self._block_word_counts[old_slice])
        self._block_word_counts[old_slice] = word_counts
        self.word_count += word_count_delta
        self.blocks_replaced.emit(old_slice, text, first_block.position())
        if word_count_delta:
            self.word_count_changed.emit()
