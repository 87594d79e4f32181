"""Iterates over the plain-text sentences in a range of a document, loading one block at a time."""

from collections.abc import Container, Sequence
from itertools import pairwise

from PySide6.QtGui import QTextBlock

from foreword.editing.speech_units import iter_speakable_sentences
from foreword_desktop.editor.positions import count_utf16_units, get_text_range
from foreword_desktop.editor.text_edit import Editor


class SentenceCursor:
    """Bidirectional cursor over the sentences in `position_range`. Any edit invalidates it.

    Positions are Qt document positions, in UTF-16 units.
    """

    def __init__(
        self, editor: Editor, abbreviations: Container[str], position_range: range
    ) -> None:
        self._editor = editor
        self._abbreviations = abbreviations
        self._position_range = position_range
        self._sentence_index = 0
        self._spans_by_block: dict[int, list[range]] = {}
        """The sentence spans of each visited block, by block position."""
        self._split_sentence_starts: set[tuple[int, int]] = set()
        """The block position and start offset of each span that `split_sentence` has produced."""
        self._target_offset = 0
        """The offset in the block at which the last move aimed. It selects a part after a split."""
        self._load_block(editor.document().findBlock(position_range.start))

    @property
    def sentence(self) -> str:
        span = self._sentence_spans[self._sentence_index]
        return self._text_map.text[span.start : span.stop]

    @property
    def is_split(self) -> bool:
        """Whether `sentence` is a result of `split_sentence`."""
        start = self._sentence_spans[self._sentence_index].start
        return (self._block.position(), start) in self._split_sentence_starts

    def split_sentence(self, break_offsets: Sequence[int]) -> None:
        """Replace `sentence` with its parts, which end at the ascending `break_offsets`."""
        index = self._sentence_index
        span = self._sentence_spans[index]
        parts = []
        for start, end in pairwise((0, *break_offsets, len(span))):
            length = len(self.sentence[start:end].lstrip())
            parts.append(range(span.start + end - length, span.start + end))
        self._sentence_spans[index : index + 1] = parts
        self._split_sentence_starts.update((self._block.position(), part.start) for part in parts)
        self._sentence_index += sum(part.stop < self._target_offset for part in parts[:-1])

    def get_document_span(self, start: int, end: int) -> tuple[int, int]:
        """Return the document positions of the characters `sentence[start:end]`."""
        sentence_start = self._sentence_spans[self._sentence_index].start
        text = self._source_text
        start, end = self._text_map.to_source_span(sentence_start + start, sentence_start + end)
        position = self._block.position() + count_utf16_units(text[:start])
        return position, position + count_utf16_units(text[start:end])

    def seek_position(self, position: int) -> bool:
        """Move to the sentence at or after `position`. Return False if there is none."""
        self._load_block(self._editor.document().findBlock(position))
        offset = self._to_plain_offset(position)
        self._sentence_index = sum(span.stop < offset for span in self._sentence_spans) - 1
        has_sentence = self.move_by_sentence(1)
        if self._block.contains(position):
            self._target_offset = offset
        return has_sentence

    def move_by_sentence(self, direction: int) -> bool:
        """Move to the next (`direction` 1) or previous (-1) sentence.

        Returns False, without moving, if there is none.
        """
        original_block = self._block
        sentence_index = self._sentence_index + direction
        while sentence_index not in range(len(self._sentence_spans)):
            block = self._block.next() if direction > 0 else self._block.previous()
            start = block.position()
            end = block.position() + block.length()
            if (
                not block.isValid()
                or start >= self._position_range.stop
                or end <= self._position_range.start
            ):
                self._load_block(original_block)
                return False
            self._load_block(block)
            sentence_index = 0 if direction > 0 else len(self._sentence_spans) - 1
        self._sentence_index = sentence_index
        self._target_offset = 0 if direction > 0 else len(self._text_map.text)
        return True

    def _load_block(self, block: QTextBlock) -> None:
        self._block = block
        self._source_text = block.text()
        self._text_map = self._editor.to_plain_text_map(self._source_text)
        start, end = map(
            self._to_plain_offset, (self._position_range.start, self._position_range.stop)
        )
        spans = iter_speakable_sentences(self._text_map.text[start:end], self._abbreviations)
        self._sentence_spans = self._spans_by_block.setdefault(
            block.position(), [range(start + span.start, start + span.stop) for span in spans]
        )

    def _to_plain_offset(self, position: int) -> int:
        block_start = self._block.position()
        position = min(max(position, block_start), block_start + self._block.length() - 1)
        return self._text_map.to_plain_offset(
            len(get_text_range(self._editor.document(), block_start, position))
        )
